#include "reader/node/node.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "reader/node/profiles.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The keys may be in any order, so a frame need not be among the first bytes. */
static bool matches(const uint8_t *bytes, size_t size) {
    static const char pattern[] =
        "\\A(\\xef\\xbb\\xbf)?\\s*+\\{\\s*+(\"(profile|nodes|head|startTime|endTime|samples)\""
        "(?s:.*?)\"(callFrame|timeDeltas|nodeId)\"|\"timeDeltas\"|"
        "(\"(start|end)Time\"[^\"]*+)*+\"samples\"\\s*:\\s*\\[\\s*\\d+\\s*,)";
    g_autofree char *start = g_strndup((const char *)bytes, size);
    return g_regex_match_simple(pattern, start, G_REGEX_RAW, 0);
}

static size_t feed(void *buffer, size_t room, void *data) {
    struct stream *stream = data;
    size_t size = MIN(stream_fill(stream, 1), room);
    if (stream_offset(stream) + size > LIMIT_JSON_BYTES)
        return stream_invalid(stream, "it is larger than the limit of %s",
                              quantity_size(LIMIT_JSON_BYTES).text);
    memcpy(buffer, stream->at, size);
    stream->at += size;
    return size;
}

static json_t *parse(struct stream *stream) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (stream_fill(stream, mark) >= mark && memcmp(stream->at, BYTE_ORDER_MARK, mark) == 0)
        stream->at += mark;
    json_error_t fault;
    json_t *root = json_load_callback(feed, stream, JSON_ALLOW_NUL, &fault);
    const struct source *failed = source_failure(stream->source);
    if (failed)
        stream_invalid(stream, "%s", failed->failure.message);
    else if (root)
        return root;
    else if (json_error_code(&fault) == json_error_stack_overflow)
        stream_invalid(stream, "its tree is deeper than the limit of about 1,000 frames");
    else if (json_error_code(&fault) == json_error_premature_end_of_input ||
             (json_error_code(&fault) != json_error_end_of_input_expected &&
              !stream_fill(stream, 1) && (uint64_t)fault.position + mark >= stream_offset(stream)))
        stream_invalid(stream, "the file is cut short, at byte %s",
                       quantity_count((int64_t)stream_offset(stream)).text);
    else
        stream_invalid(stream, "its JSON is bad at byte %s: %s",
                       quantity_count(fault.position).text, fault.text);
    return root;
}

static bool decode(struct stream *stream, struct capture *capture, FILE *out, struct error *err) {
    const struct node_reader reader = {capture, stream, out};
    json_t *root = parse(stream);
    /* The inspector's answer has the profile inside it. */
    const json_t *inner = json_object_get(root, "profile"), *profile = inner ? inner : root;
    if (out && root)
        fputs("HEADER format=node\n", out);
    if (json_object_get(profile, "nodes"))
        node_read_cpu(&reader, profile);
    else if (json_object_get(profile, "head"))
        node_read_heap(&reader, profile);
    else
        stream_invalid(stream, "it has neither `nodes` nor `head`");
    json_decref(root);
    return (capture_within_limits(capture, stream) && !stream->fault) ||
           error_set(err, "%s: cannot read this Node profile: %s", stream->path,
                     stream->problem.message);
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    return decode(stream, capture, NULL, err);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    return format_print_by_decoding(decode, stream, capture, out, err);
}

const struct format node_format = {
    .name = "node",
    .matches = matches,
    .read = read_capture,
    .print = print_records,
};
