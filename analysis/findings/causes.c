#include "analysis/findings/causes.h"

#include "analysis/findings/regroup.h"

enum {
    /* Of a gain: a smaller part may be an optional field of the larger one's objects. */
    MINOR_SHARE = 10,
    /* Of its gain: what a part counts for if it may only refill a free list. */
    REFILL_SHARE = 4,
    /* A Python set that has just grown, the roomiest container of pointers, takes 107 bytes an
     * item. Storage with more for each object holds the data itself. */
    MOST_BYTES_PER_ITEM = 128,
    /* A chunk holds 64 items, of which some may be shared. With fewer, each object has a deque. */
    LEAST_BLOCKS_PER_CHUNK = 16,
    /* The smallest objects that are common in an arena: an int or a float. */
    ARENA_OBJECT_BYTES = 32,
    /* Of the nodes: a container has one for each object, give or take those in flight. */
    NODES_MARGIN_SHARE = 10,
    /* Past this, the rest join the nearest cause. It bounds the work, as each is tried on all. */
    MOST_CAUSES = 64,
};

#define FAR SIZE_MAX

struct gathering {
    const struct parts *parts;
    const struct catalog *catalog;
    cause_array causes;
    ARRAY(struct trend) trends; /* by cause: of its first line */
};

int64_t gain_weight(struct amount gained, bool may_refill) {
    return gained.value / (may_refill ? REFILL_SHARE : 1);
}

static const struct part *part_in(const struct gathering *all, const struct cause *cause,
                                  size_t i) {
    return &all->parts->list.items[cause->parts.items[i]];
}

static const struct container *container_of(const struct gathering *all, uint32_t index) {
    return &all->parts->containers.items[index];
}

static bool holds_objects(const struct part *part) {
    return !part->is_storage && !part->is_arenas;
}

/* From the cause's nearest part that holds objects. */
static size_t distance_to(const struct gathering *all, const struct cause *cause,
                          const struct route *route) {
    size_t least = FAR;
    for (size_t i = 0; i < cause->parts.count; i++)
        if (i == 0 || holds_objects(part_in(all, cause, i)))
            least =
                MIN(least, routes_distance(all->catalog, &part_in(all, cause, i)->route, route));
    return least;
}

static int64_t gain_of(const struct gathering *all, const struct cause *cause) {
    int64_t bytes = 0;
    for (size_t i = 0; i < cause->parts.count; i++)
        bytes += part_in(all, cause, i)->gained.value;
    return bytes;
}

static struct cause *add_cause(struct gathering *all, const struct trend *trend) {
    array_push(&all->causes, (struct cause){0});
    array_push(&all->trends, *trend);
    return &array_last(&all->causes);
}

/* Step 1: lines that grow together. A line's callers are summed, since they take turns. */

static bool grows_with(const struct gathering *all, size_t cause, const struct part *part,
                       const struct trend *line, size_t distance) {
    const struct trend *lead = &all->trends.items[cause];
    /* A minor line's curve is easily bent: by a cache on the same stacks, or by a free list. */
    if (trend_late_gain(line) < trend_late_gain(lead) / MINOR_SHARE)
        return part->may_refill || trends_match_late(lead, line);
    if (!trends_match(lead, line))
        return false;
    return part->may_refill || part_in(all, &all->causes.items[cause], 0)->may_refill ||
           distance <= ONE_CALL || !trends_are_independent(lead, line);
}

/* Places the part, and those after it of the same line and kind. */
static void place_line(struct gathering *all, uint32_t first, bool *placed) {
    const struct part *list = all->parts->list.items, *part = &list[first];
    struct cause line = {0};
    struct trend trend = {0};
    for (uint32_t i = first; i < all->parts->list.count; i++) {
        if (list[i].line != part->line || list[i].is_storage)
            continue;
        placed[i] = true;
        array_push(&line.parts, i);
        trend_add(&trend, &list[i].trend);
    }
    struct cause *nearest = NULL;
    size_t least = FAR;
    for (size_t i = 0; i < all->causes.count; i++) {
        size_t distance = distance_to(all, &all->causes.items[i], &part->route);
        if (distance < least &&
            (all->causes.count >= MOST_CAUSES || grows_with(all, i, part, &trend, distance))) {
            nearest = &all->causes.items[i];
            least = distance;
        }
    }
    cause_merge(nearest ? nearest : add_cause(all, &trend), &line);
}

static void place_objects(struct gathering *all) {
    const struct part *list = all->parts->list.items;
    g_autofree bool *placed = memory_new(bool, all->parts->list.count);
    for (uint32_t i = 0; i < all->parts->list.count; i++)
        if (!placed[i] && holds_objects(&list[i]))
            place_line(all, i, placed);
    for (uint32_t i = 0; i < all->parts->list.count; i++)
        if (!placed[i] && list[i].is_arenas)
            place_line(all, i, placed);
}

/* Step 2: each container goes to the nearest cause whose objects it could hold. */

static int64_t objects_in(const struct gathering *all, const struct cause *cause) {
    int64_t blocks = 0;
    for (size_t i = 0; i < cause->parts.count; i++) {
        const struct part *part = part_in(all, cause, i);
        if (!part->is_storage)
            blocks +=
                part->is_arenas ? part->gained.value / ARENA_OBJECT_BYTES : part->gained.count;
    }
    return blocks;
}

/* A container with more nodes than there are objects is inside those objects. */
static bool has_a_node_each(const struct gathering *all, const struct cause *cause,
                            const struct container *container) {
    int64_t nodes = container->storage.count - container->storage.count / NODES_MARGIN_SHARE;
    for (size_t i = 0; i < cause->parts.count; i++) {
        const struct part *part = part_in(all, cause, i);
        int64_t blocks = 0;
        for (size_t j = 0; j < cause->parts.count; j++)
            if (part_in(all, cause, j)->line == part->line)
                blocks += part_in(all, cause, j)->gained.count;
        if (holds_objects(part) && blocks < nodes)
            return false;
    }
    return true;
}

static bool could_hold(const struct gathering *all, size_t index, const struct container *container,
                       size_t distance) {
    const struct cause *cause = &all->causes.items[index];
    const struct parts *parts = all->parts;
    if (!container_keeps_up(container, &all->trends.items[index], &parts->curves, parts->process))
        return false;
    if (container->evidence == KEEPING_NODES)
        return distance <= SIBLINGS && has_a_node_each(all, cause, container);
    int64_t objects = objects_in(all, cause);
    if (container->evidence == KEEPING_CHUNKS)
        return container->storage.count <= objects / LEAST_BLOCKS_PER_CHUNK;
    bool has_room = container->storage.value / MOST_BYTES_PER_ITEM <= objects;
    if (all->catalog->frames.items[array_last(&container->route.frames)].kind == FRAME_PYTHON)
        return has_room || distance == SAME_LINE;
    /* Native storage may hold whole records, and native objects need no container to stay. */
    return distance <= (has_room ? SIBLINGS : SAME_FUNCTION);
}

/* Causes that are as near to one container are one, such as the handlers whose replies it keeps. */
static void place_container(struct gathering *all, uint32_t index) {
    const struct container *container = container_of(all, index);
    size_t distances[MOST_CAUSES], least = FAR, count = all->causes.count;
    for (size_t i = 0; i < count; i++) {
        distances[i] = distance_to(all, &all->causes.items[i], &container->route);
        if (distances[i] == FAR || !could_hold(all, i, container, distances[i]))
            distances[i] = FAR;
        least = MIN(least, distances[i]);
    }
    struct cause *nearest = NULL;
    for (size_t i = 0; least != FAR && i < count; i++) {
        if (distances[i] != least)
            continue;
        if (!nearest)
            nearest = &all->causes.items[i];
        else if (trends_match(&all->trends.items[nearest - all->causes.items],
                              &all->trends.items[i]))
            cause_merge(nearest, &all->causes.items[i]);
    }
    if (nearest)
        array_push(&nearest->containers, index);
}

/* Step 3: a cause with two containers is two, if each has objects that are nearer to it. */

struct seen_from {
    const struct gathering *all;
    const struct cause *cause;
};

/* A library's constructor often lists its objects by weak references, which look like any others.
 */
static bool is_registry(const struct seen_from *from, const struct container *container) {
    for (size_t i = 0; container->rank == CONTAINER_LIBRARY && i < from->cause->parts.count; i++) {
        const struct part *part = part_in(from->all, from->cause, i);
        if (part->line == container->line && holds_objects(part))
            return true;
    }
    return false;
}

static int likeliest_container(const void *left, const void *right, void *context) {
    const struct seen_from *from = context;
    const struct container *a = container_of(from->all, *(const uint32_t *)left);
    const struct container *b = container_of(from->all, *(const uint32_t *)right);
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    if (is_registry(from, a) != is_registry(from, b))
        return is_registry(from, a) ? 1 : -1;
    const struct route *made = &part_in(from->all, from->cause, 0)->route;
    size_t to_a = routes_distance(from->all->catalog, made, &a->route);
    size_t to_b = routes_distance(from->all->catalog, made, &b->route);
    return to_a != to_b ? ORDER(to_a, to_b) : ORDER(b->storage.value, a->storage.value);
}

static int likeliest_part(const void *left, const void *right, void *list) {
    const struct part *a = (const struct part *)list + *(const uint32_t *)left;
    const struct part *b = (const struct part *)list + *(const uint32_t *)right;
    if (a->is_arenas != b->is_arenas)
        return ORDER(a->is_arenas, b->is_arenas);
    int order = ORDER(gain_weight(b->gained, b->may_refill), gain_weight(a->gained, a->may_refill));
    return order ? order : ORDER(a, b);
}

/* Keeps only the containers of the surest rank that it has. */
static void put_in_order(struct gathering *all, struct cause *cause) {
    if (!cause->parts.count)
        return;
    array_sort(&cause->parts, likeliest_part, all->parts->list.items);
    struct seen_from from = {all, cause};
    array_sort(&cause->containers, likeliest_container, &from);
    while (cause->containers.count && container_of(all, array_last(&cause->containers))->rank !=
                                          container_of(all, cause->containers.items[0])->rank)
        cause->containers.count--;
}

/* Moves out the parts that are nearer to that container than to those before it, if they show that
 * it has objects of its own. */
static bool split_off(struct gathering *all, size_t index, size_t which) {
    struct cause *cause = &all->causes.items[index], own = {0};
    const struct route *route = &container_of(all, cause->containers.items[which])->route;
    id_array others = {0};
    bool has_objects = false, is_apart = true;
    for (size_t i = 0; i < cause->parts.count; i++) {
        const struct part *part = part_in(all, cause, i);
        size_t distance = routes_distance(all->catalog, &part->route, route);
        bool nearer = true;
        for (size_t j = 0; j < which; j++) {
            const struct route *other = &container_of(all, cause->containers.items[j])->route;
            nearer = nearer && distance < routes_distance(all->catalog, &part->route, other);
            is_apart = is_apart && routes_distance(all->catalog, route, other) > SAME_FUNCTION;
        }
        array_push(nearer ? &own.parts : &others, cause->parts.items[i]);
        has_objects |= nearer && (!part->may_refill || distance <= ONE_CALL);
    }
    bool splits = has_objects && is_apart && others.count;
    if (splits) {
        array_push(&own.containers, cause->containers.items[which]);
        array_free(&cause->parts);
        cause->parts = others;
        memmove(&cause->containers.items[which], &cause->containers.items[which + 1],
                (--cause->containers.count - which) * sizeof *cause->containers.items);
        cause_merge(add_cause(all, &part_in(all, &own, 0)->trend), &own);
    } else {
        array_free(&others);
        array_free(&own.parts);
    }
    return splits;
}

static void split_causes(struct gathering *all) {
    for (size_t i = 0, count = all->causes.count; i < count; i++) {
        put_in_order(all, &all->causes.items[i]);
        for (size_t which = 1; which < MIN(all->causes.items[i].containers.count, MOST_CAUSES);)
            which += !split_off(all, i, which);
    }
}

/* Step 4: a container's own blocks go with it. One that holds no cause's objects is a buffer, and a
 * cause by itself. */

static void place_storage(struct gathering *all, uint32_t index, const uint32_t *cause_by_line) {
    const struct part *part = &all->parts->list.items[index];
    if (cause_by_line[part->line]) {
        array_push(&all->causes.items[cause_by_line[part->line] - 1].parts, index);
        return;
    }
    struct cause *cause = add_cause(all, &part->trend);
    array_push(&cause->parts, index);
    for (uint32_t i = 0; i < all->parts->containers.count; i++)
        if (container_of(all, i)->line == part->line &&
            container_of(all, i)->evidence == KEEPING_RESIZES)
            array_push(&cause->containers, i);
}

/* By line, plus 1: the cause that has a container there, or else objects. */
static void note_lines(const struct gathering *all, size_t index, uint32_t *cause_by_line) {
    const struct cause *cause = &all->causes.items[index];
    for (size_t i = 0; i < cause->parts.count; i++)
        if (!cause_by_line[part_in(all, cause, i)->line])
            cause_by_line[part_in(all, cause, i)->line] = (uint32_t)index + 1;
    for (size_t i = 0; i < cause->containers.count; i++)
        cause_by_line[container_of(all, cause->containers.items[i])->line] = (uint32_t)index + 1;
}

/* Step 5: small change that nothing is seen to keep goes with the largest cause. */
static void absorb_refills(struct gathering *all) {
    struct cause *largest = all->causes.items, *end = largest + all->causes.count;
    for (struct cause *cause = largest; cause < end; cause++)
        largest = gain_of(all, cause) > gain_of(all, largest) ? cause : largest;
    for (struct cause *cause = all->causes.items; cause < end; cause++)
        if (cause->parts.count && !cause->containers.count && part_in(all, cause, 0)->may_refill &&
            gain_of(all, cause) < gain_of(all, largest) / MINOR_SHARE)
            cause_merge(largest, cause);
}

cause_array causes_find(const struct censuses *censuses) {
    const struct parts *parts = censuses->parts;
    struct gathering all = {.parts = parts,
                            .catalog = &parts->leak_lines->owners.classifier->profile->catalog};
    if (!parts->list.count)
        return all.causes;
    place_objects(&all);
    for (uint32_t i = 0; i < parts->containers.count; i++)
        place_container(&all, i);
    g_autofree uint32_t *cause_by_line = memory_new(uint32_t, parts->leak_lines->ranked.count);
    for (size_t i = 0; i < all.causes.count; i++)
        note_lines(&all, i, cause_by_line);
    size_t unsplit = all.causes.count;
    split_causes(&all);
    for (uint32_t i = 0; i < parts->list.count; i++) {
        for (; unsplit < all.causes.count; unsplit++)
            note_lines(&all, unsplit, cause_by_line);
        if (parts->list.items[i].is_storage)
            place_storage(&all, i, cause_by_line);
    }
    absorb_refills(&all);
    regroup(&all.causes, censuses);
    size_t kept = 0;
    for (size_t i = 0; i < all.causes.count; i++) {
        put_in_order(&all, &all.causes.items[i]);
        if (all.causes.items[i].parts.count)
            all.causes.items[kept++] = all.causes.items[i];
    }
    all.causes.count = kept;
    array_free(&all.trends);
    return all.causes;
}

void causes_free(cause_array *causes) {
    for (size_t i = 0; i < causes->count; i++) {
        array_free(&causes->items[i].parts);
        array_free(&causes->items[i].containers);
    }
    array_free(causes);
}
