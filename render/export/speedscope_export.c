/* speedscope's own format, laid out as memray does. */
#include "base/version.h"
#include "render/export/export.h"
#include "render/json.h"

#include <inttypes.h>

/* One of the file's profiles. speedscope takes no negative weights, so falls get their own. */
struct weighting {
    const char *name, *unit;
    bool by_count;
    int sign;
};

static int64_t weight_of(struct amount amount, const struct weighting *weighting) {
    return MAX((weighting->by_count ? amount.count : amount.value) * weighting->sign, 0);
}

static int64_t total_weight(const struct export_stacks *stacks, const struct weighting *weighting) {
    int64_t total = 0;
    for (size_t stack = 0; stack < stacks->outline.stacks.count; stack++)
        total += weight_of(stacks->amounts[stack], weighting);
    return total;
}

static void write_profile(struct export_stacks *stacks, const struct weighting *weighting,
                          FILE *out) {
    struct json_stream stream =
        json_stream_begin(out, json_pack("{ss ss ss si sI}", "type", "sampled", "name",
                                         weighting->name, "unit", weighting->unit, "startValue", 0,
                                         "endValue", (json_int_t)total_weight(stacks, weighting)));
    for (int weights = 0; weights <= 1; weights++) {
        json_stream_array(&stream, weights ? "weights" : "samples");
        for (uint32_t stack = 0; stack < stacks->outline.stacks.count; stack++) {
            int64_t weight = weight_of(stacks->amounts[stack], weighting);
            if (weight == 0)
                continue;
            json_stream_item(&stream, NULL);
            if (weights)
                fprintf(out, "%" PRId64, weight);
            else
                export_write_positions(stacks, stack, false, out);
        }
    }
    json_stream_end(&stream);
}

static void write_profiles(struct export_stacks *stacks, const struct metric *metric, FILE *out) {
    static const char *const units[] = {"bytes",        "nanoseconds", "microseconds",
                                        "milliseconds", "seconds",     NULL};
    bool is_memory = g_str_equal(metric->unit, "bytes");
    const char *name = is_memory ? "Memory" : metric->name;
    const char *unit = g_strv_contains(units, metric->unit) ? metric->unit : "none";
    g_autofree char *decrease = g_strconcat(name, " (decrease)", NULL);
    const struct weighting rises = {name, unit, false, 1}, falls = {decrease, unit, false, -1};
    write_profile(stacks, &rises, out);
    if (is_memory) {
        fputc(',', out);
        write_profile(stacks, &(struct weighting){"Allocations", "none", true, 1}, out);
    }
    if (total_weight(stacks, &falls)) {
        fputc(',', out);
        write_profile(stacks, &falls, out);
    }
}

static json_t *frame_json(const struct catalog *catalog, uint32_t frame) {
    if (census_is_step(catalog, frame)) { /* or its flat view would be a list of `[*]` */
        g_autofree char *path = census_step_text(catalog, frame);
        return json_pack("{ss}", "name", path);
    }
    json_t *object = json_pack("{ss}", "name", catalog_function(catalog, frame));
    if (*export_file(catalog, frame))
        json_set_text(object, "file", export_file(catalog, frame));
    if (catalog->frames.items[frame].line > 0)
        json_set_int(object, "line", catalog->frames.items[frame].line);
    return object;
}

static void write_speedscope(struct analysis *analysis, FILE *out) {
    const struct profile *profile = &analysis->profile;
    struct outline_options options = export_whole_stacks(analysis);
    struct export_stacks stacks;
    export_stacks_init(&stacks, analysis, &options);
    export_merge_frames(&stacks, true);

    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
          "\"shared\":{\"frames\":[",
          out);
    struct json_stream frames = {.out = out, .in_array = true};
    for (size_t i = 0; i < stacks.frames.count; i++)
        json_stream_item(&frames, frame_json(&profile->catalog, stacks.frames.items[i]));
    json_stream_end(&frames);
    fputs(",\"profiles\":[", out);
    write_profiles(&stacks, analysis->selection.metric, out);

    g_autofree char *title = export_title(profile, export_program(profile));
    g_autofree char *name =
        g_strconcat(title, profile_ending(profile) == ENDING_COMPLETE ? "" : " (incomplete)", NULL);
    fputs("],\"name\":", out);
    json_write(out, json_text(name));
    fputs(",\"activeProfileIndex\":0,\"exporter\":\"tracekit@" TRACEKIT_VERSION "\"}\n", out);
    export_stacks_free(&stacks);
}

const struct exporter speedscope_exporter = {
    .name = "speedscope", .extension = "speedscope.json", .write = write_speedscope};
