#include "analysis/findings/parts.h"

#include "analysis/leaks/callers.h"
#include "analysis/leaks/chance.h"
#include "model/sampled.h"

enum {
    MOST_CALLERS = 1000, /* each takes a curve; the smaller ones are pooled by line */
    /* Of a line's growth: if its growing callers leave more unexplained, lesser rises count too. */
    UNEXPLAINED_SHARE = 10,
    /* Of what a caller holds: half of what a steady leak gains in the second half of a run. */
    LESSER_RISE_SHARE = 4,
    /* Of what a part holds: so much may be of other sizes, and it still may only refill a list. */
    OTHER_SIZES_SHARE = 4,
    LEAST_CHUNKS = 3, /* gained by a deque; a bounded one goes up and down by one */
};

/* The sites that share a curve. */
struct group {
    uint32_t line, site;
    struct amount left;
    int64_t held_bytes, free_listed_bytes;
    int64_t blocks, chunks; /* held; and how many of those are a deque's */
    bool has_sites;
};

struct reading {
    struct parts *parts;
    ARRAY(struct group) groups;
    struct judgement *by_line; /* in this process */
    size_t start;
};

static struct judgement *judgements_in(const struct leak_lines *leak_lines, uint32_t process) {
    struct judgement *by_line = memory_new(struct judgement, leak_lines->ranked.count);
    bool alone = leak_lines->owners.classifier->profile->processes.count == 1;
    for (size_t line = 0; alone && line < leak_lines->growing_count; line++)
        by_line[line] = leak_lines->ranked.items[line].judgement;
    for (size_t i = 0; i < leak_lines->shares.count; i++) {
        const struct leak_line_share *share = &leak_lines->shares.items[i];
        if (share->process != process || !share->judgement.growth_bytes)
            continue;
        for (size_t line = 0; line < leak_lines->growing_count; line++)
            if (share->frame == leak_lines->ranked.items[line].frame)
                by_line[line] = share->judgement;
    }
    return by_line;
}

/* The growing lines by caller, and then each line's deque chunks, whether it grows or not. */
static void group_sites(struct reading *reading, const struct holding *held) {
    struct parts *parts = reading->parts;
    const struct leak_lines *leak_lines = parts->leak_lines;
    const struct profile *profile = leak_lines->owners.classifier->profile;
    uint32_t first = parts->process->first_site, end = first + parts->process->site_count;
    g_autofree uint32_t *lines = memory_new(uint32_t, profile->sites.count);
    g_autofree int64_t *bytes = memory_new(int64_t, profile->sites.count);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint32_t line = site >= first && site < end ? leak_lines->by_site[site] : NO_GROUP;
        lines[site] = line != NO_GROUP && reading->by_line[line].growth_bytes ? line : NO_GROUP;
        bytes[site] = held[site].amount.value;
    }
    struct callers callers;
    callers_find(&callers, &leak_lines->owners, lines, leak_lines->growing_count, bytes,
                 MOST_CALLERS);
    array_resize(&reading->groups, callers.line_count + callers.list.count);
    parts->groups = g_steal_pointer(&callers.by_site);
    callers_free(&callers);
    bool is_sampled = process_sample_bytes(parts->process); /* chunks are told by exact sums */
    g_autofree uint32_t *chunks = memory_new(uint32_t, leak_lines->ranked.count); /* 0 for none */
    for (uint32_t site = first; site < end; site++) {
        uint32_t line = leak_lines->by_site[site];
        int64_t chunk_count =
            line == NO_GROUP || is_sampled ? 0 : site_chunks(leak_lines, site, held[site]);
        if (chunk_count) {
            if (!chunks[line]) {
                chunks[line] = (uint32_t)reading->groups.count;
                array_push(&reading->groups, (struct group){0});
            }
            parts->groups[site] = chunks[line];
        }
        if (parts->groups[site] == NO_GROUP)
            continue;
        struct group *group = &reading->groups.items[parts->groups[site]];
        if (!group->has_sites || held[site].amount.value > held[group->site].amount.value)
            group->site = site;
        group->line = line;
        group->has_sites = true;
        group->blocks += held[site].amount.count;
        group->chunks += chunk_count;
        group->held_bytes += held[site].amount.value;
        group->free_listed_bytes += held[site].free_listed_bytes;
        amount_add(&group->left, leak_lines->left_by_site[site]);
    }
}

/* When a leak takes a block from a free list, the line that next finds the list empty allocates. */
static bool may_refill(const struct group *group) {
    return group->held_bytes - group->free_listed_bytes < group->held_bytes / OTHER_SIZES_SHARE;
}

static struct part part_of(const struct reading *reading, uint32_t index) {
    const struct parts *parts = reading->parts;
    const struct group *group = &reading->groups.items[index];
    const struct curves *curves = &parts->curves;
    const struct curve *curve = curves->by_group[index];
    struct part part = {.line = group->line,
                        .group = index,
                        .site = group->site,
                        .left = group->left,
                        .is_storage = group->chunks && group->chunks == group->blocks,
                        .is_arenas = parts->leak_lines->ranked.items[group->line].frame ==
                                     parts->leak_lines->arenas};
    trend_init(&part.trend, curve, reading->start, curves->length);
    part.gained = trend_gain(&part.trend);
    part.may_refill = may_refill(group);
    part.judgement = growth_judge(curve->points + reading->start, curves->end_ns + reading->start,
                                  curves->length - reading->start);
    part.judgement = chance_review(part.judgement, curve, reading->start, curves->length);
    return part;
}

static int largest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct part *a = left, *b = right;
    return a->gained.value != b->gained.value ? ORDER(b->gained.value, a->gained.value)
                                              : ORDER(a->group, b->group);
}

/* What a line's parts come to. */
struct tally {
    int64_t explained_bytes, most_late_bytes, weight;
};

static bool counts(const struct part *part, struct tally tally, int64_t growth_bytes) {
    int64_t late = trend_late_gain(&part->trend);
    if (part->judgement.verdict == VERDICT_GROWING)
        return true;
    if (growth_bytes - tally.explained_bytes <= growth_bytes / UNEXPLAINED_SHARE)
        return false;
    return (!tally.explained_bytes && late == tally.most_late_bytes) ||
           late > part->trend.floor[part->trend.length - 1].value / LESSER_RISE_SHARE;
}

static int64_t weight_of(const struct part *part) {
    return MAX(trend_late_gain(&part->trend), 1);
}

/* Takes the part's share out of what is left of its line's figures, so that they add up exactly. */
static void apportion(struct part *part, struct judgement *line, int64_t *weight) {
    double share = (double)weight_of(part) / (double)*weight;
    *weight -= weight_of(part);
    part->judgement = *line;
    if (*weight) {
        part->judgement.growth_bytes = (int64_t)(share * (double)line->growth_bytes);
        part->judgement.bytes_per_second = (int64_t)(share * (double)line->bytes_per_second);
    }
    line->growth_bytes -= part->judgement.growth_bytes;
    line->bytes_per_second -= part->judgement.bytes_per_second;
}

static void find_parts(struct reading *reading) {
    struct parts *parts = reading->parts;
    g_autofree struct tally *tallies = memory_new(struct tally, parts->leak_lines->growing_count);
    for (uint32_t i = 0; i < reading->groups.count; i++) {
        uint32_t line = reading->groups.items[i].line;
        if (!parts->curves.by_group[i] || !reading->by_line[line].growth_bytes)
            continue;
        array_push(&parts->list, part_of(reading, i));
        const struct part *part = &array_last(&parts->list);
        tallies[line].explained_bytes += part->judgement.growth_bytes;
        tallies[line].most_late_bytes =
            MAX(tallies[line].most_late_bytes, trend_late_gain(&part->trend));
    }
    size_t kept = 0;
    for (size_t i = 0; i < parts->list.count; i++) {
        const struct part *part = &parts->list.items[i];
        if (!counts(part, tallies[part->line], reading->by_line[part->line].growth_bytes))
            continue;
        tallies[part->line].weight += weight_of(part);
        parts->list.items[kept++] = *part;
    }
    parts->list.count = kept;
    array_sort(&parts->list, largest_first, NULL);
    for (size_t at = 0; at < kept; at++) {
        struct part *part = &parts->list.items[at];
        apportion(part, &reading->by_line[part->line], &tallies[part->line].weight);
        if (!part->is_arenas)
            part->route = route_to(&parts->leak_lines->owners, part->site);
        for (size_t i = 0; i < parts->containers.count && !trend_gains_blocks(&part->trend); i++)
            part->is_storage |= parts->containers.items[i].line == part->line;
    }
}

static void add_deques(const struct reading *reading) {
    struct parts *parts = reading->parts;
    size_t first = reading->groups.count;
    while (first > 0 && reading->groups.items[first - 1].chunks)
        first--;
    parts->chunks = memory_new(struct trend, reading->groups.count - first);
    for (size_t i = first; i < reading->groups.count; i++) {
        struct trend *trend = &parts->chunks[i - first];
        if (!parts->curves.by_group[i])
            continue;
        trend_init(trend, parts->curves.by_group[i], reading->start, parts->curves.length);
        struct amount late = amount_minus(trend->floor[trend->length - 1],
                                          trend->floor[(trend->start + trend->length) / 2]);
        const struct group *group = &reading->groups.items[i];
        int64_t blocks_per_chunk = group->blocks / group->chunks;
        if (late.count / blocks_per_chunk < LEAST_CHUNKS)
            continue;
        struct amount storage = trend_gain(trend);
        storage.count /= blocks_per_chunk;
        array_push(&parts->containers,
                   container_at(parts->leak_lines, group->site, KEEPING_CHUNKS, storage));
        array_last(&parts->containers).chunks = trend;
    }
}

/* A line is one container, whoever calls it. */
static void add_node_containers(struct parts *parts) {
    g_autofree size_t *by_line = memory_new(size_t, parts->leak_lines->growing_count); /* plus 1 */
    for (size_t i = 0; i < parts->list.count; i++) {
        const struct part *part = &parts->list.items[i];
        if (!trend_gains_blocks(&part->trend) || !site_adds_nodes(parts->leak_lines, part->site))
            continue;
        if (!by_line[part->line]) {
            array_push(&parts->containers, container_at(parts->leak_lines, part->site,
                                                        KEEPING_NODES, (struct amount){0}));
            by_line[part->line] = parts->containers.count;
        }
        amount_add(&parts->containers.items[by_line[part->line] - 1].storage, part->gained);
    }
}

void parts_read(struct parts *parts, const struct leak_lines *leak_lines,
                const struct analysis *analysis, uint32_t index) {
    struct process *process = analysis->profile.processes.items[index];
    *parts = (struct parts){.leak_lines = leak_lines, .process = process};
    g_autofree struct judgement *by_line = judgements_in(leak_lines, index);
    bool grows = false;
    for (size_t line = 0; line < leak_lines->growing_count; line++)
        grows = grows || by_line[line].growth_bytes;
    if (!grows)
        return;
    g_autofree struct holding *held = memory_new(struct holding, analysis->profile.sites.count);
    containers_find(&parts->containers, leak_lines, process, analysis->selection.range, held);
    struct reading reading = {
        .parts = parts, .by_line = by_line, .start = leak_lines->by_process[index].start_point};
    group_sites(&reading, held);
    curves_read(&parts->curves, process, analysis->selection.range, parts->groups, NULL,
                reading.groups.count);
    find_parts(&reading);
    add_deques(&reading);
    add_node_containers(parts);
    array_free(&reading.groups);
}

void parts_free(struct parts *parts) {
    for (size_t i = 0; i < parts->list.count; i++)
        route_free(&parts->list.items[i].route);
    for (size_t i = 0; i < parts->containers.count; i++)
        route_free(&parts->containers.items[i].route);
    array_free(&parts->list);
    array_free(&parts->containers);
    curves_free(&parts->curves);
    g_free(parts->groups);
    g_free(parts->chunks);
}
