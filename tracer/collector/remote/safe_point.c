#include "tracer/collector/remote/safe_point.h"

#include "base/array.h"
#include "base/quantity.h"
#include "tracer/collector/proc.h"
#include "tracer/collector/remote/access.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>

enum {
    MOST_FRAMES = 1 << 14,
    NAP_US = 500,
    /* The C library starts a thread or a program with two functions, and a coroutine with one. */
    STARTING_FRAMES = 2,
    /* For so long, a thread is taken only while nobody is in the loader. */
    LOADER_PATIENCE_US = 200 * 1000,
};

enum frame_kind { IN_PROGRAM, IN_C_LIBRARY, IN_FORBIDDEN };

struct search {
    struct borrowed *thread;
    Dwfl_Module *c_library, *loader, *program;
    uint64_t loader_state, plain_call; /* _rtld_global and syscall() */
    GElf_Sym loader_symbol, plain_call_symbol;
    GHashTable *refused; /* waits that have been looked at, as /proc shows them */
    int64_t began_us;
    int first_loader_owner;
    ARRAY(uint8_t) frames; /* of frame_kind, innermost first */
};

/* A thread in the loader runs constructors, which may wait for a lock that the borrowed one holds.
 * The loader's own locks are the recursive mutexes among its variables. */
static int find_loader_owner(const struct search *search) {
    struct mutex {
        int lock, count, owner, users, kind;
    } mutex;
    size_t size = search->loader_symbol.st_size;
    g_autofree uint8_t *bytes = g_malloc(size);
    if (!size || !space_read(search->thread->space, search->loader_state, bytes, size))
        return 0;
    for (size_t at = 0; at + sizeof mutex <= size; at += sizeof(uint64_t)) {
        memcpy(&mutex, bytes + at, sizeof mutex);
        if ((mutex.lock == 1 || mutex.lock == 2) && mutex.count > 0 && mutex.owner > 0 &&
            mutex.users == 1 && mutex.kind == PTHREAD_MUTEX_RECURSIVE)
            return mutex.owner;
    }
    return 0;
}

/* A loader that is never free will do, once it has been seen to pass from thread to thread. */
static bool is_loader_available(struct search *search) {
    int owner = find_loader_owner(search);
    if (!search->first_loader_owner)
        search->first_loader_owner = owner;
    return !owner || (owner != search->first_loader_owner &&
                      g_get_monotonic_time() - search->began_us > LOADER_PATIENCE_US);
}

static bool is_waiting(const struct search *search) {
    const struct borrowed *thread = search->thread;
    bool is_own_call = thread->address - search->plain_call < search->plain_call_symbol.st_size ||
                       dwfl_addrmodule(thread->space->dwfl, thread->address) != search->c_library;
    return waits_is_plain(&thread->call) || (waits_may_be_for_lock(&thread->call) && is_own_call);
}

/* An allocator in the executable cannot be told from the rest, but it waits only for locks. */
static enum frame_kind kind_of(const struct search *search, Dwfl_Module *binary) {
    const struct system_call *call = &search->thread->call;
    if (binary == search->c_library)
        return IN_C_LIBRARY;
    if (binary == search->program && waits_is_plain(call) && call->number != SYS_futex)
        return IN_PROGRAM;
    return binary == search->loader || space_has_allocator(binary) ? IN_FORBIDDEN : IN_PROGRAM;
}

static int note_frame(Dwfl_Frame *frame, void *argument) {
    struct search *search = argument;
    Dwarf_Addr address;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &address, &is_interrupted))
        return DWARF_CB_ABORT;
    Dwfl_Module *binary = dwfl_addrmodule(search->thread->space->dwfl, address - !is_interrupted);
    enum frame_kind kind =
        is_interrupted && search->frames.count ? IN_FORBIDDEN : kind_of(search, binary);
    array_push(&search->frames, (uint8_t)kind);
    return kind == IN_FORBIDDEN || search->frames.count == MOST_FRAMES ? DWARF_CB_ABORT
                                                                       : DWARF_CB_OK;
}

/* The C library may be at the two ends only. Between them it has called back, perhaps with a lock.
 */
static bool has_safe_stack(struct search *search) {
    const struct borrowed *thread = search->thread;
    search->frames.count = 0;
    dwfl_getthread_frames(thread->space->dwfl, thread->id, note_frame, search);
    const uint8_t *first = search->frames.items, *end = first + search->frames.count;
    if (first == end || end[-1] == IN_FORBIDDEN)
        return false;
    bool is_main = thread->id == thread->space->pid;
    bool has_entry = is_main && end - first > 1 && end[-1] == IN_PROGRAM && end[-2] == IN_C_LIBRARY;
    end -= has_entry;
    if (*first == IN_C_LIBRARY && !is_waiting(search))
        return false;
    while (first < end && *first == IN_C_LIBRARY)
        first++;
    size_t starting = 0;
    for (; first < end && end[-1] == IN_C_LIBRARY; end--)
        starting++;
    return (!starting || starting == STARTING_FRAMES || (starting == 1 && has_entry)) &&
           !memchr(first, IN_C_LIBRARY, (size_t)(end - first));
}

/* The size of a coroutine's stack is not known. A thread's own has its descriptor at the top. */
static bool has_room(const struct borrowed *thread) {
    struct space_mapping stack = space_mapping_at(thread->space, thread->stack_pointer);
    bool is_own = stack.is_main_stack || (thread->id != thread->space->pid &&
                                          thread->thread_pointer > thread->stack_pointer &&
                                          thread->thread_pointer < stack.end);
    /* The main stack grows, but only for its own thread: the frame must fit as it is. */
    return is_own && thread->stack_pointer - stack.start >=
                         (stack.is_main_stack ? BORROWED_FRAME_BYTES : BORROWED_STACK_BYTES);
}

/* 1 if the thread is now held, 0 if it is not at a safe point, and -1 if the system refuses. */
static int try_thread(struct search *search, pid_t id) {
    struct borrowed *thread = search->thread;
    if (!borrowed_stop(thread, id)) /* one that is ending refuses too */
        return errno == ESRCH || !proc_is_alive(id) ? 0 : -1;
    if (is_loader_available(search) && has_safe_stack(search) && has_room(thread))
        return 1;
    borrowed_release(thread);
    return 0;
}

static struct system_call parse_call(char *text) {
    struct system_call call = {.number = g_ascii_strtoll(text, &text, 10)};
    for (size_t i = 0; i < G_N_ELEMENTS(call.arguments); i++)
        call.arguments[i] = g_ascii_strtoull(text, &text, 16);
    return call;
}

/* A thread in any other system call is not touched, and one that waits is not touched again. */
static int try_if(struct search *search, pid_t id, bool is_running) {
    char text[256] = "";
    proc_read(id, "syscall", text, sizeof text - 1);
    struct system_call call = parse_call(text);
    if (!g_ascii_isdigit(*text))
        return is_running ? try_thread(search, id) : 0;
    if (is_running || !(waits_is_plain(&call) || waits_may_be_for_lock(&call)) ||
        g_hash_table_contains(search->refused, text))
        return 0;
    int found = try_thread(search, id);
    if (!found && search->frames.count && search->thread->call.number == call.number)
        g_hash_table_add(search->refused, g_strdup(text));
    return found;
}

/* Threads that wait go first, since they lose no time. */
static int try_each(struct search *search, const GArray *ids) {
    int found = 0;
    for (int is_running = 0; is_running < 2; is_running++) {
        for (size_t i = 0; !found && i < ids->len; i++) {
            search->frames.count = 0;
            if (is_loader_available(search))
                found = try_if(search, g_array_index(ids, pid_t, i), is_running);
        }
    }
    return found;
}

/* No other thread of a stopped process can give a lock back, so all must be at safe points. */
static int try_all(struct search *search, const GArray *ids) {
    int found = 1;
    for (size_t i = ids->len; found > 0 && i-- > 0;) {
        borrowed_release(search->thread);
        found = try_thread(search, g_array_index(ids, pid_t, i));
    }
    return ids->len ? found : 0;
}

static void find_binaries(struct search *search) {
    struct space *space = search->thread->space;
    search->c_library = space_c_library(space);
    search->loader = space_loader(space);
    search->program = space_program(space);
    search->loader_state = space_symbol(search->loader, "_rtld_global", &search->loader_symbol);
    search->plain_call = space_symbol(search->c_library, "syscall", &search->plain_call_symbol);
}

bool safe_point_find(struct borrowed *thread, int64_t patience_ns, struct error *err) {
    pid_t pid = thread->space->pid;
    g_autoptr(GHashTable) refused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct search search = {thread, .refused = refused, .began_us = g_get_monotonic_time()};
    int found = 0;
    bool is_stopped = false;
    while (!found && !is_stopped && proc_status(pid).is_running &&
           g_get_monotonic_time() - search.began_us < patience_ns / 1000) {
        space_refresh(thread->space);
        find_binaries(&search);
        g_autoptr(GArray) ids = proc_threads(pid);
        thread->was_stopped = is_stopped = proc_is_stopped(pid);
        if (search.c_library)
            found = is_stopped ? try_all(&search, ids) : try_each(&search, ids);
        if (!found) {
            thread->meanwhile(thread->context);
            g_usleep(NAP_US);
        }
    }
    array_free(&search.frames);
    if (found < 0 || (!found && !proc_status(pid).is_running))
        return access_explain(pid, err);
    if (!found && is_stopped)
        return error_set(err,
                         "process %d: is stopped while a thread may hold a lock of the C library; "
                         "continue it first, with `kill -CONT %d`",
                         pid, pid);
    return found || error_set(err,
                              "process %d: no thread came to a safe point, outside the allocator, "
                              "the loader, signal handlers and the C library's callbacks; try "
                              "again when it is doing other work",
                              pid);
}
