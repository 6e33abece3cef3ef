#include "render/peak.h"
#include "render/doubts.h"
#include "render/json.h"
#include "render/json/gates.h"

static json_t *frame_or_null(const struct catalog *catalog, uint32_t frame) {
    return frame == FRAME_NONE ? json_null() : json_frame(catalog, frame);
}

static json_t *line_json(const struct peak_report *report, const struct peak_line *line,
                         struct sources *sources) {
    const struct profile *profile = &report->analysis->profile;
    json_t *object = json_frame(&profile->catalog, line->frame);
    json_set_int(object, "bytes", line->held.value);
    json_set_int(object, "count", line->held.count);
    g_autofree char *statement = sources_statement(sources, line->frame);
    json_object_set_new(object, "source", statement ? json_text(statement) : json_null());
    json_set_bool(object, "source_is_newer",
                  statement && sources_file(sources, line->frame)->newer);
    json_object_set_new(object, "caller", frame_or_null(&profile->catalog, line->caller));
    json_t *library = frame_or_null(&profile->catalog, line->library);
    if (line->library)
        json_set_text(
            library, "package",
            profile_name(profile, classify(&report->analysis->classifier, line->library).package));
    json_object_set_new(object, "library", library);
    return object;
}

static json_t *rss_json(const struct peak_report *report) {
    json_t *object = json_object(), *causes = json_object();
    json_set_int(object, "peak_bytes", report->rss.peak_bytes);
    json_set_seconds(object, "seconds", report->rss.peak_ns);
    g_autofree char *explanation = peak_wording_rss(report);
    json_set_text(object, "explanation", explanation);
    for (enum rss_cause cause = 0; cause < RSS_CAUSES; cause++)
        if (report->rss.bytes[cause])
            json_set_int(causes, peak_cause_name(cause), report->rss.bytes[cause]);
    json_object_set_new(object, "causes", causes);
    return object;
}

static json_t *curves_json(const struct peak_report *report) {
    json_t *object = json_object();
    json_set_seconds(object, "from_seconds", report->from_ns);
    json_set_seconds(object, "to_seconds", report->to_ns);
    json_object_set_new(object, "heap", json_integers(report->heap_curve, PEAK_CURVE_POINTS));
    json_object_set_new(object, "rss", json_integers(report->rss_curve, PEAK_CURVE_POINTS));
    return object;
}

static json_t *row_json(const struct peak_row *row) {
    json_t *object = json_object();
    json_set_text(object, "name", row->name);
    json_set_int(object, "peak_bytes", row->peak_bytes);
    json_set_int(object, "peak_bound_bytes", row->bound_bytes);
    json_set_int(object, "leaked_bytes", row->leaked_bytes);
    return object;
}

void peak_print_json(const struct peak_report *report, const struct peak_options *options,
                     FILE *out) {
    json_t *head = json_report(&report->analysis->profile, NULL);
    json_set_int(head, "peak_bytes", report->peak_bytes);
    json_set_int(head, "peak_bound_bytes", report->bound_bytes);
    json_set_seconds(head, "seconds", report->time_ns);
    json_set_int(head, "leaked_bytes", report->leaked_bytes);
    g_autofree char *doubt = doubt_sentence(report->doubt);
    json_object_set_new(head, "doubt", doubt ? json_text(doubt) : json_null());
    json_object_set_new(head, "gates", gates_json(options->gates));
    json_object_set_new(head, "rss", rss_json(report));
    json_object_set_new(head, "curves", curves_json(report));
    struct json_stream stream = json_stream_begin(out, head);
    json_stream_array(&stream, "lines");
    for (size_t i = 0; i < MIN(report->lines.count, options->most_rows); i++)
        json_stream_item(&stream, line_json(report, &report->lines.items[i], options->sources));
    if (report->each)
        json_stream_array(&stream, "rows");
    for (size_t i = 0; i < MIN(report->rows.count, options->most_rows); i++)
        json_stream_item(&stream, row_json(&report->rows.items[i]));
    json_stream_end(&stream);
}
