#include "reader/detect.h"

#include "reader/heaptrack/heaptrack.h"
#include "reader/jemalloc/jemalloc.h"
#include "reader/massif/massif.h"
#include "reader/memray/memray.h"
#include "reader/node/node.h"
#include "reader/pprof/pprof.h"
#include "reader/text/folded.h"
#include "reader/text/perf.h"
#include "reader/tracer/tracer.h"
#include "reader/vmprof/vmprof.h"
#include "store/format.h"

#include <string.h>

/* Those with a signature come first, and those that are known only by their shape last. */
static const struct format *const formats[] = {
    &memray_format, &tracer_format, &vmprof_format, &heaptrack_format, &jemalloc_format,
    &massif_format, &node_format,   &perf_format,   &pprof_format,     &folded_format};

enum { FORMATS_WITH_SIGNATURE = 7 };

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
    {"\\A\\x02\\x21\\x4c\\x18", "this is LZ4 data in the legacy format" UNPACK},
    {"\\A7z\\xbc\\xaf\\x27\\x1c", "this is a 7z archive" UNPACK},
    {START "version https://git-lfs\\.",
     "this is a Git LFS pointer; fetch the file with `git lfs pull`"},
    {"\\AFLR\\z", "this is a Java Flight Recorder file" NOT_READ},
    {"\\AJAVA PROFILE \\d", "this is a Java heap dump" NOT_READ},
    {START "heap profile: *\\d+:", "this is a heap profile in the text form of gperftools or of "
                                   "Go's debug=1" TO_PPROF},
    {START "(\\S+ profile: total \\d|--- (contention|mutex|heapz|threadz|symbol)\\b)",
     "this is a profile in the legacy text form of Go or gperftools" TO_PPROF},
    {START "-{80}\\s+Command: .*\\s+Massif arguments:",
     "this is the text of ms_print; give tracekit the file that massif wrote"},
    {START "\\{\\s*\"snapshot\"\\s*:\\s*\\{\\s*\"meta\"",
     "this is a V8 heap snapshot" NOT_READ "; record with `node --heap-prof`"},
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

/* Its signature comes after NULs, where the patterns do not reach. */
static bool is_tar(const uint8_t *bytes, size_t size) {
    enum { MAGIC_OFFSET = 257, HEADER_BYTES = 512 };
    return size >= HEADER_BYTES && memchr(bytes, 0, MAGIC_OFFSET) &&
           memcmp(bytes + MAGIC_OFFSET, "ustar", strlen("ustar")) == 0;
}

/* What the file that begins with these bytes is, and what to do about it; or NULL. */
static const char *foreign_advice(const uint8_t *bytes, size_t size) {
    if (is_tar(bytes, size))
        return "this is a tar archive" UNPACK;
    g_autofree char *start = g_strndup((const char *)bytes, MIN(size, SIGNATURE_BYTES));
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (g_regex_match_simple(signatures[i].pattern, start,
                                 G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0))
            return signatures[i].advice;
    return NULL;
}

static bool ends_lines_in_cr(const uint8_t *bytes, size_t size) {
    return memchr(bytes, '\r', size) && !memchr(bytes, '\n', size) && !memchr(bytes, 0, size);
}

static void explain_no_format(const struct stream *stream, struct error *err) {
    const struct source *failed = source_failure(stream->source);
    const char *advice = foreign_advice(stream->at, stream_available(stream));
    if (failed) {
        error_format(err, "%s: %s", stream->path, failed->failure.message);
    } else if (stream_available(stream) == 0) {
        error_format(err,
                     "%s: the capture is empty. The profiled process may have been killed before "
                     "it wrote anything; `memray run --aggregate` writes only at a clean exit",
                     stream->path);
    } else if (advice) {
        error_format(err, "%s: %s", stream->path, advice);
    } else if (ends_lines_in_cr(stream->at, stream_available(stream))) {
        error_format(err, "%s: its lines end in CR alone; save it with LF or CRLF line ends",
                     stream->path);
    } else {
        g_autoptr(GString) known = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
            g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i]->name);
        error_format(err, "%s: not a capture in a format that tracekit reads (%s)", stream->path,
                     known->str);
    }
}

const struct format *format_detect(struct stream *stream, struct error *err) {
    size_t size = MIN(stream_fill(stream, FORMAT_DETECTION_BYTES), FORMAT_DETECTION_BYTES);
    if (format_is_store(stream->at, size)) { /* whose schema would pass for folded stacks */
        error_format(err,
                     "%s: a store must be an uncompressed file, and cannot come through a pipe",
                     stream->path);
        return NULL;
    }
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(formats); i++) {
        if (i == FORMATS_WITH_SIGNATURE && foreign_advice(stream->at, size))
            break;
        if (formats[i]->matches(stream->at, size))
            return formats[i];
    }
    explain_no_format(stream, err);
    return NULL;
}
