#include "reader/foreign.h"

#include <string.h>

#define NOT_READ ", which tracekit does not read"
#define UNPACK NOT_READ "; unpack it first"
#define TO_PPROF NOT_READ "; convert it with `pprof -proto PROGRAM FILE`"
#define TO_FOLDED(script) NOT_READ "; fold it with FlameGraph's " script
#define USE_PERF_SCRIPT "; pipe `perf script -i FILE` into tracekit"
#define START "\\A(\\xef\\xbb\\xbf)?\\s*"

enum { SIGNATURE_BYTES = 4096 }; /* room for the banners and comments that tools print first */

/* These are tried before the formats that are known only by shape, so none may fit one of those. */
static const struct {
    const char *pattern, *advice;
} signatures[] = {
    {"\\A(PERFILE2|2ELIFREP)", "this is perf's binary data" USE_PERF_SCRIPT},
    {"\\A(\\xff\\xfe|\\xfe\\xff)", "the text is in UTF-16; save it as UTF-8"},
    {"\\A\\x7fELF", "this is a program or a core dump, not a capture; see `tracekit record`"},
    {"\\A\\xfd7zXZ", "this is xz data" UNPACK},
    {"\\ABZh[1-9]1AY&SY", "this is bzip2 data" UNPACK},
    {"\\APK\\x03\\x04", "this is a zip archive" UNPACK},
    {"\\AFLR\\z", "this is a Java Flight Recorder file" NOT_READ},
    {"\\AJAVA PROFILE \\d", "this is a Java heap dump" NOT_READ},
    {START "heap profile: *\\d+:", "this is a heap profile in the text form of gperftools or of "
                                   "Go's debug=1" TO_PPROF},
    {START "heap_v2/\\d", "this is a jemalloc heap profile" NOT_READ
                          "; convert it with `jeprof --collapsed PROGRAM FILE`"},
    {START "(\\S+ profile: total \\d|--- (contention|mutex|heapz|threadz|symbol)\\b)",
     "this is a profile in the legacy text form of Go or gperftools" TO_PPROF},
    {"^cmd: .*\\ntime_unit: ", "this is the output of Valgrind's massif" NOT_READ},
    {START "# callgrind format|^(cmd|creator|positions): .*\\n(.*\\n){0,20}events: \\w",
     "this is a callgrind or cachegrind profile" NOT_READ},
    {START "(# tracer: \\w|(version = \\d+\\s+)?cpus=\\d+\\s)", "this is ftrace text" NOT_READ},
    {"^# +(Overhead|Children) +\\w", "this is the text of `perf report`" USE_PERF_SCRIPT},
    {START "(#.*\\s+)?Performance counter stats for ",
     "this is the text of `perf stat`, which has no stacks; use `perf record -g`"},
    {START "Attaching \\d+ probes?\\.|^@\\w*\\[.*\\n[ \\t]+\\S",
     "this is the output of bpftrace" TO_FOLDED("stackcollapse-bpftrace.pl")},
    {"^CPU +ID +FUNCTION:NAME", "this is the output of DTrace" TO_FOLDED("stackcollapse.pl")},
    {"^Full thread dump ", "this is a Java thread dump" TO_FOLDED("stackcollapse-jstack.pl")},
    {START "(\\[\\s*)*\\{\\s*\"", "this is JSON" NOT_READ "; give it the profiler's own capture"},
    {START "<(?i:\\?xml|!doctype|html|svg)[\\s>]",
     "this is HTML, SVG or XML" NOT_READ "; give it the profiler's own capture"},
};

const char *foreign_advice(const uint8_t *bytes, size_t size) {
    g_autofree char *start = g_strndup((const char *)bytes, MIN(size, SIGNATURE_BYTES));
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (g_regex_match_simple(signatures[i].pattern, start,
                                 G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0))
            return signatures[i].advice;
    return NULL;
}
