#include "tracer/collector/remote/visit.h"

#include "tracer/collector/proc.h"
#include "tracer/collector/remote/safe_point.h"

#include <dlfcn.h>
#include <sys/syscall.h>

#define LIBRARY "libtracekit.so"

static const char *const refusals[REMOTE_ANSWERS] = {
    [REMOTE_NO_CONTROL] = "cannot reach the recorder's shared memory, or still has the library of "
                          "another version of tracekit",
    [REMOTE_IS_PRELOADED] = "was started by `tracekit record`, and cannot be attached to",
    [REMOTE_IS_RECORDED] = "another tracekit is attached to it",
    [REMOTE_IS_STALLED] = "a thread has stayed inside the recorder since an earlier recording",
    [REMOTE_IS_SEALED] = "the system forbids changing the tables of its binaries, as "
                         "MemoryDenyWriteExecute or SELinux may",
    [REMOTE_NO_RING] = "cannot share memory with the recorder; another user's process needs "
                       "CAP_IPC_OWNER too, as sudo gives it",
};

/* Before glibc 2.34 these are in a library of their own. */
static uint64_t find_loader_function(const struct space *space, const char *name) {
    uint64_t address = space_symbol(space_c_library(space), name, NULL);
    return address ? address : space_symbol(space_binary(space, "libdl"), name, NULL);
}

/* The thread-local variable behind dlerror(), which dlopen() would clear; 0 if there is none. */
static bool find_pending_error(struct borrowed *thread, uint64_t *address, struct error *err) {
    Dwfl_Module *c_library = space_c_library(thread->space);
    GElf_Sym error = {0}, pending = {0};
    space_symbol(c_library, "errno", &error);
    space_symbol(c_library, "__libc_dlerror_result", &pending);
    *address = 0;
    if (!error.st_size || !pending.st_size)
        return true;
    struct borrowed_call call = {.function = space_symbol(c_library, "__errno_location", NULL)};
    if (!borrowed_call(thread, call, address, err))
        return false;
    *address += pending.st_value - error.st_value;
    return true;
}

/* The second call of dlerror() frees the first one's text. */
static bool explain_failure(struct borrowed *thread, struct error *err) {
    struct borrowed_call call = {.function = find_loader_function(thread->space, "dlerror")};
    char reason[512] = "";
    uint64_t text;
    if (!borrowed_call(thread, call, &text, err))
        return false;
    for (size_t i = 0; i + 1 < sizeof reason && space_read(thread->space, text + i, reason + i, 1);
         i++)
        if (!reason[i])
            break;
    return borrowed_call(thread, call, &text, err) &&
           error_set(err, "process %d: cannot load the recorder: %s", thread->space->pid, reason);
}

static bool load(struct borrowed *thread, const char *library, Dwfl_Module **loaded,
                 struct error *err) {
    enum { DYNAMIC_SECTION_AT = 16 }; /* in a struct link_map, which the handle is */
    struct space *space = thread->space;
    struct borrowed_call call = {
        find_loader_function(space, "dlopen"), {0, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE}, library};
    uint64_t handle, dynamic = 0;
    if (!call.function)
        return error_set(err,
                         "process %d: has no dlopen(), since its glibc is older than 2.34 and "
                         "it is not linked with libdl",
                         space->pid);
    if (!borrowed_call(thread, call, &handle, err))
        return false;
    if (!handle)
        return explain_failure(thread, err);
    space_read(space, handle + DYNAMIC_SECTION_AT, &dynamic, sizeof dynamic);
    space_refresh(space);
    *loaded = dwfl_addrmodule(space->dwfl, dynamic);
    return true;
}

static uint64_t argument_of(const struct visit *visit, const struct borrowed *thread) {
    if (visit->request != REMOTE_CENSUS)
        return (uint64_t)visit->control_id;
    bool has_stopped_others = proc_number(visit->pid, "Threads", 0) > 1 && thread->was_stopped;
    return thread->call.number < 0 || has_stopped_others ? 0 : MAX(thread->call.arguments[0], 1);
}

static Dwfl_Module *find_library(const struct visit *visit, const struct space *space) {
    return visit->entry && *visit->entry ? dwfl_addrmodule(space->dwfl, *visit->entry)
                                         : space_binary(space, LIBRARY);
}

static bool lacks_library(const struct visit *visit, struct error *err) {
    return error_set(err, "process %d: does not have the recorder's library", visit->pid);
}

static bool ask(const struct visit *visit, struct borrowed *thread, struct error *err) {
    Dwfl_Module *library = find_library(visit, thread->space);
    if (visit->library && !load(thread, visit->library, &library, err))
        return false;
    struct borrowed_call call = {.function = space_symbol(library, REMOTE_ENTRY, NULL),
                                 .arguments = {visit->request, argument_of(visit, thread)}};
    uint64_t answer;
    if (!call.function)
        return lacks_library(visit, err);
    if (visit->mask)
        *visit->mask = thread->call.number == SYS_rt_sigtimedwait ? UINT64_MAX : thread->mask;
    if (visit->entry)
        *visit->entry = call.function;
    if (!borrowed_call(thread, call, &answer, err))
        return false;
    return answer == REMOTE_DONE ||
           error_set(err, "process %d: %s", visit->pid,
                     refusals[answer < REMOTE_ANSWERS ? answer : REMOTE_NO_CONTROL]);
}

static bool ask_keeping_error(const struct visit *visit, struct borrowed *thread,
                              struct error *err) {
    uint64_t address, pending = 0;
    if (!find_pending_error(thread, &address, err))
        return false;
    if (address && space_read(thread->space, address, &pending, sizeof pending) && pending)
        space_write(thread->space, address, &(uint64_t){0}, sizeof pending);
    bool is_done = ask(visit, thread, err);
    if (pending && thread->id)
        space_write(thread->space, address, &pending, sizeof pending);
    return is_done;
}

bool visit_run(const struct visit *visit, struct error *err) {
    struct space space;
    struct borrowed thread = {&space, .meanwhile = visit->meanwhile, .context = visit->context};
    bool is_done =
        space_open(&space, visit->pid, err) &&
        (visit->library || space_symbol(find_library(visit, &space), REMOTE_ENTRY, NULL) ||
         lacks_library(visit, err)) &&
        safe_point_find(&thread, visit->patience_ns, err) &&
        (visit->library ? ask_keeping_error : ask)(visit, &thread, err);
    borrowed_release(&thread);
    space_close(&space);
    return is_done;
}

bool visit_finds_library(pid_t pid) {
    struct space space;
    bool is_found = space_open(&space, pid, &(struct error){0}) && space_binary(&space, LIBRARY);
    space_close(&space);
    return is_found;
}
