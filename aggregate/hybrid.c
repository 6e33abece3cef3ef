#include "aggregate/hybrid.h"

#include "base/quantity.h"

/* One loop can show as up to three frames, in this order. */
enum loop_part { PART_NONE, PART_WRAPPER, PART_LOOP, PART_HANDLER };

struct native_level {
    uint32_t loops;   /* up to and including this frame */
    uint8_t part;     /* this frame's */
    uint8_t depth;    /* modulo 256 */
    bool opens;       /* it begins a loop */
    bool awaits_loop; /* the last loop has shown only its wrapper so far */
};

struct python_level {
    uint32_t groups;       /* an entry frame and the continued ones after it make a group */
    uint32_t before_group; /* the stack without its last group */
    bool headless;         /* its first frame continues one that was left out */
};

/* Merging these two prefixes gives the same stack whichever site they are of. */
struct pairing {
    uint32_t native, python;
    uint32_t first_loop; /* the loop of the first group, before which all is cut; 0: no cut */
};

struct merger {
    struct catalog *catalog;
    const stack_table *native;
    struct native_level *native_levels;
    struct python_level *python_levels;
    stack_table merged;
    TABLE(struct pairing) pairings;
    id_array results;
    uint32_t *plain_frames; /* by Python frame, once known: the same without FRAME_CONTINUED */
    ARRAY(struct pairing) pending;
    id_array path;
};

static enum loop_part part_of(const char *function) {
    if (g_str_has_prefix(function, "_TAIL_CALL_"))
        return PART_HANDLER;
    if (strstr(function, "_PyEval_EvalFrameDefault"))
        return PART_LOOP;
    return g_str_equal(function, "_PyEval_EvalFrame") ? PART_WRAPPER : PART_NONE;
}

static struct native_level *find_loops(const struct catalog *catalog, const stack_table *native) {
    g_autofree uint8_t *parts = memory_new(uint8_t, catalog->frames.count);
    for (uint32_t i = 1; i < catalog->frames.count; i++)
        if (catalog->frames.items[i].kind == FRAME_NATIVE)
            parts[i] = part_of(catalog_function(catalog, i));
    struct native_level *levels = memory_new(struct native_level, native->count);
    for (size_t i = 1; i < native->count; i++) {
        struct stack stack = native->items[i];
        struct native_level caller = levels[stack.parent], *level = &levels[i];
        uint8_t part = parts[stack.frame];
        bool inlined = catalog->frames.items[stack.frame].flags & FRAME_INLINED;
        bool joins = (part > PART_WRAPPER && caller.awaits_loop) ||
                     (part == PART_HANDLER &&
                      (caller.part == PART_LOOP || (caller.part == PART_HANDLER && inlined)));
        level->part = part;
        level->depth = (uint8_t)(caller.depth + 1);
        level->opens = part && !joins;
        level->loops = caller.loops + level->opens;
        level->awaits_loop = part ? part == PART_WRAPPER : caller.awaits_loop;
    }
    return levels;
}

static struct python_level *find_groups(const struct catalog *catalog) {
    struct python_level *levels = memory_new(struct python_level, catalog->stacks.count);
    for (size_t i = 1; i < catalog->stacks.count; i++) {
        struct stack stack = catalog->stacks.items[i];
        /* Cython's frames, which old captures have, run in no loop of their own. */
        bool continued = catalog->frames.items[stack.frame].flags & FRAME_CONTINUED ||
                         g_str_has_suffix(catalog_file(catalog, stack.frame), ".pyx");
        levels[i] = levels[stack.parent];
        if (stack.parent == STACK_EMPTY)
            levels[i].headless = continued;
        if (!continued || stack.parent == STACK_EMPTY) {
            levels[i].groups++;
            levels[i].before_group = stack.parent;
        }
    }
    return levels;
}

/* Pushes the frames that `python` has beyond its prefix `from`. */
static uint32_t push_python(struct merger *merger, uint32_t stack, uint32_t from, uint32_t python) {
    struct catalog *catalog = merger->catalog;
    merger->path.count = 0;
    for (; python != from; python = catalog->stacks.items[python].parent)
        array_push(&merger->path, catalog->stacks.items[python].frame);
    while (merger->path.count) {
        uint32_t id = merger->path.items[--merger->path.count];
        if (!merger->plain_frames[id]) {
            struct frame frame = catalog->frames.items[id];
            frame.flags &= (uint16_t)~FRAME_CONTINUED;
            merger->plain_frames[id] = catalog_frame(catalog, frame);
        }
        stack = stacks_push(&merger->merged, stack, merger->plain_frames[id]);
    }
    return stack;
}

/* Whether the innermost native frame belongs to the loop that runs the innermost group. */
static bool runs_last_group(const struct merger *merger, struct pairing at) {
    const struct native_level *level = &merger->native_levels[at.native];
    uint32_t groups = merger->python_levels[at.python].groups;
    return level->part && groups && level->loops == MAX(at.first_loop, 1) + groups - 1;
}

static bool is_cut(const struct merger *merger, struct pairing at) {
    return at.native == STACK_EMPTY || merger->native_levels[at.native].loops < at.first_loop;
}

static uint32_t extend(struct merger *merger, uint32_t stack, struct pairing at) {
    const struct native_level *level = &merger->native_levels[at.native];
    uint32_t frame = merger->native->items[at.native].frame;
    if (!runs_last_group(merger, at))
        return stacks_push(&merger->merged, stack, frame);
    if (!level->opens)
        return stack;
    if (level->part == PART_WRAPPER && level->loops != at.first_loop)
        stack = stacks_push(&merger->merged, stack, frame);
    return push_python(merger, stack, merger->python_levels[at.python].before_group, at.python);
}

/* Pushing a few frames again costs less than remembering where each one led. */
static bool is_remembered(const struct merger *merger, struct pairing at) {
    enum { LONGEST_GAP = 32 };
    const struct native_level *level = &merger->native_levels[at.native];
    return level->opens || level->depth % LONGEST_GAP == 0;
}

static uint32_t merge(struct merger *merger, struct pairing at) {
    uint32_t known = TABLE_ABSENT;
    merger->pending.count = 0;
    while (!is_cut(merger, at)) {
        if (is_remembered(merger, at) &&
            (known = table_find(&merger->pairings, &at)) != TABLE_ABSENT)
            break;
        array_push(&merger->pending, at);
        if (runs_last_group(merger, at) && merger->native_levels[at.native].opens)
            at.python = merger->python_levels[at.python].before_group;
        at.native = merger->native->items[at.native].parent;
    }
    uint32_t stack = known == TABLE_ABSENT ? STACK_EMPTY : merger->results.items[known];
    while (merger->pending.count) {
        at = merger->pending.items[--merger->pending.count];
        stack = extend(merger, stack, at);
        if (is_remembered(merger, at)) {
            array_push(&merger->pairings, at);
            array_push(&merger->results, stack);
        }
    }
    return stack;
}

static uint32_t first_loop_of(const struct merger *merger, const struct capture *capture,
                              struct capture_site site, uint32_t loops) {
    struct python_level python = merger->python_levels[site.stack];
    if (capture->native.pairs_from_inside)
        return python.groups && loops >= python.groups ? loops - python.groups + 1 : 0;
    uint32_t outer_loops = capture->native.stacks.items[site.native].outer_loops;
    return outer_loops ? outer_loops + !python.headless : 0;
}

void hybrid_merge(struct capture *capture, const struct symbolized *native) {
    struct merger merger = {.catalog = &capture->catalog,
                            .native = &native->stacks,
                            .native_levels = find_loops(&capture->catalog, &native->stacks),
                            .python_levels = find_groups(&capture->catalog)};
    stacks_init(&merger.merged);
    merger.plain_frames = memory_new(uint32_t, capture->catalog.frames.count);
    table_expect(&merger.pairings, capture->sites.count);
    int64_t unmatched = 0;
    for (size_t i = 0; i < capture->sites.count; i++) {
        struct capture_site *site = &capture->sites.items[i];
        struct pairing at = {.native = native->by_native[site->native], .python = site->stack};
        uint32_t loops = merger.native_levels[at.native].loops;
        uint32_t groups = merger.python_levels[at.python].groups;
        at.first_loop = first_loop_of(&merger, capture, *site, loops);
        if (groups == 0 || loops >= MAX(at.first_loop, 1) + groups - 1) {
            site->stack = merge(&merger, at);
        } else {
            unmatched += site->native != 0;
            site->stack = push_python(&merger, STACK_EMPTY, STACK_EMPTY, at.python);
        }
    }
    /* A few are normal: an unwinder stops at code that has no unwind tables. */
    if (unmatched)
        facts_add(&capture->facts,
                  unmatched * 20 > (int64_t)capture->sites.count ? FACT_WARNING : "note",
                  "the interpreter's own frames were not found for %s of %s, which show their "
                  "Python frames only",
                  quantity_count(unmatched).text,
                  quantity_counted((int64_t)capture->sites.count, "site").text);
    stacks_free(&capture->catalog.stacks);
    capture->catalog.stacks = merger.merged;
    table_index_free(&capture->sites.index);
    table_free(&merger.pairings);
    array_free(&merger.results);
    array_free(&merger.pending);
    array_free(&merger.path);
    g_free(merger.plain_frames);
    g_free(merger.native_levels);
    g_free(merger.python_levels);
}
