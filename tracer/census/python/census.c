#include "tracer/census/python/census.h"

#include "tracer/census/guard.h"
#include "tracer/census/python/coroutines.h"
#include "tracer/census/python/opaque.h"
#include "tracer/census/python/tracked.h"
#include "tracer/census/python/walk.h"
#include "tracer/census/python/work.h"
#include "tracer/python/frames.h"
#include "tracer/python/names.h"
#include "tracer/python/text.h"

enum { MOST_PATH_BYTES = 1024, MOST_NAME_BYTES = 256, MOST_FRAMES = 1 << 22 };

/* What the interpreter may allocate after the public part of a thread's state. */
enum { MOST_PRIVATE_THREAD_BYTES = 1024 };

/* Whose a module is, in the order in which they become roots. */
enum rank { RANK_SCRIPT, RANK_OWN, RANK_LIBRARY, RANKS };

static struct queue modules[RANKS], threads, frames, coroutines, awaiting;
static char standard_library[MOST_PATH_BYTES];

/* A file's loader has two attributes: the module's name, and then its path. */
static int visit_loader(const void *object, void *file) {
    if (object_is(object, TYPE_STR))
        *(const void **)file = object;
    else if (object_is(object, TYPE_DICT))
        *(const void **)file = dict_find(object, "path");
    return 0;
}

/* A script loses its __file__ when it has run, but keeps its loader. */
static char *file_of(const void *module, char text[MOST_PATH_BYTES]) {
    const void *globals = module ? pointer_at(module, PYTHON_MODULE_DICT) : NULL;
    const void *file = dict_find(globals, "__file__");
    const void *loader = file ? NULL : dict_find(globals, "__loader__");
    if (loader &&
        strcmp(pointer_at(type_address(loader), PYTHON_TYPE_NAME), "SourceFileLoader") == 0)
        object_traverse(loader, visit_loader, (void *)&file);
    *text = '\0';
    return object_is(file, TYPE_STR) ? python_text(file, text, MOST_PATH_BYTES) : text;
}

static bool is_library(const char *file) {
    return !*file || strstr(file, "/site-packages/") || strstr(file, "/dist-packages/") ||
           (*standard_library && strncmp(file, standard_library, strlen(standard_library)) == 0);
}

/* Gives "app" for app.py and for app/__main__.py. It changes `file`. */
static const char *script_name(char *file) {
    char *slash = strrchr(file, '/');
    if (slash && strcmp(slash, "/__main__.py") == 0) {
        *slash = '\0';
        slash = strrchr(file, '/');
    }
    char *name = slash ? slash + 1 : file, *dot = strrchr(name, '.');
    if (dot && strncmp(dot, ".py", strlen(".py")) == 0)
        *dot = '\0';
    return *name && *name != '<' && *name != '.' ? name : "__main__";
}

static void list_module(const void *key, const void *module) {
    if (!object_is(key, TYPE_STR) || object_type(module)->kind != KIND_MODULE ||
        !walk_reserve_module(module))
        return;
    char file[MOST_PATH_BYTES], text[MOST_NAME_BYTES];
    const char *name = python_text(key, text, sizeof text);
    enum rank rank = is_library(file_of(module, file)) ? RANK_LIBRARY : RANK_OWN;
    if (strcmp(name, "__main__") == 0 || strcmp(name, "__mp_main__") == 0) {
        rank = rank == RANK_OWN || !*file ? RANK_SCRIPT : rank;
        name = script_name(file);
    }
    queue_add(&modules[rank], (struct task){module, .path = graph_step(0, name)});
}

static void list_modules(void *unused) {
    (void)unused;
    const void *all = api.modules(), *key, *module;
    char *slash = strrchr(file_of(dict_find(all, "os"), standard_library), '/');
    if (slash)
        slash[1] = '\0';
    walk_reserve(all);
    for (ssize_t at = 0; api.dict_next(all, &at, &key, &module);)
        list_module(key, module);
    queue_add(&modules[RANK_LIBRARY],
              (struct task){all, .path = graph_step(graph_step(0, "sys"), ".modules")});
}

static void release(struct task task) {
    walk_release(task.address, task.path);
}

/* Innermost first, each with its height. In 3.10 they are objects, which a traceback leads to. */
static void list_frames(void *thread) {
    size_t first = frames.end;
    for (const void *frame = python_innermost_frame(thread); frame && frames.end < MOST_FRAMES;
         frame = pointer_at(frame, python.layout.frame_previous)) {
        if (python_is_loops_own(&python.layout, frame) ||
            type_address(frame_code(frame)) != python.code_type)
            continue;
        python_names_note(frame_code(frame));
        if (python.layout.minor == 10)
            walk_reserve(frame);
        queue_add(&frames, (struct task){.address = frame});
    }
    for (size_t i = first; i < frames.end; i++)
        frames.tasks[i].detail = (uint32_t)(frames.end - 1 - i);
}

static uint32_t function_root(const void *code) {
    char name[MOST_NAME_BYTES];
    python_text(pointer_at(code, python.layout.code_name), name, sizeof name - strlen("()"));
    memcpy(name + strlen(name), "()", sizeof "()");
    return graph_step(0, name);
}

static void walk_running_frame(struct task task) {
    const void *code = frame_code(task.address);
    uint32_t path = function_root(code);
    walk_release(task.address, path);
    opaque_add_range(walk_frame(task.address, path),
                     PYTHON_FIELD(int, code, python.layout.code_stack_size) * sizeof(void *), path);
}

/* The frames of one height in all threads, and what they keep, come before those of the next. */
static void walk_frames(void) {
    struct queue level = {0}, next_level = {0};
    for (size_t i = frames.end; i-- > 0;) /* the main thread is listed last */
        if (frames.tasks[i].detail == 0)
            queue_add(&next_level, (struct task){frames.tasks[i].address, .detail = (uint32_t)i});
    while (!queue_is_empty(&next_level)) {
        struct queue emptied = level;
        level = next_level;
        next_level = emptied;
        for (size_t i = level.start; i < level.end; i++) {
            uint32_t at = level.tasks[i].detail;
            if (at && frames.tasks[at - 1].detail)
                queue_add(&next_level,
                          (struct task){frames.tasks[at - 1].address, .detail = at - 1});
        }
        queue_drain(&level, walk_running_frame);
        walk_drain();
    }
}

static bool is_own_code(const void *code) {
    char file[MOST_PATH_BYTES];
    return !is_library(python_text(pointer_at(code, python.layout.code_file), file, sizeof file));
}

static void list_coroutines(void *unused) {
    (void)unused;
    if (dict_find(api.modules(), "asyncio") || dict_find(api.modules(), "trio"))
        coroutines_reserve(&coroutines, is_own_code);
}

/* The coroutine itself comes after the libraries, since what it awaits leads to the whole loop. */
static void walk_coroutine(struct task task) {
    const void *frame = generator_frame(task.address);
    task.path = function_root(frame_code(frame));
    queue_add(&awaiting, task);
    python_names_note(frame_code(frame));
    walk_frame(frame, task.path);
    walk_drain();
}

static void reach_thread_locals(void *thread) {
    uint32_t path = graph_step(0, "(thread-locals)");
    walk_reach(pointer_at(thread, python.layout.thread_dict), path);
    walk_reach(pointer_at(thread, python.layout.thread_context), path);
}

static void add_thread_state(void *thread) {
    opaque_add_range(thread, python.layout.thread_bytes, graph_step(0, "(interpreter)"));
}

/* Finalization begins by taking the daemon threads off the interpreter's list. Their states are
 * still blocks, which are told by their size and their interpreter. */
static void list_threads(void) {
    const void *interpreter = api.main_interpreter();
    struct marks listed = {0};
    for (const void *at = api.first_thread(interpreter); at; at = api.next_thread(at))
        marks_add(&listed, at);
    for (size_t i = 0; python.is_finalizing() && i < graph.count; i++) {
        const void *at = (const void *)graph.blocks[i].address;
        if (census_size(&graph.blocks[i]) - python.layout.thread_bytes <
                MOST_PRIVATE_THREAD_BYTES &&
            memory_is_writable((uintptr_t)at, python.layout.thread_bytes) &&
            pointer_at(at, PYTHON_THREAD_INTERPRETER) == interpreter &&
            PYTHON_FIELD(pthread_t, at, python.layout.thread_id) && !marks_has(&listed, at))
            queue_add(&threads, (struct task){.address = at});
    }
    for (const void *at = api.first_thread(interpreter); at; at = api.next_thread(at))
        queue_add(&threads, (struct task){.address = at});
}

static void for_each_thread(void (*work)(void *thread)) {
    for (size_t i = 0; i < threads.end; i++)
        guard_run(work, (void *)threads.tasks[i].address);
}

static void walk_named_roots(void) {
    guard_run(list_modules, NULL);
    list_threads();
    for_each_thread(list_frames);
    guard_run(list_coroutines, NULL);
    /* The script only wins where paths are equally short. */
    queue_drain(&modules[RANK_SCRIPT], release);
    queue_drain(&modules[RANK_OWN], release);
    walk_drain();
    queue_drain(&coroutines, walk_coroutine);
    queue_drain(&modules[RANK_LIBRARY], release);
    walk_drain();
    walk_frames();
    queue_drain(&awaiting, release);
    walk_drain();
    for_each_thread(reach_thread_locals);
    walk_drain();
    while (walk_classes())
        continue;
}

static void walk_other_roots(const struct mappings *mappings) {
    tracked_count(api.main_interpreter());
    for_each_thread(add_thread_state);
    opaque_add_range(api.main_interpreter(), python.layout.interpreter_bytes,
                     graph_step(0, "(interpreter)"));
    opaque_drain();
    tracked_reach_from_variables(mappings);
    opaque_drain();
    tracked_reach_kept(graph_step(0, "(native references)"));
    opaque_drain();
    tracked_reach_rest(graph_path((struct census_path){.text = graph_text("(unreachable cycles)"),
                                                       .flags = TRACE_REFERENCE_CYCLES}));
    opaque_drain();
}

struct attempt {
    const struct mappings *mappings;
    bool is_done;
};

static void walk_all(void *argument) {
    struct attempt *attempt = argument;
    if (!objects_open(attempt->mappings))
        return;
    walk_named_roots();
    walk_other_roots(attempt->mappings);
    attempt->is_done = true;
}

bool python_census(const struct mappings *mappings) {
    struct attempt attempt = {.mappings = mappings};
    paths_open();
    if (!guard_run(walk_all, &attempt))
        next._exit(1); /* what the blocks that have paths point to would seem lost */
    opaque_close();
    paths_hide_data();
    return attempt.is_done;
}

static void type_blocks(void *argument) {
    for (size_t *at = argument; *at < graph.count;) {
        struct census_block *block = &graph.blocks[(*at)++];
        const void *object = block->type ? NULL : object_in(block);
        if (object)
            block->type = object_type(object)->name;
    }
}

void python_census_type_rest(void) {
    size_t at = 0;
    while (!guard_run(type_blocks, &at))
        continue;
}
