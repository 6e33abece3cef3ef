/* Words how a capture ended. */
#include "reader/capture.h"

#include "base/quantity.h"

void capture_killed(struct capture *capture, const char *detail) {
    capture->ending = ENDING_KILLED;
    facts_add(&capture->facts, FACT_ENDING_DETAIL, "%s", detail);
}

/* A source that failed is the cause only if the decoder read up to the failure. */
static const char *cause_of_fault(const struct stream *stream) {
    const struct source *failed = source_failure(stream->source);
    if (stream->fault == STREAM_INVALID)
        return stream->problem.message;
    if (failed)
        return failed->failure.message;
    if (stream->data_after_padding)
        return "the file is corrupt: a long run of zeros interrupts the data";
    return stream->fault ? "the file is cut short" : NULL;
}

bool capture_damaged(struct capture *capture, const struct stream *stream, uint64_t offset) {
    const char *cause = cause_of_fault(stream);
    if (!cause)
        return false;
    g_autoptr(GString) detail = g_string_new(cause);
    g_string_append_printf(detail, " at byte %s%s", quantity_count((int64_t)offset).text,
                           stream_is_compressed(stream) ? " of the decompressed data" : "");
    double share = stream_share_before(stream, offset);
    if (share >= 0 &&
        (stream->fault == STREAM_INVALID || !stream->exhausted || stream->data_after_padding))
        g_string_append_printf(detail, ", about %.0f%% into the file", 100 * share);
    capture->ending = ENDING_DAMAGED;
    facts_add(&capture->facts, FACT_ENDING_DETAIL, "%s", detail->str);
    return true;
}

bool capture_unreadable(const struct stream *stream, const char *part, struct error *err) {
    return error_set(err, "%s: %s, in %s (byte %s)", stream->path, cause_of_fault(stream), part,
                     quantity_count((int64_t)stream_offset(stream)).text);
}
