#include "analysis/findings/keepers.h"

enum {
    /* Of what the first line allocated for the holder: a line with less is not named. */
    KEEPER_SHARE = 4,
    /* From the wrapper of a function to the dict that is its cache. */
    CACHE_STEPS = 2,
};

#define CACHE_TYPE "_lru_cache_wrapper"

static struct finding_place place_at(const struct censuses *censuses, uint32_t site,
                                     enum keeping evidence) {
    const struct leak_lines *leak_lines = censuses->parts->leak_lines;
    return (struct finding_place){.frame =
                                      leak_lines->ranked.items[leak_lines->by_site[site]].frame,
                                  .site = site,
                                  .evidence = evidence};
}

static int most_gained_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct finding_place *a = left, *b = right;
    int order = ORDER(b->gained.value, a->gained.value);
    return order ? order : ORDER(a->frame, b->frame);
}

/* Which of a path's rows count. */
struct choice {
    uint32_t path;
    bool of_storage, of_nodes;
    uint32_t through; /* unless FRAME_NONE: only those allocated under this frame's function */
};

static bool passes_through(const struct catalog *catalog, uint32_t stack, uint32_t frame) {
    const struct frame *wanted = &catalog->frames.items[frame];
    for (; stack != STACK_EMPTY; stack = catalog->stacks.items[stack].parent) {
        const struct frame *at = &catalog->frames.items[catalog->stacks.items[stack].frame];
        if (at->function == wanted->function && at->file == wanted->file)
            return true;
    }
    return false;
}

static bool is_chosen(const struct censuses *censuses, const struct census_row *row,
                      struct choice choice) {
    return censuses_is_storage(censuses, row) == choice.of_storage &&
           censuses_line(censuses, row) != NO_GROUP &&
           (!choice.of_nodes || site_adds_nodes(censuses->parts->leak_lines,
                                                censuses->site_by_stack[row->stack] - 1)) &&
           (choice.through == FRAME_NONE ||
            passes_through(censuses->catalog, row->stack, choice.through));
}

/* Adds to each of the user's lines what it allocated of the chosen rows. */
static void add_rows(place_array *places, const struct censuses *censuses, size_t census,
                     struct choice choice, int64_t sign) {
    struct row_span rows = censuses_at(censuses, census, choice.path);
    struct classifier *classifier = censuses->parts->leak_lines->owners.classifier;
    for (const struct census_row *row = rows.begin; row != rows.end; row++) {
        if (!is_chosen(censuses, row, choice))
            continue;
        struct finding_place place =
            place_at(censuses, censuses->site_by_stack[row->stack] - 1, KEEPING_NONE);
        place.gained.value = sign * row->amount.value;
        if (classify(classifier, place.frame).origin == ORIGIN_MINE)
            places_add(places, place);
    }
}

static void keep_largest(place_array *places, enum keeping evidence) {
    array_sort(places, most_gained_first, NULL);
    while (places->count &&
           array_last(places).gained.value <= MAX(places->items[0].gained.value, 0) / KEEPER_SHARE)
        places->count--;
    for (size_t i = 0; i < places->count; i++)
        places->items[i].evidence = evidence;
}

/* Storage that was there from the first census on was made by a line that only reserved it. */
static void add_gainers(place_array *places, const struct censuses *censuses,
                        const struct hold *hold, struct choice choice, enum keeping evidence) {
    add_rows(places, censuses, hold->census, choice, 1);
    if (hold->census)
        add_rows(places, censuses, 0, choice, -1);
    keep_largest(places, evidence);
}

/* The innermost Python frame of a site. */
static uint32_t python_frame_of(const struct censuses *censuses, uint32_t site) {
    const struct catalog *catalog = censuses->catalog;
    uint32_t stack =
        censuses->parts->leak_lines->owners.classifier->profile->sites.items[site].stack;
    while (stack != STACK_EMPTY &&
           catalog->frames.items[catalog->stacks.items[stack].frame].kind != FRAME_PYTHON)
        stack = catalog->stacks.items[stack].parent;
    return catalog->stacks.items[stack].frame;
}

static size_t distance_to_lead(const struct censuses *censuses, const struct hold *hold,
                               uint32_t site) {
    struct route route = route_to(&censuses->parts->leak_lines->owners, site);
    size_t distance =
        routes_distance(censuses->catalog, &censuses->parts->list.items[hold->lead].route, &route);
    route_free(&route);
    return distance;
}

/* Of several lines that store into one container, the last to enlarge it may be one whose entries
 * do not stay. So the others since the leak began count too, and the nearest to it comes first. */
static void add_earlier_storers(place_array *places, const struct censuses *censuses,
                                const struct hold *hold) {
    struct choice storage = {hold->container, .of_storage = true};
    size_t began = censuses->by_part[hold->lead].count ? censuses->by_part[hold->lead].items->census
                                                       : hold->census;
    for (size_t census = hold->census; census-- > began + 1;) {
        place_array earlier = {0};
        add_rows(&earlier, censuses, census, storage, 1);
        add_rows(&earlier, censuses, census - 1, storage, -1);
        keep_largest(&earlier, KEEPING_CENSUS);
        if (earlier.count && !places_find(places, earlier.items[0].frame))
            array_push(places, earlier.items[0]);
        array_free(&earlier);
    }
    for (size_t i = 1; i < places->count; i++) {
        struct finding_place first = places->items[0];
        if (distance_to_lead(censuses, hold, places->items[i].site) <
            distance_to_lead(censuses, hold, first.site)) {
            places->items[0] = places->items[i];
            places->items[i] = first;
        }
    }
}

/* Whether the line enlarged a container all by itself, and no entries were seen to leave. */
static bool only_adds(const struct censuses *censuses, uint32_t site) {
    const container_array *all = &censuses->parts->containers;
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].line == censuses->parts->leak_lines->by_site[site] &&
            !all->items[i].was_rebuilt)
            return true;
    return false;
}

/* A line that stores only briefly may be the one that finds a table full each time. So one that is
 * far from where the items are made, and makes none itself, is only probable. */
static void doubt_strangers(place_array *places, const struct censuses *censuses,
                            const struct hold *hold) {
    for (size_t i = 0; i < places->count && hold->items; i++) {
        struct finding_place *place = &places->items[i];
        if (*path_step(censuses, hold->items) != '{' || only_adds(censuses, place->site) ||
            distance_to_lead(censuses, hold, place->site) <= ONE_CALL)
            continue;
        place_array makers = {0};
        add_gainers(&makers, censuses, hold, (struct choice){hold->items, .through = place->frame},
                    KEEPING_CENSUS);
        place->evidence = makers.count ? place->evidence : KEEPING_RESIZES;
        array_free(&makers);
    }
}

/* A library's container serves many lines, and any of them may be the one to fill it up, as a brief
 * sleep does a loop's timers. If the function that stores also makes the items, those tell whose
 * entries stay. */
static void add_storers(place_array *places, const struct censuses *censuses,
                        const struct hold *hold) {
    add_gainers(places, censuses, hold, (struct choice){hold->container, .of_storage = true},
                KEEPING_CENSUS);
    if (places->count && censuses_count(censuses, hold->census, hold->container) == 1)
        add_earlier_storers(places, censuses, hold);
    doubt_strangers(places, censuses, hold);
    if (!places->count || !hold->items ||
        site_rank(censuses->parts->leak_lines, places->items[0].site) != CONTAINER_LIBRARY)
        return;
    place_array makers = {0};
    uint32_t storer = python_frame_of(censuses, places->items[0].site);
    add_gainers(&makers, censuses, hold, (struct choice){hold->items, .through = storer},
                KEEPING_CENSUS);
    if (makers.count) {
        array_free(places);
        *places = makers;
    } else {
        array_free(&makers);
    }
}

/* The calls of a cached function fill the cache, but its decorator is the line to change. */
static void add_decorator(place_array *places, const struct censuses *censuses,
                          const struct hold *hold) {
    uint32_t at = hold->container;
    for (int i = 0; i <= CACHE_STEPS && at && !places->count; i++, at = path_parent(censuses, at))
        if (g_str_has_suffix(censuses_type_at(censuses, hold->census, at), CACHE_TYPE))
            add_rows(places, censuses, hold->census, (struct choice){.path = at}, 1);
    keep_largest(places, KEEPING_CENSUS);
}

static bool has_line_at(const struct censuses *censuses, const struct hold *hold, uint32_t line) {
    struct row_span rows = censuses_at(censuses, hold->census, hold->container);
    for (; rows.begin != rows.end; rows.begin++)
        if (censuses_line(censuses, rows.begin) == line)
            return true;
    return false;
}

/* Native blocks have no types, so a holder's storage is known by being resized. */
static void add_resizer(place_array *places, const struct censuses *censuses,
                        const struct hold *hold, const id_array *inferred) {
    const container_array *all = &censuses->parts->containers;
    const struct container *only = NULL;
    for (const struct container *at = all->items; at && at < all->items + all->count; at++) {
        if (at->evidence != KEEPING_RESIZES || !has_line_at(censuses, hold, at->line))
            continue;
        if (only && only->line != at->line)
            return;
        only = at;
    }
    /* A chain's step has whatever else its variable points to. */
    bool fits = only && hold->items != hold->container;
    for (size_t i = 0; only && i < inferred->count; i++)
        fits |= all->items[inferred->items[i]].line == only->line;
    if (fits)
        places_add(places, place_at(censuses, only->site, KEEPING_CENSUS));
}

/* Whether the census has the line's blocks, and all of them away from the holder. */
static bool is_elsewhere(const struct censuses *censuses, const struct hold *hold, uint32_t line) {
    const census_rows *rows = &censuses->list.items[hold->census].rows;
    bool is_seen = false;
    for (size_t i = 0; i < rows->count; i++) {
        if (censuses_line(censuses, &rows->items[i]) != line)
            continue;
        if (path_is_within(censuses, rows->items[i].path,
                           hold->is_python ? hold->container : hold->root))
            return false;
        is_seen = true;
    }
    return is_seen;
}

place_array keepers_find(const struct censuses *censuses, const struct hold *hold,
                         const id_array *inferred) {
    place_array places = {0};
    if (hold_is_rootless(hold) || hold->is_reused)
        return places;
    if (hold->is_python) {
        add_decorator(&places, censuses, hold);
        if (!places.count && hold->items == hold->container)
            add_gainers(&places, censuses, hold, (struct choice){.path = hold->items},
                        KEEPING_LINKS);
        else if (!places.count)
            add_storers(&places, censuses, hold);
    }
    if (!places.count && hold->is_named)
        add_resizer(&places, censuses, hold, inferred);
    if (places.count)
        return places;
    for (size_t i = 0; i < inferred->count; i++) {
        const struct container *container = &censuses->parts->containers.items[inferred->items[i]];
        if (!hold->container || !is_elsewhere(censuses, hold, container->line))
            places_add(&places, place_at(censuses, container->site, container->evidence));
    }
    /* Nodes are often too small to count as growing, and then none were inferred. */
    if (!places.count && !hold->is_python && hold->items)
        add_gainers(&places, censuses, hold, (struct choice){hold->items, .of_nodes = true},
                    KEEPING_NODES);
    return places;
}
