#include "cli/answers.h"

#include "analysis/leaks/report.h"
#include "store/convert.h"

/* The columns function, file and line. */
#define FRAME_VALUES(catalog, frame)                                                               \
    value_text(catalog_function(catalog, frame)), value_text(catalog_file(catalog, frame)),        \
        value_integer(MAX((catalog)->frames.items[frame].line, 0))

static void add_findings(struct store *store, const struct leak_report *leaks) {
    const struct catalog *catalog = &leaks->analysis->profile.catalog;
    for (size_t i = 0; i < leaks->findings.ranked.count; i++) {
        const struct finding *finding = &leaks->findings.ranked.items[i];
        uint32_t made = finding_frame(finding, &leaks->lines);
        uint32_t kept = finding->kept_at.count ? finding->kept_at.items[0].frame : FRAME_NONE;
        STORE_ADD_ROW(store, "finding", value_integer((int64_t)i + 1),
                      value_integer(finding->judgement.growth_bytes),
                      value_integer(finding->left.value), FRAME_VALUES(catalog, made),
                      value_text(finding->holder.kind ? finding->holder.path : ""),
                      FRAME_VALUES(catalog, kept));
    }
}

static void add_verdicts(struct store *store, const struct leak_report *leaks) {
    const struct catalog *catalog = &leaks->analysis->profile.catalog;
    for (size_t i = 0; i < leaks->lines.ranked.count; i++) {
        const struct leak_line *line = &leaks->lines.ranked.items[i];
        STORE_ADD_ROW(store, "verdict", FRAME_VALUES(catalog, line->frame),
                      value_text(verdict_names[line->judgement.verdict]),
                      value_integer(line->judgement.growth_bytes));
    }
}

static void add_share(struct store *store, const struct catalog *catalog,
                      struct leak_line_share share) {
    if (share.left_bytes || share.judgement.growth_bytes)
        STORE_ADD_ROW(store, "verdict_share", FRAME_VALUES(catalog, share.frame),
                      value_integer(share.process), value_integer(share.left_bytes),
                      value_integer(share.judgement.growth_bytes));
}

static void add_shares(struct store *store, const struct leak_report *leaks) {
    const struct profile *profile = &leaks->analysis->profile;
    for (size_t i = 0; i < leaks->lines.shares.count; i++)
        add_share(store, &profile->catalog, leaks->lines.shares.items[i]);
    for (size_t i = 0; profile->processes.count == 1 && i < leaks->lines.ranked.count; i++) {
        const struct leak_line *line = &leaks->lines.ranked.items[i];
        add_share(store, &profile->catalog,
                  (struct leak_line_share){.frame = line->frame,
                                           .left_bytes = line->left.value,
                                           .judgement = line->judgement});
    }
}

bool answers_fill(struct analysis *analysis, struct store *store, struct error *err) {
    if (!convert_profile(&analysis->profile, store, err))
        return false;
    if (!leak_lines_metric(&analysis->profile))
        return true;
    struct leak_report leaks;
    leak_report_build(&leaks, analysis, NULL, NULL);
    add_findings(store, &leaks);
    add_verdicts(store, &leaks);
    add_shares(store, &leaks);
    leak_report_free(&leaks);
    return profile_check(&analysis->profile, err);
}
