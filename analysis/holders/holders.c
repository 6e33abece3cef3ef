#include "analysis/holders/holders.h"

/* A clean-up before exit may be slow enough for a census to come after it. */
enum { MOST_LEFT_OUT = 2 };

/* What was cleared matters only if it grew by this part of the largest rise; work in progress ends
 * at exit too. */
enum { CLEARED_PARTS = 10 };

/* A module keeps a few caches that fill later, and is start-up state all the same. */
#define START_UP_SHARE 0.9

/* Who asked for a stack's blocks. An import is the importer's only while own code runs in it. */
enum asker { ASKER_NO_PYTHON, ASKER_IMPORT, ASKER_PROGRAM };

struct stack_origin {
    uint32_t own_frame; /* the innermost; FRAME_NONE if it has none */
    enum asker asker;
};

/* A path in the process at hand. Start-up state has no part in its rise. */
struct track {
    struct rise rise;
    struct amount first, now; /* all that is held through it */
    int64_t program_bytes;    /* of `now`, those that are not start-up state */
    bool is_seen;
};

struct share_key {
    uint32_t holder, key;
};

struct share_sums {
    TABLE(struct share_key) keys;
    holder_shares shares;
};

struct builder {
    struct holders *holders;
    struct profile *profile;
    struct stack_origin *origins; /* by the profile's stack */
    bool is_python;               /* the process at hand */
    census_rows rows;             /* the chosen ones of one census, with the outline's paths */
    ARRAY(struct track) tracks;
    id_array seen;
    struct share_sums types, lines;
};

/* A library's own thread has no Python frame either, but is not the interpreter starting. */
static bool begins_thread(const struct catalog *catalog, uint32_t frame) {
    const char *function = catalog_function(catalog, frame);
    return g_str_equal(function, "start_thread") || strstr(function, "clone");
}

static struct stack_origin *find_origins(struct classifier *classifier) {
    const struct catalog *catalog = &classifier->profile->catalog;
    struct stack_origin *origins = memory_new(struct stack_origin, catalog->stacks.count);
    for (size_t i = 1; i < catalog->stacks.count; i++) {
        struct stack stack = catalog->stacks.items[i];
        struct frame_class known = classify(classifier, stack.frame);
        struct stack_origin origin = origins[stack.parent];
        bool is_python = catalog->frames.items[stack.frame].kind == FRAME_PYTHON;
        bool is_generated = *catalog_file(catalog, stack.frame) == '<';
        bool is_own = known.origin == ORIGIN_MINE && !known.role && !is_generated;
        if (is_own && !classifier_hides(classifier, stack.frame))
            origin.own_frame = stack.frame;
        if (known.role == ROLE_IMPORT)
            origin.asker = ASKER_IMPORT;
        else if (is_python ? is_own || origin.asker == ASKER_NO_PYTHON
                           : origin.asker == ASKER_NO_PYTHON && begins_thread(catalog, stack.frame))
            origin.asker = ASKER_PROGRAM;
        origins[i] = origin;
    }
    return origins;
}

static uint32_t parent_of(const struct holders *holders, uint32_t path) {
    return holders->outline.stacks.items[path].parent;
}

static bool is_start_up(const struct builder *builder, const struct census_row *row) {
    return builder->is_python && builder->origins[row->stack].asker != ASKER_PROGRAM &&
           !(row->flags & PATH_LOST);
}

/* Reads a census into `rows`, and into each track's `now`. */
static void read_census(struct builder *builder, const struct process *process, size_t census) {
    struct holders *holders = builder->holders;
    census_rows *rows = &builder->rows;
    census_read(process, census, &builder->profile->catalog.names, rows);
    for (size_t i = 0; i < builder->seen.count; i++) {
        struct track *track = &builder->tracks.items[builder->seen.items[i]];
        track->now = (struct amount){0};
        track->program_bytes = 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct census_row row = rows->items[i];
        if (!filter_has_site(&holders->analysis->selection.filter, row.site))
            continue;
        row.path = outline_site(&holders->outline, row.site);
        rows->items[kept++] = row;
        array_resize(&builder->tracks, holders->outline.stacks.count);
        for (uint32_t path = row.path; path != STACK_EMPTY; path = parent_of(holders, path)) {
            struct track *track = &builder->tracks.items[path];
            if (!track->is_seen)
                array_push(&builder->seen, path);
            track->is_seen = true;
            amount_add(&track->now, row.amount);
            track->program_bytes += is_start_up(builder, &row) ? 0 : row.amount.value;
        }
    }
    rows->count = kept;
}

/* Starts afresh, and takes every path through the span. */
static void follow(struct builder *builder, const struct process *process,
                   struct census_span span) {
    enum { MOST_READ = 256 };
    while (builder->seen.count)
        builder->tracks.items[builder->seen.items[--builder->seen.count]] = (struct track){0};
    size_t late = rise_late_census(span), stride = (span.last - span.first) / MOST_READ + 1;
    for (size_t census = span.first; census <= span.last; census++) {
        if ((census - span.first) % stride && census != late && census != span.last)
            continue;
        read_census(builder, process, census);
        for (size_t i = 0; i < builder->seen.count; i++) {
            struct track *track = &builder->tracks.items[builder->seen.items[i]];
            rise_add(&track->rise, span, late, census, track->program_bytes);
            if (census == span.first)
                track->first = track->now;
        }
    }
}

/* Whether a path that rose through the span has lost most of that growth by the census `later`. */
static bool is_cleared(struct builder *builder, const struct process *process,
                       struct census_span span, size_t later) {
    if (span.first == span.last) /* nothing is known to rise, so go by the whole heap */
        return span.censuses[later].held.value < span.censuses[span.last].held.value / 2;
    follow(builder, process, span);
    read_census(builder, process, later);
    size_t late = rise_late_census(span);
    int64_t most = 0, most_cleared = 0;
    for (size_t i = 0; i < builder->seen.count; i++) {
        const struct track *track = &builder->tracks.items[builder->seen.items[i]];
        int64_t growth = rise_goes_on(&track->rise, span, late) ? rise_growth(&track->rise) : 0;
        most = MAX(most, growth);
        if (track->program_bytes < track->rise.last_bytes - growth / 2)
            most_cleared = MAX(most_cleared, growth);
    }
    /* A single rise may be only a table that was loaded, and must not hide a larger gain. */
    if (span.last - span.first == 1 &&
        span.censuses[later].held.value - span.censuses[span.last].held.value > most_cleared)
        return false;
    return most_cleared > most / CLEARED_PARTS;
}

/* From the census that stands at the range's start, but not back across an exec. */
static bool find_span(const struct process *process, struct range range, struct census_span *span) {
    size_t before = ticks_censuses_before(process, range.first),
           end = ticks_censuses_before(process, range.last + 1);
    if (!end)
        return false;
    *span = (struct census_span){process->censuses.items, before ? before - 1 : 0, end - 1};
    while (span->censuses[span->first].program != span->censuses[span->last].program)
        span->first++;
    return true;
}

static int64_t imported_bytes(struct builder *builder, const struct process *process,
                              size_t census) {
    census_read(process, census, &builder->profile->catalog.names, &builder->rows);
    int64_t bytes = 0;
    for (size_t i = 0; i < builder->rows.count; i++)
        if (builder->origins[builder->rows.items[i].stack].asker == ASKER_IMPORT)
            bytes += builder->rows.items[i].amount.value;
    return bytes;
}

/* Passes over the first censuses if they came amid the imports, as long as three are left. */
static void begin_after_imports(struct builder *builder, struct holders_process *chosen) {
    struct census_span *span = &chosen->span;
    while (builder->is_python && span->last - span->first > 2 &&
           (double)imported_bytes(builder, chosen->process, span->first) <
               START_UP_SHARE * (double)imported_bytes(builder, chosen->process, span->first + 1))
        span->first++;
}

static void end_before_clean_up(struct builder *builder, struct holders_process *chosen) {
    struct census_span whole = chosen->span, span = whole;
    if (!(whole.censuses[whole.last].flags & CENSUS_AT_EXIT))
        return;
    while (!chosen->ends_early && span.last > span.first &&
           whole.last - span.last < MOST_LEFT_OUT) {
        span.last--;
        chosen->ends_early = (span.last + 1 == whole.last || span.last - span.first > 1) &&
                             is_cleared(builder, chosen->process, span, whole.last);
    }
    chosen->span = chosen->ends_early ? span : whole;
}

static void add_share(struct share_sums *sums, struct share_key key, struct amount amount) {
    if (!key.key)
        return;
    uint32_t id = table_intern(&sums->keys, &key);
    if (id == sums->shares.count)
        array_push(&sums->shares, (struct holder_share){.holder = key.holder, .key = key.key});
    amount_add(&sums->shares.items[id].amount, amount);
}

static void add_process(struct builder *builder, struct holders_process chosen) {
    struct holders *holders = builder->holders;
    follow(builder, chosen.process, chosen.span);
    array_resize(&holders->by_path, holders->outline.stacks.count);
    size_t late = rise_late_census(chosen.span);
    for (size_t i = 0; i < builder->seen.count; i++) {
        const struct track *track = &builder->tracks.items[builder->seen.items[i]];
        struct holder *holder = &holders->by_path.items[builder->seen.items[i]];
        amount_add(&holder->total, track->now);
        amount_add(&holder->first, track->first);
        holder->start_up_bytes += track->now.value - track->program_bytes;
        if (rise_goes_on(&track->rise, chosen.span, late)) {
            holder->is_rising = true;
            holder->rising_bytes += rise_growth(&track->rise);
        }
    }
    for (size_t i = 0; i < builder->rows.count; i++) {
        const struct census_row *row = &builder->rows.items[i];
        struct holder *holder = &holders->by_path.items[row->path];
        struct stack_origin origin = builder->origins[row->stack];
        uint32_t innermost = builder->profile->catalog.stacks.items[row->stack].frame;
        amount_add(&holder->own, row->amount);
        holder->flags |= row->flags;
        add_share(&builder->types, (struct share_key){row->path, row->type}, row->amount);
        add_share(&builder->lines,
                  (struct share_key){row->path, origin.own_frame ? origin.own_frame : innermost},
                  row->amount);
    }
    array_push(&holders->processes, chosen);
}

static void sum_up(struct holders *holders) {
    struct holder *all = holders->by_path.items;
    g_autofree int64_t *rising_below = memory_new(int64_t, holders->by_path.count);
    for (uint32_t path = (uint32_t)holders->by_path.count - 1; path != STACK_EMPTY; path--) {
        uint32_t parent = parent_of(holders, path);
        all[path].rising_bytes = MAX(all[path].rising_bytes, rising_below[path]);
        rising_below[parent] += all[path].rising_bytes;
        all[parent].flags |= parent ? all[path].flags & (PATH_LOST | PATH_CYCLES) : 0;
        if (parent == STACK_EMPTY) {
            amount_add(&all[parent].total, all[path].total);
            amount_add(&all[parent].first, all[path].first);
        }
    }
    all[STACK_EMPTY].rising_bytes = rising_below[STACK_EMPTY];
}

static void mark_start_up(struct holders *holders) {
    for (uint32_t path = 1; path < holders->by_path.count; path++) {
        struct holder *holder = &holders->by_path.items[path];
        uint32_t parent = parent_of(holders, path);
        holder->is_start_up =
            parent ? holders->by_path.items[parent].is_start_up
                   : !holder->rising_bytes && (double)holder->start_up_bytes >
                                                  START_UP_SHARE * (double)holder->total.value;
    }
}

static int by_rank(const void *left, const void *right, void *all) {
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    const struct holder *a = (struct holder *)all + first, *b = (struct holder *)all + second;
    if (a->rising_bytes != b->rising_bytes)
        return ORDER(b->rising_bytes, a->rising_bytes);
    return a->total.value != b->total.value ? ORDER(b->total.value, a->total.value)
                                            : ORDER(first, second);
}

static void rank(struct holders *holders) {
    for (uint32_t path = 1; path < holders->by_path.count; path++)
        if (!amount_is_zero(holders->by_path.items[path].total) ||
            !amount_is_zero(holders->by_path.items[path].first))
            array_push(&holders->ranked, path);
    array_sort(&holders->ranked, by_rank, holders->by_path.items);
}

static int by_holder_and_size(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct holder_share *a = left, *b = right;
    if (a->holder != b->holder)
        return ORDER(a->holder, b->holder);
    return a->amount.value != b->amount.value ? ORDER(b->amount.value, a->amount.value)
                                              : ORDER(a->key, b->key);
}

static holder_shares take_shares(struct share_sums *sums) {
    table_free(&sums->keys);
    array_sort(&sums->shares, by_holder_and_size, NULL);
    return sums->shares;
}

static void index_shares(struct holders *holders) {
    for (size_t i = holders->types.count; i-- > 0;) {
        struct holder *holder = &holders->by_path.items[holders->types.items[i].holder];
        holder->first_type = i;
        holder->type_count++;
    }
    for (size_t i = holders->lines.count; i-- > 0;) {
        struct holder *holder = &holders->by_path.items[holders->lines.items[i].holder];
        holder->first_line = i;
        holder->line_count++;
    }
}

void holders_build(struct holders *holders, struct analysis *analysis, bool to_the_end) {
    *holders = (struct holders){.analysis = analysis};
    struct outline_options options = {.grouping = GROUP_LINE, .hide = analysis->outline.hide};
    outline_init(&holders->outline, &analysis->classifier, &options);
    array_resize(&holders->by_path, 1);
    struct builder builder = {.holders = holders,
                              .profile = &analysis->profile,
                              .origins = find_origins(&analysis->classifier)};
    for (size_t i = 0; i < analysis->profile.processes.count; i++) {
        struct holders_process chosen = {.process = analysis->profile.processes.items[i]};
        if (!filter_has_process(&analysis->selection.filter, i) ||
            !find_span(chosen.process, analysis->selection.range, &chosen.span))
            continue;
        builder.is_python = *facts_text(chosen.process->facts, FACT_PYTHON_VERSION);
        if (!to_the_end)
            end_before_clean_up(&builder, &chosen);
        begin_after_imports(&builder, &chosen);
        add_process(&builder, chosen);
    }
    sum_up(holders);
    mark_start_up(holders);
    rank(holders);
    holders->types = take_shares(&builder.types);
    holders->lines = take_shares(&builder.lines);
    index_shares(holders);
    g_free(builder.origins);
    array_free(&builder.rows);
    array_free(&builder.tracks);
    array_free(&builder.seen);
}

void holders_free(struct holders *holders) {
    outline_free(&holders->outline);
    array_free(&holders->by_path);
    array_free(&holders->ranked);
    array_free(&holders->types);
    array_free(&holders->lines);
    array_free(&holders->processes);
}

size_t holders_most_censuses(const struct holders *holders) {
    size_t most = 0;
    for (size_t i = 0; i < holders->processes.count; i++) {
        struct census_span span = holders->processes.items[i].span;
        most = MAX(most, span.last - span.first + 1);
    }
    return most;
}

char *holders_path(const struct holders *holders, uint32_t path) {
    return census_step_text(&holders->analysis->profile.catalog,
                            holders->outline.stacks.items[path].frame);
}
