#include "tracer/collector/gaps.h"

#include "base/quantity.h"
#include "base/text.h"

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
        {.before = "the executable has a malloc() of its own, whose blocks were not "
                   "recorded; link the allocator dynamically, or use the C library's"},
    [TRACE_GAP_NOT_JOINED] = {"", "child",
                              " could not be recorded; a child must be linked dynamically, keep "
                              "LD_PRELOAD and TRACEKIT_RECORDER, and be able to read the library"},
    [TRACE_GAP_WORKERS] = {"", "child",
                           " went on with the program's own code unrecorded; record with "
                           "--follow-fork"},
    [TRACE_GAP_DAEMONS] = {"", "child",
                           " outlived the program unrecorded; record with --follow-fork"},
    [TRACE_GAP_COMMANDS] = {"", "child",
                            " ran other programs or did little, unrecorded; --follow-fork records "
                            "children too"},
};

static char *describe(enum trace_gap kind, int64_t count) {
    const char *noun = wordings[kind].noun;
    if (!noun)
        return g_strdup(wordings[kind].before);
    const char *plural = kind >= TRACE_GAP_NOT_JOINED ? "ren" : "s";
    return g_strdup_printf("%s%s %s%s%s", wordings[kind].before, quantity_count(count).text, noun,
                           count == 1 ? "" : plural, wordings[kind].after);
}

void gaps_warn(const struct gaps *gaps, const char *path) {
    for (enum trace_gap kind = 0; kind < TRACE_GAPS; kind++) {
        if (gaps->counts[kind] > 0 && kind != TRACE_GAP_COMMANDS) {
            g_autofree char *text = describe(kind, gaps->counts[kind]);
            text_print_line(stderr, "tracekit: warning: %s: %s", path, text);
        }
    }
}

void gaps_write(const struct gaps *gaps, struct writer *writer) {
    for (enum trace_gap kind = 0; kind < TRACE_GAPS; kind++) {
        if (gaps->counts[kind] > 0) {
            g_autofree char *text = describe(kind, gaps->counts[kind]);
            writer_add_record(
                writer,
                &(struct trace_record){TRACE_GAP, .numbers = {kind, (uint64_t)gaps->counts[kind]},
                                       .texts = {{text, strlen(text)}}});
        }
    }
}
