#include "analysis/findings/findings.h"

#include "analysis/findings/causes.h"
#include "analysis/findings/keepers.h"
#include "analysis/findings/regroup.h"

/* What keeps one cause's memory. */
struct keepers {
    struct holder holder;
    place_array places;
};

static bool has_line(const struct finding *finding, uint32_t line) {
    for (size_t i = 0; i < finding->lines.count; i++)
        if (finding->lines.items[i] == line)
            return true;
    return false;
}

static uint32_t frame_of(const struct parts *parts, uint32_t line) {
    return parts->leak_lines->ranked.items[line].frame;
}

/* Whether a finding from other processes has this cause: its main line, and no other container. */
static bool is_same(const struct finding *finding, const struct parts *parts,
                    const struct cause *cause, const struct keepers *keeping, uint32_t process) {
    if (array_last(&finding->shares).process == process ||
        !has_line(finding, parts->list.items[cause->parts.items[0]].line))
        return false;
    const struct holder *a = &finding->holder, *b = &keeping->holder;
    if (a->kind && b->kind && (a->kind == HOLDER_LOST) != (b->kind == HOLDER_LOST))
        return false;
    return !finding->kept_at.count || !keeping->places.count ||
           places_find(&finding->kept_at, keeping->places.items[0].frame);
}

/* A dead tuple's block goes to whichever line next makes a tuple, anywhere in the program. */
static bool is_bystander(const struct part *part, const struct parts *parts,
                         const struct cause *cause, const struct keepers *keeping) {
    const struct owners *owners = &parts->leak_lines->owners;
    const struct catalog *catalog = &owners->classifier->profile->catalog;
    if (!part->may_refill || !keeping->holder.kind)
        return false;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < cause->parts.count; i++) {
        const struct part *other = &parts->list.items[cause->parts.items[i]];
        if (!other->may_refill && !other->is_arenas)
            least = MIN(least, routes_distance(catalog, &part->route, &other->route));
    }
    if (keeping->places.count) {
        struct route route = route_to(owners, keeping->places.items[0].site);
        least = MIN(least, routes_distance(catalog, &part->route, &route));
        route_free(&route);
    }
    return least != SIZE_MAX && least > ONE_CALL;
}

static void add_part(struct finding *finding, const struct parts *parts, const struct part *part) {
    struct finding_share *share = &array_last(&finding->shares);
    share->left_bytes += part->left.value;
    share->growth_bytes += part->judgement.growth_bytes;
    finding->judgement.growth_bytes += part->judgement.growth_bytes;
    finding->judgement.bytes_per_second += part->judgement.bytes_per_second;
    finding->gained_bytes += part->gained.value;
    finding->arena_bytes += part->is_arenas ? part->gained.value : 0;
    amount_add(&finding->left, part->left);
    finding->most += spark_add(finding->spark, parts->curves.by_group[part->group]->points,
                               parts->curves.length);
    if (!has_line(finding, part->line))
        array_push(&finding->lines, part->line);
}

static void add_cause(struct finding *finding, const struct parts *parts, const struct cause *cause,
                      const struct keepers *keeping, uint32_t process) {
    const struct part *list = parts->list.items;
    array_push(&finding->shares, (struct finding_share){.process = process});
    int64_t storage_lead = 0; /* over the objects. Storage is listed only if it is the bulk */
    for (size_t i = 0; i < cause->parts.count; i++) {
        const struct part *part = &list[cause->parts.items[i]];
        storage_lead += part->is_storage ? part->gained.value : -part->gained.value;
    }
    for (size_t i = 0; i < cause->parts.count; i++) {
        const struct part *part = &list[cause->parts.items[i]];
        const id_array *route = &part->route.frames;
        add_part(finding, parts, part);
        if (!part->is_arenas && (!part->is_storage || storage_lead >= 0))
            places_add(&finding->allocated_at,
                       (struct finding_place){
                           .frame = frame_of(parts, part->line),
                           .site = part->site,
                           .caller = route->count > 1 ? route->items[route->count - 2] : FRAME_NONE,
                           .gained = part->gained,
                           .may_refill = part->may_refill,
                           .is_bystander = is_bystander(part, parts, cause, keeping)});
    }
    for (size_t i = 0; i < keeping->places.count; i++)
        places_add(&finding->kept_at, keeping->places.items[i]);
}

static uint32_t finding_for(struct findings *findings, const struct parts *parts,
                            const struct cause *cause, const struct keepers *keeping,
                            uint32_t process) {
    for (uint32_t i = 0; i < findings->ranked.count; i++)
        if (is_same(&findings->ranked.items[i], parts, cause, keeping, process))
            return i;
    const struct part *lead = &parts->list.items[cause->parts.items[0]];
    array_push(&findings->ranked,
               (struct finding){.judgement = {.verdict = VERDICT_GROWING,
                                              .evidence = lead->judgement.evidence,
                                              .since_ns = lead->judgement.since_ns},
                                .site = lead->site});
    return (uint32_t)findings->ranked.count - 1;
}

/* Gives the index of its finding. */
static uint32_t explain(struct findings *findings, const struct censuses *censuses,
                        const struct cause *cause, uint32_t process) {
    struct hold hold = hold_find(censuses, &cause->parts);
    struct keepers keeping = {holder_describe(censuses, &hold, &cause->parts),
                              keepers_find(censuses, &hold, &cause->containers)};
    uint32_t index = finding_for(findings, censuses->parts, cause, &keeping, process);
    struct finding *finding = &findings->ranked.items[index];
    add_cause(finding, censuses->parts, cause, &keeping, process);
    if (finding->holder.kind)
        holder_free(&keeping.holder);
    else
        finding->holder = keeping.holder;
    array_free(&keeping.places);
    return index;
}

static void add_process(struct findings *findings, const struct leak_lines *leak_lines,
                        const struct analysis *analysis, uint32_t process) {
    struct parts parts;
    parts_read(&parts, leak_lines, analysis, process);
    struct censuses censuses;
    censuses_read(&censuses, &parts, &analysis->selection);
    regroup_clear_suspects(&parts, &censuses);
    cause_array causes = causes_find(&censuses);
    g_autofree uint32_t *by_group = memory_new(uint32_t, parts.curves.group_count); /* plus 1 */
    for (size_t at = 0; at < causes.count; at++) {
        const struct cause *cause = &causes.items[at];
        uint32_t index = explain(findings, &censuses, cause, process);
        for (size_t i = 0; i < cause->parts.count; i++)
            by_group[parts.list.items[cause->parts.items[i]].group] = index + 1;
    }
    for (uint32_t i = 0, site = parts.process->first_site; i < parts.process->site_count;
         i++, site++)
        findings->by_site[site] = causes.count && parts.groups[site] != NO_GROUP
                                      ? by_group[parts.groups[site]] - 1
                                      : NO_GROUP;
    causes_free(&causes);
    censuses_free(&censuses);
    parts_free(&parts);
}

static int likeliest_place(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct finding_place *a = left, *b = right;
    if (a->is_bystander != b->is_bystander)
        return ORDER(a->is_bystander, b->is_bystander);
    int64_t weight_a = gain_weight(a->gained, a->may_refill);
    int64_t weight_b = gain_weight(b->gained, b->may_refill);
    return weight_a != weight_b ? ORDER(weight_b, weight_a) : ORDER(a->frame, b->frame);
}

static int ascending(const void *left, const void *right, void *unused) {
    (void)unused;
    return ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void complete(struct finding *finding) {
    array_sort(&finding->allocated_at, likeliest_place, NULL);
    array_sort(&finding->lines, ascending, NULL);
    finding->most = MAX(finding->most, finding->left.value);
    finding->only_arenas = !finding->allocated_at.count;
    if (finding->allocated_at.count) {
        finding->site = finding->allocated_at.items[0].site;
        finding->caller = finding->allocated_at.items[0].caller;
    }
}

static int most_growth_first(const void *left, const void *right, void *list) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct finding *all = list;
    int order = ORDER(all[b].judgement.growth_bytes, all[a].judgement.growth_bytes);
    return order ? order : ORDER(a, b);
}

static void rank(struct findings *findings, size_t site_count) {
    size_t count = findings->ranked.count;
    g_autofree struct finding *found = g_memdup2(findings->ranked.items, count * sizeof *found);
    g_autofree uint32_t *order = memory_new(uint32_t, count), *ranks = memory_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    array_sort_items(order, count, sizeof *order, most_growth_first, found);
    for (uint32_t i = 0; i < count; i++) {
        findings->ranked.items[i] = found[order[i]];
        ranks[order[i]] = i;
    }
    for (size_t site = 0; site < site_count; site++)
        if (findings->by_site[site] != NO_GROUP)
            findings->by_site[site] = ranks[findings->by_site[site]];
}

void findings_build(struct findings *findings, const struct leak_lines *leak_lines,
                    struct analysis *analysis) {
    *findings = (struct findings){0};
    if (!leak_lines->growing_count)
        return;
    findings->by_site = memory_new(uint32_t, analysis->profile.sites.count);
    for (uint32_t process = 0; process < analysis->profile.processes.count; process++)
        add_process(findings, leak_lines, analysis, process);
    for (size_t i = 0; i < findings->ranked.count; i++)
        complete(&findings->ranked.items[i]);
    rank(findings, analysis->profile.sites.count);
}

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->ranked.count; i++) {
        struct finding *finding = &findings->ranked.items[i];
        array_free(&finding->allocated_at);
        array_free(&finding->kept_at);
        holder_free(&finding->holder);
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

bool findings_name_as_keeper(const struct findings *findings, uint32_t frame) {
    for (size_t i = 0; i < findings->ranked.count; i++)
        if (places_find(&findings->ranked.items[i].kept_at, frame))
            return true;
    return false;
}
