#include "analysis/views/renames.h"

/* Each round follows one more level of calls. Real code nests fewer of its own functions. */
enum { MOST_ROUNDS = 32 };

enum clue { SAME_NAME, SAME_FILE };

struct call {
    uint32_t caller, function; /* the caller is the nearest of the user's own, or FRAME_NONE */
};

/* What one run has and the other lacks. */
struct strays {
    code_array functions; /* by frame; `frame` is FRAME_NONE for any other */
    TABLE(struct call) calls;
};

struct follower {
    struct matching *matching;
    struct strays strays[SIDES];
    GHashTable *moved_files; /* from a path in the baseline to one in the later run */
};

/* Candidates with the same text and caller may be paired. */
struct candidate {
    const char *text;
    uint32_t caller, function;
    enum side side;
};

typedef ARRAY(struct candidate) candidate_array;

/* Marks a run's own functions that have source lines, unless `shared` says that both runs have
 * them. Returns whether there are any. */
static bool find_strays(struct follower *follower, enum side side, const bool *shared) {
    const struct matched_run *run = &follower->matching->runs[side];
    const struct catalog *catalog = &run->classifier->profile->catalog;
    code_array *functions = &follower->strays[side].functions;
    bool any = false;
    array_resize(functions, catalog->frames.count);
    for (uint32_t frame = 1; frame < run->functions.count; frame++) {
        uint32_t function = run->functions.items[frame];
        int32_t line = catalog->frames.items[frame].line;
        if (!function || shared[function] || line <= 0 ||
            classify(run->classifier, frame).origin != ORIGIN_MINE)
            continue;
        struct code *code = &functions->items[function];
        code->line = code->frame ? MIN(code->line, line) : line;
        code->frame = function;
        any = true;
    }
    return any;
}

static bool both_have_strays(struct follower *follower) {
    const struct matching *matching = follower->matching;
    g_autofree bool *is_after =
        memory_new(bool, matching->runs[AFTER].classifier->profile->catalog.frames.count);
    g_autofree bool *shared_after =
        memory_new(bool, matching->runs[AFTER].classifier->profile->catalog.frames.count);
    g_autofree bool *shared_before = memory_new(bool, matching->by_function.count);
    for (size_t frame = 1; frame < matching->runs[AFTER].functions.count; frame++)
        is_after[matching->runs[AFTER].functions.items[frame]] = true;
    for (size_t function = 1; function < matching->by_function.count; function++) {
        uint32_t found = matching->by_function.items[function];
        shared_before[function] = shared_after[found] = found && is_after[found];
    }
    return find_strays(follower, BEFORE, shared_before) &&
           find_strays(follower, AFTER, shared_after);
}

static void describe_strays(struct follower *follower, enum side side) {
    const struct matched_run *run = &follower->matching->runs[side];
    struct strays *strays = &follower->strays[side];
    const code_array *lines = matching_codes(follower->matching, side);
    for (size_t frame = 1; frame < lines->count; frame++) {
        if (!lines->items[frame].frame)
            continue;
        struct code *code = &strays->functions.items[matching_function(run->classifier, frame)];
        code->callees |= lines->items[frame].callees;
        amount_add(&code->allocated, lines->items[frame].allocated);
    }
    const stack_table *stacks = &run->classifier->profile->catalog.stacks;
    g_autofree uint32_t *innermost = memory_new(uint32_t, stacks->count);
    for (size_t i = 1; i < stacks->count; i++) {
        struct stack stack = stacks->items[i];
        struct call call = {innermost[stack.parent], run->functions.items[stack.frame]};
        bool is_own = classify(run->classifier, stack.frame).origin == ORIGIN_MINE;
        innermost[i] = is_own ? call.function : call.caller;
        if (strays->functions.items[call.function].frame)
            (void)table_intern(&strays->calls, &call);
    }
}

/* NULL if the clue says nothing. Every file has a <module>, and a name in brackets is no choice of
 * the programmer's. */
static const char *text_of(const struct follower *follower, enum side side, enum clue clue,
                           struct call call) {
    const struct matching *matching = follower->matching;
    const char *name =
        catalog_function(&matching->runs[side].classifier->profile->catalog, call.function);
    if (clue == SAME_NAME)
        return call.caller && g_str_equal(name, "<module>") ? NULL : name;
    if (name[0] == '<')
        return NULL;
    const char *path = matching_path(matching, side, call.function);
    const char *moved = side == BEFORE ? g_hash_table_lookup(follower->moved_files, path) : NULL;
    return moved ? moved : path;
}

static void add_candidates(const struct follower *follower, enum side side, enum clue clue,
                           candidate_array *candidates) {
    const struct strays *strays = &follower->strays[side];
    for (size_t i = 0; i < strays->calls.count; i++) {
        struct call call = strays->calls.items[i];
        uint32_t caller =
            side == BEFORE ? follower->matching->by_function.items[call.caller] : call.caller;
        const char *text = text_of(follower, side, clue, call);
        if (text && (caller || !call.caller) && !strays->functions.items[call.function].partner)
            array_push(candidates, (struct candidate){text, caller, call.function, side});
    }
}

static int compare_candidates(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct candidate *a = left, *b = right;
    return a->caller != b->caller ? ORDER(a->caller, b->caller) : strcmp(a->text, b->text);
}

static void join(struct follower *follower, uint32_t before, uint32_t after, enum clue clue) {
    struct matching *matching = follower->matching;
    follower->strays[BEFORE].functions.items[before].partner = after;
    follower->strays[AFTER].functions.items[after].partner = before;
    matching->by_function.items[before] = after;
    if (clue == SAME_NAME)
        g_hash_table_insert(follower->moved_files, (void *)matching_path(matching, BEFORE, before),
                            (void *)matching_path(matching, AFTER, after));
}

static bool pair_group(struct follower *follower, const struct candidate *group, size_t count,
                       enum clue clue) {
    code_array codes[SIDES] = {0};
    for (size_t i = 0; i < count; i++)
        array_push(&codes[group[i].side],
                   follower->strays[group[i].side].functions.items[group[i].function]);
    likeness_pair(&codes[BEFORE], &codes[AFTER], clue == SAME_FILE);
    bool joined = false;
    for (size_t i = 0; i < codes[BEFORE].count; i++) {
        const struct code *code = &codes[BEFORE].items[i];
        if (code->partner && !follower->strays[BEFORE].functions.items[code->frame].partner) {
            join(follower, code->frame, code->partner, clue);
            joined = true;
        }
    }
    array_free(&codes[BEFORE]);
    array_free(&codes[AFTER]);
    return joined;
}

static bool follow_clue(struct follower *follower, enum clue clue) {
    candidate_array candidates = {0};
    add_candidates(follower, BEFORE, clue, &candidates);
    add_candidates(follower, AFTER, clue, &candidates);
    array_sort(&candidates, compare_candidates, NULL);
    bool joined = false;
    for (size_t first = 0, end = 0; first < candidates.count; first = end) {
        while (end < candidates.count &&
               !compare_candidates(&candidates.items[first], &candidates.items[end], NULL))
            end++;
        joined = pair_group(follower, &candidates.items[first], end - first, clue) || joined;
    }
    array_free(&candidates);
    return joined;
}

void renames_follow(struct matching *matching) {
    struct follower follower = {.matching = matching,
                                .moved_files = g_hash_table_new(names_hash, g_str_equal)};
    if (both_have_strays(&follower)) {
        describe_strays(&follower, BEFORE);
        describe_strays(&follower, AFTER);
        for (int round = 0; round < MOST_ROUNDS; round++)
            if (!follow_clue(&follower, SAME_NAME) && !follow_clue(&follower, SAME_FILE))
                break;
    }
    const code_array *strays = &follower.strays[BEFORE].functions;
    for (uint32_t frame = 1; frame < strays->count; frame++)
        if (strays->items[frame].partner)
            array_push(&matching->renames, (struct rename){strays->items[frame].partner,
                                                           matching_adopt(matching, frame)});
    for (int side = BEFORE; side < SIDES; side++) {
        array_free(&follower.strays[side].functions);
        table_free(&follower.strays[side].calls);
    }
    g_hash_table_destroy(follower.moved_files);
}
