#include "analysis/findings/findings.h"

const char *const keeping_names[KEEPINGS] = {[KEEPING_NONE] = "none",
                                             [KEEPING_RESIZES] = "resizes",
                                             [KEEPING_CHUNKS] = "chunks",
                                             [KEEPING_CENSUS] = "census"};

static struct finding finding_of(const struct leak_lines *leak_lines, uint32_t rank) {
    const struct leak_line *line = &leak_lines->ranked.items[rank];
    struct finding finding = {.judgement = line->judgement,
                              .left = line->left,
                              .most = line->most,
                              .site = line->example_site,
                              .only_arenas = line->frame == leak_lines->arenas};
    memcpy(finding.spark, line->spark, sizeof finding.spark);
    array_push(&finding.lines, rank);
    if (!finding.only_arenas)
        array_push(&finding.allocated_at,
                   (struct finding_place){.frame = line->frame, .gained = line->left});
    for (size_t i = 0; i < leak_lines->shares.count; i++) {
        struct leak_line_share share = leak_lines->shares.items[i];
        if (share.frame == line->frame && share.growth_bytes)
            array_push(&finding.shares,
                       (struct finding_share){share.process, share.left_bytes, share.growth_bytes});
    }
    if (!finding.shares.count)
        array_push(&finding.shares,
                   (struct finding_share){0, line->left.value, line->judgement.growth_bytes});
    return finding;
}

void findings_build(struct findings *findings, const struct leak_lines *leak_lines,
                    struct analysis *analysis) {
    *findings = (struct findings){0};
    if (!leak_lines->growing_count)
        return;
    for (uint32_t rank = 0; rank < leak_lines->growing_count; rank++)
        array_push(&findings->ranked, finding_of(leak_lines, rank));
    findings->by_site = memory_new(uint32_t, analysis->profile.sites.count);
    for (size_t site = 0; site < analysis->profile.sites.count; site++) {
        uint32_t rank = leak_lines->by_site[site];
        findings->by_site[site] = rank < leak_lines->growing_count ? rank : NO_GROUP;
    }
}

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->ranked.count; i++) {
        struct finding *finding = &findings->ranked.items[i];
        array_free(&finding->allocated_at);
        array_free(&finding->kept_at);
        array_free(&finding->lines);
        array_free(&finding->shares);
    }
    array_free(&findings->ranked);
    g_clear_pointer(&findings->by_site, g_free);
}

uint32_t finding_frame(const struct finding *finding, const struct leak_lines *leak_lines) {
    return finding->allocated_at.count ? finding->allocated_at.items[0].frame
                                       : leak_lines->ranked.items[finding->lines.items[0]].frame;
}
