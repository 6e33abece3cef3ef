#include "analysis/findings/regroup.h"

#include "analysis/findings/keepers.h"

enum {
    /* Of a cause's growth: a library's holder with less may only keep track of the rest. Its gain
     * is no measure, since that has the caches which the library filled early on. */
    REGISTRY_SHARE = 10,
    /* Of a part's bytes: so much may be of other types, and it still may only refill a list. */
    OTHER_TYPES_SHARE = 4,
};

static const char *const free_listed_types[] = {"",      "dict",       "float", "list",
                                                "tuple", TYPE_STORAGE, NULL};

struct regrouping {
    const struct censuses *censuses;
    const struct part *parts;
    struct hold *holds; /* by part */
    cause_array *causes;
};

/* Parts with different owners have different holders. Native steps have no names, so there only the
 * root tells. STACK_EMPTY if the part has no one holder. */
static uint32_t owner_of(const struct regrouping *all, uint32_t part) {
    const struct hold *hold = &all->holds[part];
    if (!hold->is_whole)
        return STACK_EMPTY;
    return hold->is_python ? hold->container : hold->root;
}

/* The cause's largest part that has an owner; or NO_GROUP. */
static uint32_t lead_of(const struct regrouping *all, const struct cause *cause) {
    uint32_t lead = NO_GROUP;
    for (size_t i = 0; i < cause->parts.count; i++) {
        uint32_t part = cause->parts.items[i];
        if (owner_of(all, part) &&
            (lead == NO_GROUP || part_leads(&all->parts[part], &all->parts[lead])))
            lead = part;
    }
    return lead;
}

static bool holds_weakly(const struct regrouping *all, const struct hold *hold) {
    const char *type = censuses_type_at(all->censuses, hold->census, hold->items);
    return strstr(type, "weakref") || g_str_has_suffix(type, "KeyedRef") ||
           g_str_has_suffix(type, "ReferenceType") || g_str_has_suffix(type, "WeakMethod");
}

static bool is_users_own(const struct regrouping *all, const struct hold *hold) {
    if (!hold->is_python)
        return true;
    place_array keepers = keepers_find(all->censuses, hold, &(id_array){0});
    bool is_own = keepers.count && site_rank(all->censuses->parts->leak_lines,
                                             keepers.items[0].site) == CONTAINER_OWN;
    array_free(&keepers);
    return is_own;
}

/* A second container of the same objects is no leak of its own, and nor is a registry of them. */
static bool stands_alone(const struct regrouping *all, const struct cause *cause, uint32_t part) {
    const struct hold *hold = &all->holds[part];
    if (all->parts[part].is_storage || (hold->items && holds_weakly(all, hold)))
        return false;
    int64_t own = 0, whole = 0;
    for (size_t i = 0; i < cause->parts.count; i++) {
        int64_t growth = all->parts[cause->parts.items[i]].judgement.growth_bytes;
        whole += growth;
        own += owner_of(all, cause->parts.items[i]) == owner_of(all, part) ? growth : 0;
    }
    return own >= whole / REGISTRY_SHARE || is_users_own(all, hold);
}

static bool share_a_holder(const struct regrouping *all, uint32_t a, uint32_t b) {
    const struct hold *hold = &all->holds[a];
    return b != NO_GROUP && (hold->is_named || hold->is_python) && !hold_is_rootless(hold) &&
           hold->container == all->holds[b].container;
}

static bool belongs_elsewhere(const struct regrouping *all, const struct cause *cause,
                              uint32_t part) {
    for (size_t i = 0; i < all->causes->count; i++)
        if (&all->causes->items[i] != cause &&
            share_a_holder(all, part, lead_of(all, &all->causes->items[i])))
            return true;
    return false;
}

/* Both keep the containers, among which the census chooses later. */
static void split_off(struct regrouping *all, size_t index, uint32_t owner) {
    struct cause *cause = &all->causes->items[index], own = {0};
    size_t kept = 0;
    for (size_t i = 0; i < cause->parts.count; i++) {
        uint32_t part = cause->parts.items[i];
        if (owner_of(all, part) == owner)
            array_push(&own.parts, part);
        else
            cause->parts.items[kept++] = part;
    }
    cause->parts.count = kept;
    for (size_t i = 0; i < cause->containers.count; i++)
        array_push(&own.containers, cause->containers.items[i]);
    array_push(all->causes, own);
}

typedef bool split_test(const struct regrouping *all, const struct cause *cause, uint32_t part);

static void split_where(struct regrouping *all, split_test *applies) {
    for (size_t index = 0, count = all->causes->count; index < count; index++) {
        uint32_t lead = lead_of(all, &all->causes->items[index]);
        for (size_t i = 0; lead != NO_GROUP && i < all->causes->items[index].parts.count;) {
            const struct cause *cause = &all->causes->items[index];
            uint32_t part = cause->parts.items[i++], owner = owner_of(all, part);
            if (owner && owner != owner_of(all, lead) && applies(all, cause, part)) {
                split_off(all, index, owner);
                i = 0;
            }
        }
    }
}

/* A native path may stand for several fields of a struct, each with a container of its own. */
static bool are_two_fields(const struct regrouping *all, const struct cause *a,
                           const struct cause *b, uint32_t lead) {
    return !all->holds[lead].is_python && a->containers.count && b->containers.count &&
           a->containers.items[0] != b->containers.items[0];
}

static void join_causes(struct regrouping *all) {
    struct cause *causes = all->causes->items;
    g_autofree uint32_t *lead = memory_new(uint32_t, all->causes->count);
    for (size_t i = 0; i < all->causes->count; i++) {
        lead[i] = lead_of(all, &causes[i]);
        for (size_t j = 0; j < i && lead[i] != NO_GROUP; j++) {
            if (share_a_holder(all, lead[i], lead[j]) &&
                !are_two_fields(all, &causes[i], &causes[j], lead[i])) {
                cause_merge(&causes[j], &causes[i]);
                lead[i] = NO_GROUP;
            }
        }
    }
}

/* Python's free lists are bounded, so they are no leak beside another. */
static void absorb_free_lists(struct regrouping *all) {
    struct cause *causes = all->causes->items, *largest = NULL;
    g_autofree bool *is_reused = memory_new(bool, all->causes->count);
    int64_t most = 0;
    for (size_t i = 0; i < all->causes->count; i++) {
        int64_t growth = 0;
        for (size_t j = 0; j < causes[i].parts.count; j++)
            growth += all->parts[causes[i].parts.items[j]].judgement.growth_bytes;
        is_reused[i] =
            causes[i].parts.count && hold_find(all->censuses, &causes[i].parts).is_reused;
        if (!is_reused[i] && growth > most) {
            most = growth;
            largest = &causes[i];
        }
    }
    for (size_t i = 0; largest && i < all->causes->count; i++)
        if (is_reused[i])
            cause_merge(largest, &causes[i]);
}

void regroup(cause_array *causes, const struct censuses *censuses) {
    if (!censuses->list.count)
        return;
    g_autofree struct hold *holds = memory_new(struct hold, censuses->parts->list.count);
    for (uint32_t part = 0; part < censuses->parts->list.count; part++)
        holds[part] = hold_find(censuses, &(id_array){&part, .count = 1});
    struct regrouping all = {censuses, censuses->parts->list.items, holds, causes};
    split_where(&all, stands_alone);
    split_where(&all, belongs_elsewhere);
    join_causes(&all);
    absorb_free_lists(&all);
}

void regroup_clear_suspects(struct parts *parts, const struct censuses *censuses) {
    for (size_t part = 0; censuses->list.count && part < parts->list.count; part++) {
        const part_rows *rows = &censuses->by_part[part];
        int64_t bytes = 0, other_bytes = 0;
        for (size_t i = 0; i < rows->count; i++) {
            const struct census_row *row = rows->items[i].row;
            bytes += row->amount.value;
            if (!g_strv_contains(free_listed_types, names_text(&censuses->types, row->type)))
                other_bytes += row->amount.value;
        }
        parts->list.items[part].may_refill &= other_bytes <= bytes / OTHER_TYPES_SHARE;
    }
}
