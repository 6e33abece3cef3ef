#include "analysis/leaks/wrappers.h"

#include "analysis/select/amounts.h"

enum {
    /* Calling lines. With two, a constructor that takes a length looks just like a wrapper. */
    LEAST_CALLERS = 3,
    /* For a line that only calls realloc(), as no constructor does. */
    LEAST_RESIZING_CALLERS = 2,
    /* So many calling lines make a line general-purpose, whatever else speaks against it. */
    MANY_CALLERS = 6,
    /* A function with more allocating calls does work of its own. Three allow for a first
     * allocation, a resize and a retry. */
    MOST_CALLS = 3,
    /* Wrappers around wrappers. It bounds the work on a made-up capture. */
    MOST_LEVELS = 8,

    /* Callers' sizes that are this many times apart are not one kind of record. */
    WIDE_SPREAD = 4,
    /* Callers fare alike if the shares of their blocks that they hold are within this factor, */
    FATE_SPREAD = 4,
    /* and each holds so many: fewer may be work in flight. */
    LEAST_HELD_BLOCKS = 8,

    /* A container's storage: the old block and the new one, */
    STORAGE_BLOCKS = 2,
    /* resized between so many times (growth by an eighth passes a terabyte within the most), */
    LEAST_RESIZES = 8,
    MOST_RESIZES = 256,
    /* whose sizes add up to at most so many times the last. Growth by an eighth gives nine. */
    RESIZED_BYTES_FACTOR = 10,

    /* An arena takes memory a page or more at a time. A chunk is charged to whoever needed it, */
    LEAST_CHUNK_BYTES = 4096,
    /* which is a fair sample of the callers only if so many are held. */
    LEAST_CHUNKS = 64,
};

/* Mean sizes this far apart were chosen by the callers. Those of one kind of data are closer. */
#define SIZE_SPREAD 1.25

/* Doubles, since recursion counts a block more than once. Held: at the peak or at the end. */
struct usage {
    double bytes, blocks, held_bytes, held_blocks, reallocs;
};

struct span {
    double least, most;
    bool has_any;
};

struct call {
    uint32_t line, callee; /* the callee is a function, or NO_CALLEE if the line allocates */
};
#define NO_CALLEE UINT32_MAX

struct function {
    struct call calls[MOST_CALLS];
    uint32_t call_count; /* MOST_CALLS + 1 stands for any more */
    bool is_constructor; /* one of its lines has the same size for all of several callers */
};

struct line {
    struct usage usage;
    struct span by_stack, by_caller; /* of mean sizes */
    struct span held_share;          /* by caller */
    uint32_t callers, holding_callers, function;
    int level; /* 1 for a wrapper by its own callers, 2 for one inside that; 0 for none */
    bool is_python, is_indirect;
};

struct edge {
    uint32_t line, caller;
};

struct place {
    uint32_t line, function;
    bool known;
};

struct search {
    const struct profile *profile;
    struct owner_chains chains;
    struct place *by_frame;
    struct usage *by_stack;
    TABLE(struct frame) line_ids, function_ids;
    struct line *lines; /* by those ids, of which there are no more than frames */
    struct function *functions;
    TABLE(struct edge) edges;
    ARRAY(struct usage) edge_usage;
};

static void usage_add(struct usage *sum, struct usage more) {
    *sum = (struct usage){sum->bytes + more.bytes, sum->blocks + more.blocks,
                          sum->held_bytes + more.held_bytes, sum->held_blocks + more.held_blocks,
                          sum->reallocs + more.reallocs};
}

static void span_add(struct span *span, double value) {
    *span = span->has_any ? (struct span){MIN(span->least, value), MAX(span->most, value), true}
                          : (struct span){value, value, true};
}

static bool is_spread(struct span span, double factor) {
    return span.most > 0 && span.most >= factor * span.least;
}

/* A hash of a function's bare name: without its scope, arguments, or a suffix such as ".part.0". */
static uint32_t bare_name(const char *name) {
    uint32_t hash = 0;
    for (; *name && !strchr("<(.[", *name); name++)
        hash = *name == ':' || *name == ' ' ? 0 : hash * 31 + (uint8_t)*name;
    return hash;
}

/* A line is one in all copies of its code: inlined or not, and in each instance of a template. The
 * functions that a macro defines on one line are not copies. */
static struct place place_of(struct search *search, uint32_t stack) {
    const struct catalog *catalog = &search->profile->catalog;
    uint32_t id = catalog->stacks.items[stack].frame;
    if (search->by_frame[id].known)
        return search->by_frame[id];
    struct frame line = catalog->frames.items[id];
    struct frame function = {.function = line.function, .file = line.file, .module = line.module};
    line.flags = 0;
    if (line.kind != FRAME_PYTHON && line.file && line.line)
        line.function = bare_name(catalog_function(catalog, id));
    struct place place = {table_intern(&search->line_ids, &line),
                          table_intern(&search->function_ids, &function), true};
    search->lines[place.line].function = place.function;
    search->lines[place.line].is_python = line.kind == FRAME_PYTHON;
    return search->by_frame[id] = place;
}

static void note_call(struct search *search, uint32_t stack, uint32_t callee) {
    struct place place = place_of(search, stack);
    struct function *function = &search->functions[place.function];
    search->lines[place.line].is_indirect |= callee != NO_CALLEE;
    if (function->call_count > MOST_CALLS)
        return;
    for (uint32_t i = 0; i < function->call_count; i++)
        if (function->calls[i].line == place.line && function->calls[i].callee == callee)
            return;
    if (function->call_count < MOST_CALLS)
        function->calls[function->call_count] = (struct call){place.line, callee};
    function->call_count++;
}

static struct amount *whole_run(const struct profile *profile, const char *metric) {
    struct selection selection = {
        .profile = profile, .metric = profile_metric(profile, metric), .range = ticks_all(profile)};
    return selection.metric ? selection_amounts(&selection)
                            : memory_new(struct amount, profile->sites.count);
}

/* Whether interpreted library code lies between a stack's end and its prefix `owner`. */
static bool calls_python(const struct catalog *catalog, uint32_t stack, uint32_t owner) {
    const struct stack *stacks = catalog->stacks.items;
    while (stack != owner && catalog->frames.items[stacks[stack].frame].kind != FRAME_PYTHON)
        stack = stacks[stack].parent;
    return stack != owner;
}

static void read_sites(struct search *search) {
    const struct profile *profile = search->profile;
    g_autofree struct amount *allocated = whole_run(profile, METRIC_ALLOCATED);
    g_autofree struct amount *peak = whole_run(profile, METRIC_PEAK);
    g_autofree struct amount *left = whole_run(profile, METRIC_LEAKS);
    for (size_t site = 0; site < profile->sites.count; site++) {
        uint32_t stack = profile->sites.items[site].stack, owner = search->chains.innermost[stack];
        struct amount held = peak[site].value > left[site].value ? peak[site] : left[site];
        struct amount all = allocated[site].count ? allocated[site] : held; /* if aggregated */
        if (owner == STACK_EMPTY || all.count <= 0 || all.value <= 0)
            continue;
        bool resizes = profile_context(profile, (uint32_t)site)->allocator == ALLOCATOR_REALLOC;
        usage_add(&search->by_stack[owner],
                  (struct usage){(double)all.value, (double)all.count, (double)held.value,
                                 (double)held.count, resizes ? (double)all.count : 0});
        note_call(search, owner, NO_CALLEE);
        struct line *line = &search->lines[place_of(search, owner).line];
        if (line->is_python && !line->is_indirect)
            line->is_indirect = calls_python(&profile->catalog, stack, owner);
    }
}

static void sum_callees(struct search *search) {
    for (uint32_t stack = (uint32_t)search->profile->catalog.stacks.count; stack-- > 1;) {
        uint32_t caller = search->chains.caller[stack];
        if (search->by_stack[stack].blocks > 0 && caller != STACK_EMPTY) {
            usage_add(&search->by_stack[caller], search->by_stack[stack]);
            note_call(search, caller, place_of(search, stack).function);
        }
    }
}

/* One Python line can build anything, so it must be its function's only one, and call no other. */
static bool is_candidate(const struct search *search, const struct line *line) {
    uint32_t calls = search->functions[line->function].call_count;
    return line->is_python ? calls == 1 && !line->is_indirect : calls <= MOST_CALLS;
}

static void sum_edges(struct search *search) {
    for (uint32_t stack = 1; stack < search->profile->catalog.stacks.count; stack++) {
        struct usage usage = search->by_stack[stack];
        uint32_t caller = search->chains.caller[stack];
        if (usage.blocks <= 0 || caller == STACK_EMPTY)
            continue;
        struct edge edge = {place_of(search, stack).line, place_of(search, caller).line};
        struct line *line = &search->lines[edge.line];
        if (!is_candidate(search, line))
            continue;
        usage_add(&line->usage, usage);
        span_add(&line->by_stack, usage.bytes / usage.blocks);
        uint32_t id = table_intern(&search->edges, &edge);
        array_resize(&search->edge_usage, search->edges.count);
        usage_add(&search->edge_usage.items[id], usage);
    }
}

static void compare_callers(struct search *search) {
    for (size_t i = 0; i < search->edges.count; i++) {
        struct line *line = &search->lines[search->edges.items[i].line];
        struct usage usage = search->edge_usage.items[i];
        line->callers++;
        line->holding_callers += usage.held_blocks >= LEAST_HELD_BLOCKS;
        span_add(&line->by_caller, usage.bytes / usage.blocks);
        span_add(&line->held_share, usage.held_blocks / usage.blocks);
    }
    for (size_t i = 0; i < search->line_ids.count; i++) {
        const struct line *line = &search->lines[i];
        if (line->callers > 1 && !is_spread(line->by_stack, SIZE_SPREAD))
            search->functions[line->function].is_constructor = true;
    }
}

/* One block that grows passes from caller to caller, and only this line has its whole curve. */
static bool resizes_one_block(struct usage usage) {
    return usage.held_blocks <= STORAGE_BLOCKS && usage.blocks >= LEAST_RESIZES &&
           usage.blocks <= MOST_RESIZES && usage.bytes <= RESIZED_BYTES_FACTOR * usage.held_bytes;
}

/* If all callers hold a like share, it is probably the line's own function that keeps or loses. */
static bool callers_fare_alike(const struct line *line) {
    return line->holding_callers == line->callers && !is_spread(line->held_share, FATE_SPREAD);
}

static bool takes_chunks(const struct line *line) {
    return !line->is_python && line->by_stack.least >= LEAST_CHUNK_BYTES &&
           line->usage.held_blocks >= LEAST_CHUNKS;
}

/* The append of a growable array, say, that callers use for arrays of very different sizes. */
static bool resizes_for_callers(const struct line *line) {
    return !line->is_python && line->callers >= LEAST_RESIZING_CALLERS &&
           line->usage.reallocs >= MAX(line->usage.blocks, LEAST_RESIZES) &&
           is_spread(line->by_caller, WIDE_SPREAD);
}

static bool serves_its_callers(const struct search *search, const struct line *line) {
    const struct function *function = &search->functions[line->function];
    bool has_many = line->callers >= MANY_CALLERS;
    bool passes_size = is_spread(line->by_caller, SIZE_SPREAD);
    if (resizes_one_block(line->usage))
        return false;
    if (line->callers < LEAST_CALLERS)
        return function->call_count == 1 && resizes_for_callers(line);
    if (function->call_count > 1)
        return has_many && passes_size && !function->is_constructor;
    if (line->is_python)
        return passes_size && !callers_fare_alike(line);
    if (has_many)
        return passes_size || takes_chunks(line);
    return passes_size && (!callers_fare_alike(line) || is_spread(line->by_caller, WIDE_SPREAD));
}

/* What a wrapper passes its size to is a wrapper too, however few callers it has. */
static void mark_inner_levels(struct search *search) {
    bool changed = true;
    for (int level = 1; changed && level < MOST_LEVELS; level++) {
        changed = false;
        for (size_t i = 0; i < search->edges.count; i++) {
            struct line *line = &search->lines[search->edges.items[i].line];
            if (!line->level && search->lines[search->edges.items[i].caller].level == level &&
                search->functions[line->function].call_count == 1 &&
                (is_spread(line->by_stack, SIZE_SPREAD) || takes_chunks(line))) {
                line->level = level + 1;
                changed = true;
            }
        }
    }
}

static void search_free(struct search *search) {
    g_free(search->by_frame);
    g_free(search->by_stack);
    table_free(&search->line_ids);
    table_free(&search->function_ids);
    g_free(search->lines);
    g_free(search->functions);
    table_free(&search->edges);
    array_free(&search->edge_usage);
}

bool *wrappers_find(const struct profile *profile, struct owner_chains chains) {
    size_t frame_count = profile->catalog.frames.count;
    struct search search = {.profile = profile,
                            .chains = chains,
                            .by_frame = memory_new(struct place, frame_count),
                            .lines = memory_new(struct line, frame_count),
                            .functions = memory_new(struct function, frame_count),
                            .by_stack = memory_new(struct usage, profile->catalog.stacks.count)};
    read_sites(&search);
    sum_callees(&search);
    sum_edges(&search);
    compare_callers(&search);
    for (size_t i = 0; i < search.line_ids.count; i++)
        search.lines[i].level = serves_its_callers(&search, &search.lines[i]);
    mark_inner_levels(&search);
    bool *found = memory_new(bool, frame_count);
    for (size_t i = 0; i < frame_count; i++)
        found[i] = search.by_frame[i].known && search.lines[search.by_frame[i].line].level;
    search_free(&search);
    return found;
}
