#include "cli/gap_wording.h"

#include "base/quantity.h"

/* The reason and the remedy: what goes before the count, what is counted, and what follows. */
static const struct {
    const char *before, *noun, *after;
} wordings[TRACE_GAPS] = {
    [TRACE_GAP_EVENTS] = {"the recorder lost at least ", "heap event",
                          " to signal handlers that it could not hold back; install them with "
                          "sigaction(), and keep allocation out of those for faults"},
    [TRACE_GAP_SAMPLES] = {"the recorder lacks CPU samples of ", "thread",
                           "; raise `ulimit -i`, or leave the signal SIGRTMAX-3 alone"},
    [TRACE_GAP_EXEC] =
        {.before = "the process became a program that cannot be recorded, as after `env -i` "
                   "or if it is static, setuid or for musl; record that program itself, "
                   "linked dynamically with glibc"},
    [TRACE_GAP_ALLOCATOR] =
        {.before = "the executable has an allocator of its own, whose blocks were not "
                   "recorded; link the allocator dynamically, or use the C library's (in Rust, "
                   "build without #[global_allocator])"},
    [TRACE_GAP_NOT_JOINED] = {"", "child",
                              " could not be recorded; a child must be linked dynamically, keep "
                              "LD_PRELOAD and TRACEKIT_RECORDER, and be able to read the library"},
    [TRACE_GAP_WORKERS] = {"", "child",
                           " went on with the program's own code unrecorded; record with "
                           "--follow-fork and read with --workers"},
    [TRACE_GAP_DAEMONS] = {"", "child",
                           " outlived the program unrecorded; record with --follow-fork"},
    [TRACE_GAP_COMMANDS] = {"", "child",
                            " ran other programs or did little, unrecorded; --follow-fork records "
                            "children too"},
    [TRACE_GAP_NAMESPACE] = {.before = "libraries opened with dlmopen() have a heap of their own, "
                                       "which was not recorded; open them with dlopen()"},
    [TRACE_GAP_DIRECT_CALLS] = {.before =
                                    "the system forbade changing the C library's symbols, so "
                                    "calls from a library opened with RTLD_DEEPBIND, if there "
                                    "is one, were not recorded"},
    [TRACE_GAP_BUSY_COMMANDS] = {"", "child", " did work in other programs"},
    [TRACE_GAP_FOLLOWED] = {"", "child", " went into other captures"},
    [TRACE_GAP_PYTHON] = {.before =
                              "this Python has native frames only, since the recorder reads "
                              "CPython 3.10 to 3.14 in their usual builds with the GIL; use one "
                              "of those, or record with memray"},
    [TRACE_GAP_CENSUS_SKIPPED] = {"", "census",
                                  " did not run, since less memory was free than the process uses; "
                                  "give it more room to learn what holds its memory"},
    [TRACE_GAP_CENSUS_FAILED] =
        {"", "census",
         " failed, or could not start in a sandbox, a process that "
         "adopts orphans, or an idle one that ptrace cannot reach; nothing else was lost"},
    [TRACE_GAP_ALLOCATOR_LIBRARY] =
        {.before = "blocks from jemalloc's, tcmalloc's or mimalloc's own functions were not "
                   "recorded, since it was loaded after the start or the system forbade changing "
                   "its symbols; name it in LD_PRELOAD"},
    [TRACE_GAP_WAITS] =
        {.before = "the recorder lacks wall time, since it could not see where threads wait; that "
                   "needs /proc/PID/task/TID/syscall, and a program that neither changes its user "
                   "nor enters a sandbox"},
    [TRACE_GAP_LABELS] = {.before = "labels were dropped, since a thread had 15 already; take "
                                    "those that it is done with away, with a NULL value"},
    [TRACE_GAP_UNSEEN_FREES] =
        {"the recorder missed the freeing of at least ", "block",
         ", as when the program took free's address before attaching. Such blocks count as live "
         "until their memory is used again, so sizes are too high and none is called lost; record "
         "from the start to be sure of a leak"},
};

char *gap_describe(enum trace_gap kind, int64_t count) {
    const char *noun = wordings[kind].noun;
    if (!noun)
        return g_strdup(wordings[kind].before);
    const char *plural = g_str_equal(noun, "child")    ? "ren"
                         : g_str_has_suffix(noun, "s") ? "es"
                                                       : "s";
    return g_strdup_printf("%s%s %s%s%s", wordings[kind].before, quantity_count(count).text, noun,
                           count == 1 ? "" : plural, wordings[kind].after);
}
