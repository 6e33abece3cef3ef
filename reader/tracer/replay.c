#include "reader/tracer/replay.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "model/sampled.h"
#include "reader/tracer/censuses.h"
#include "reader/tracer/labels.h"

enum { CACHE_SLOTS = 1 << 14, MOST_PROGRAMS = 1 << 10, MOST_GAPS = 1 << 8 };

static const enum allocator allocators[TRACE_FUNCTIONS] = {
    [TRACE_MALLOC] = ALLOCATOR_MALLOC,
    [TRACE_CALLOC] = ALLOCATOR_CALLOC,
    [TRACE_REALLOC] = ALLOCATOR_REALLOC,
    [TRACE_POSIX_MEMALIGN] = ALLOCATOR_POSIX_MEMALIGN,
    [TRACE_ALIGNED_ALLOC] = ALLOCATOR_ALIGNED_ALLOC,
    [TRACE_MEMALIGN] = ALLOCATOR_MEMALIGN,
    [TRACE_VALLOC] = ALLOCATOR_VALLOC,
    [TRACE_PVALLOC] = ALLOCATOR_PVALLOC,
    [TRACE_PYTHON_MALLOC] = ALLOCATOR_PYMALLOC_MALLOC,
    [TRACE_PYTHON_CALLOC] = ALLOCATOR_PYMALLOC_CALLOC,
    [TRACE_PYTHON_REALLOC] = ALLOCATOR_PYMALLOC_REALLOC,
};

struct cached_site {
    uint64_t context; /* the labels, the thread plus 1, and the allocator */
    uint32_t node, site;
};

struct replay {
    struct stream *stream;
    struct capture *capture;
    struct tracer_nodes nodes;
    struct tracer_censuses censuses;
    struct tracer_labels labels;
    uint32_t thread, thread_labels;
    bool has_samples, has_wall_time, is_sampled;
    struct event *after_allocation;        /* where the sink was after the last one */
    uint16_t samples, cpu_time, wall_time; /* metrics */
    size_t programs, gaps;
    int64_t largest_file_mapping;
    char *command;
    uint64_t python_version, python_flags; /* of the last interpreter that ran */
    char *python_allocator;
    struct cached_site sites[CACHE_SLOTS];
};

static bool corrupt(struct replay *replay, const char *fault) {
    return stream_invalid(replay->stream, "the file is corrupt: %s", fault);
}

static G_GNUC_NO_INLINE uint32_t find_site_uncached(struct replay *replay, uint64_t number,
                                                    enum allocator allocator) {
    struct capture *capture = replay->capture;
    struct context context = {
        .thread = replay->thread, .allocator = allocator, .labels = replay->thread_labels};
    struct capture_site key = {.context = capture_context(capture, context)};
    if (!tracer_nodes_stack(&replay->nodes, number, &key.native))
        return NO_SITE;
    uint32_t site = capture_site(capture, key);
    return site < LIMIT_ROWS || capture_within_limits(capture, replay->stream) ? site : NO_SITE;
}

/* NO_SITE comes with a fault on the stream. */
static ALWAYS_INLINE uint32_t find_site(struct replay *replay, uint64_t node,
                                        enum allocator allocator) {
    uint64_t context =
        (uint64_t)replay->thread_labels << 32 | (replay->thread + 1) << 8 | allocator;
    struct cached_site *cached = &replay->sites[hash_word(node << 40 ^ context) % CACHE_SLOTS];
    if (G_UNLIKELY(cached->node != node || cached->context != context))
        *cached = (struct cached_site){context, (uint32_t)node,
                                       find_site_uncached(replay, node, allocator)};
    return cached->site;
}

/* A block that the very next event frees becomes one event with it, which needs no slot. */
static ALWAYS_INLINE bool frees_at_once(struct replay *replay, uint64_t address) {
    struct event *next = replay->capture->sink->next;
    if (next != replay->after_allocation || next[-1].kind != EVENT_ALLOCATE ||
        next[-1].address != address)
        return false;
    next[-1].kind = EVENT_TEMPORARY;
    return true;
}

/* `numbers` is the address, then the size unless it is a free, then the node if it is a birth. */
static ALWAYS_INLINE bool heap_event(struct replay *replay, enum event_kind kind,
                                     const uint64_t *numbers, enum allocator allocator) {
    uint64_t size = kind == EVENT_FREE ? 0 : numbers[1];
    if (G_UNLIKELY(!replay->capture->traces_heap))
        return corrupt(replay, "a heap record, but the heap was not recorded");
    if (G_UNLIKELY(size > LIMIT_BLOCK_BYTES || (!numbers[0] && kind <= EVENT_FREE)))
        return corrupt(replay, "a block's address or size is impossible");
    if (kind == EVENT_FREE && frees_at_once(replay, numbers[0]))
        return true;
    uint32_t site = allocator ? find_site(replay, numbers[2], allocator) : 0;
    if (G_UNLIKELY(site == NO_SITE))
        return false;
    capture_emit(
        replay->capture,
        (struct event){.kind = kind, .address = numbers[0], .size = (int64_t)size, .site = site});
    if (kind == EVENT_ALLOCATE && !replay->is_sampled)
        replay->after_allocation = replay->capture->sink->next;
    return true;
}

static bool sample(struct replay *replay, uint64_t node, uint64_t count, uint64_t time_ns) {
    if (!replay->has_samples)
        return corrupt(replay, "a CPU sample, but those were not recorded");
    if ((count | time_ns) >= LIMIT_TIME_NS)
        return corrupt(replay, "a sample's count or time is impossible");
    uint32_t site = find_site(replay, node, ALLOCATOR_NONE);
    return site != NO_SITE &&
           capture_sample(replay->capture, replay->stream, site, replay->samples, (int64_t)count,
                          (int64_t)count) &&
           capture_sample(replay->capture, replay->stream, site, replay->cpu_time, (int64_t)time_ns,
                          (int64_t)count);
}

static bool wall_sample(struct replay *replay, uint64_t node, uint64_t time_ns) {
    if (!replay->has_wall_time)
        return corrupt(replay, "a sample of wall time, but those were not recorded");
    if (time_ns >= LIMIT_TIME_NS)
        return corrupt(replay, "a sample's count or time is impossible");
    uint32_t site = find_site(replay, node, ALLOCATOR_NONE);
    return site != NO_SITE && capture_sample(replay->capture, replay->stream, site,
                                             replay->wall_time, (int64_t)time_ns, 1);
}

static bool snapshot(struct replay *replay, uint64_t time_ns, uint64_t rss_bytes) {
    if (time_ns >= LIMIT_TIME_NS || rss_bytes > LIMIT_BLOCK_BYTES)
        return corrupt(replay, "a snapshot's time or size is impossible");
    capture_emit(replay->capture, (struct event){.kind = EVENT_SNAPSHOT,
                                                 .time_ns = (int64_t)time_ns,
                                                 .size = (int64_t)rss_bytes});
    return true;
}

static bool switch_thread(struct replay *replay, uint64_t id) {
    replay->thread = capture_thread(replay->capture, id);
    replay->thread_labels = tracer_labels_of(&replay->labels, replay->thread);
    capture_emit(replay->capture, (struct event){.kind = EVENT_THREAD, .thread = replay->thread});
    return replay->thread < LIMIT_THREADS || capture_within_limits(replay->capture, replay->stream);
}

static bool change_label(struct replay *replay, const struct trace_record *record) {
    if (!tracer_labels_take(&replay->labels, record))
        return false;
    replay->thread_labels = tracer_labels_of(&replay->labels, replay->thread);
    return true;
}

static bool name_thread(struct replay *replay, uint64_t id, struct trace_text name) {
    struct capture *capture = replay->capture;
    uint32_t thread = capture_thread(capture, id);
    capture->thread_names.items[thread] = capture_name(capture, name.bytes, name.size);
    return capture_within_limits(capture, replay->stream);
}

static bool begin_program(struct replay *replay, struct trace_text arguments) {
    enum { MOST_LISTED = 8 };
    if (++replay->programs > MOST_PROGRAMS)
        return stream_invalid(replay->stream, "more than the limit of %s programs in one process",
                              quantity_count(MOST_PROGRAMS).text);
    if (replay->command) {
        if (!tracer_censuses_exec(&replay->censuses))
            return false;
        capture_emit(replay->capture, (struct event){.kind = EVENT_EXEC});
        if (replay->programs <= MOST_LISTED + 1)
            facts_add(&replay->capture->facts, "before_exec", "%s", replay->command);
    }
    g_free(replay->command);
    replay->command = memory_new(char, arguments.size + 1);
    for (size_t i = 0; i < arguments.size; i++)
        replay->command[i] = (char)(arguments.bytes[i] ? arguments.bytes[i] : ' ');
    g_strchomp(replay->command);
    tracer_nodes_begin_program(&replay->nodes);
    tracer_labels_clear(&replay->labels);
    memset(replay->sites, 0, sizeof replay->sites);
    return switch_thread(replay, 0);
}

static const char *const gap_count_facts[TRACE_GAPS] = {
    [TRACE_GAP_COMMANDS] = FACT_UNRECORDED_COMMANDS,
    [TRACE_GAP_BUSY_COMMANDS] = FACT_BUSY_COMMANDS,
    [TRACE_GAP_FOLLOWED] = FACT_FOLLOWED_CHILDREN,
};

/* A kind that a later writer has added is taken for lost events, which is the safe side. */
static bool note_gap(struct replay *replay, uint64_t kind, uint64_t count, struct trace_text text) {
    if (++replay->gaps > MOST_GAPS)
        return stream_invalid(replay->stream, "more than the limit of %d gaps", MOST_GAPS);
    struct capture *capture = replay->capture;
    if (kind < TRACE_GAPS && gap_count_facts[kind])
        facts_add_int(&capture->facts, gap_count_facts[kind], (int64_t)MIN(count, INT32_MAX));
    enum trace_gap_effect effect = kind < TRACE_GAPS ? trace_gap_effects[kind] : TRACE_LOSES_EVENTS;
    if (effect == TRACE_ONLY_COUNTS)
        return true;
    facts_add(&capture->facts, FACT_WARNING, "%.*s", (int)text.size, text.bytes);
    if (effect != TRACE_ONLY_TELLS)
        facts_add(&capture->facts, FACT_GAP, "%.*s", (int)text.size, text.bytes);
    if (effect == TRACE_LOSES_EVENTS)
        capture->ending = ENDING_LOSSY;
    return true;
}

static bool begin_sampling(struct replay *replay, uint64_t period_bytes) {
    struct capture *capture = replay->capture;
    if (period_bytes < TRACE_LEAST_SAMPLE_BYTES || period_bytes > TRACE_MOST_SAMPLE_BYTES ||
        capture->sites.count || replay->is_sampled)
        return corrupt(replay, "the heap's sampling period is impossible, or comes too late");
    facts_add_int(&capture->facts, FACT_SAMPLE_BYTES, (int64_t)period_bytes);
    replay->is_sampled = true;
    capture_emit(capture, (struct event){.kind = EVENT_SAMPLING, .size = (int64_t)period_bytes});
    return true;
}

static enum event_kind mapping_kind(uint64_t flags) {
    if (flags & TRACE_MAP_PROTECTED)
        return flags & TRACE_MAP_NO_ACCESS ? EVENT_DECOMMIT : EVENT_COMMIT;
    if (flags & TRACE_MAP_MOVED)
        return EVENT_REMAP;
    return flags & TRACE_MAP_NO_ACCESS ? EVENT_RESERVE : EVENT_MAP;
}

static G_GNUC_NO_INLINE bool uncommon(struct replay *replay, const struct trace_record *record) {
    const uint64_t *numbers = record->numbers;
    switch (record->tag) {
    case TRACE_MAP:
        if (numbers[3] & TRACE_MAP_FILE && numbers[1] <= LIMIT_BLOCK_BYTES)
            replay->largest_file_mapping = MAX(replay->largest_file_mapping, (int64_t)numbers[1]);
        return heap_event(replay, mapping_kind(numbers[3]), numbers, ALLOCATOR_MMAP);
    case TRACE_UNMAP:
        return heap_event(replay, EVENT_UNMAP, numbers, ALLOCATOR_NONE);
    case TRACE_THREAD:
        return switch_thread(replay, numbers[0]);
    case TRACE_THREAD_NAME:
        return name_thread(replay, numbers[0], record->texts[0]);
    case TRACE_LABEL:
        return change_label(replay, record);
    case TRACE_SAMPLE:
        return sample(replay, numbers[0], numbers[1], numbers[2]);
    case TRACE_WALL_SAMPLE:
        return wall_sample(replay, numbers[0], numbers[1]);
    case TRACE_SNAPSHOT:
        return snapshot(replay, numbers[0], numbers[1]);
    case TRACE_PROGRAM:
        return begin_program(replay, record->texts[0]);
    case TRACE_GAP:
        return note_gap(replay, numbers[0], numbers[1], record->texts[0]);
    case TRACE_PYTHON:
        replay->python_version = numbers[0];
        replay->python_flags = numbers[1];
        g_free(replay->python_allocator);
        replay->python_allocator = g_strndup(record->texts[0].bytes, record->texts[0].size);
        return true;
    case TRACE_CENSUS:
    case TRACE_REFERENCE:
    case TRACE_HELD:
        return tracer_censuses_take(&replay->censuses, record);
    case TRACE_HEAP_SAMPLING:
        return begin_sampling(replay, numbers[0]);
    case TRACE_RUN:
        return corrupt(replay, "a second run begins");
    case TRACE_END:
        if (numbers[0] >= LIMIT_TIME_NS)
            return corrupt(replay, "the run's duration is impossible");
        replay->capture->duration_ns = (int64_t)numbers[0];
        return false;
    default:
        return record->tag >= TRACE_TAGS || tracer_nodes_define(&replay->nodes, record);
    }
}

static void begin_run(struct replay *replay, int version, const uint64_t *run) {
    struct capture *capture = replay->capture;
    fact_list *facts = &capture->facts;
    facts_add_int(facts, FACT_FORMAT_VERSION, version);
    facts_add_int(facts, FACT_HIDES_SCAFFOLDING, true);
    facts_add_int(facts, FACT_DECIMAL_THREADS, true);
    facts_add_int(facts, FACT_PID, (int64_t)run[1]);
    facts_add_int(facts, FACT_MAIN_THREAD, (int64_t)run[1]);
    if (run[2])
        facts_add_int(facts, "parent_process", (int64_t)run[2]);
    facts_add_int(facts, FACT_START_NS, (int64_t)run[3]);
    if (run[0] & TRACE_STARTS_LATE)
        facts_add_int(facts, FACT_STARTS_LATE, true);
    capture->traces_heap = run[0] & TRACE_HAS_HEAP;
    replay->has_samples = run[0] & TRACE_HAS_CPU;
    if (replay->has_samples) {
        replay->samples = capture_metric(capture, METRIC_SAMPLES, "count", true);
        replay->cpu_time = capture_metric(capture, METRIC_CPU_TIME, "nanoseconds", true);
        facts_add_int(facts, FACT_PERIOD, (int64_t)run[4]);
        facts_add(facts, FACT_PERIOD_TYPE, "cpu");
        facts_add(facts, FACT_PERIOD_UNIT, "nanoseconds");
    }
    replay->has_wall_time = run[0] & TRACE_HAS_WALL;
    if (replay->has_wall_time)
        replay->wall_time = capture_metric(capture, METRIC_WALL_TIME, "nanoseconds", true);
    if (!capture->traces_heap)
        facts_add(facts, FACT_DEFAULT_METRIC, "%s",
                  replay->has_wall_time ? METRIC_WALL_TIME : METRIC_CPU_TIME);
    native_begin_generation(&capture->native);
}

static void describe_python(const struct replay *replay) {
    fact_list *facts = &replay->capture->facts;
    unsigned version = (unsigned)replay->python_version;
    facts_add_int(facts, FACT_NATIVE,
                  !replay->python_allocator || replay->python_flags & TRACE_PYTHON_ALL_NATIVE);
    if (!replay->python_allocator)
        return;
    facts_add(facts, FACT_PYTHON_VERSION, "%u.%u.%u", version >> 24, version >> 16 & 0xff,
              version >> 8 & 0xff);
    facts_add(facts, FACT_PYTHON_ALLOCATOR, "%s", replay->python_allocator);
    facts_add_int(facts, FACT_PYMALLOC_TRACED,
                  (replay->python_flags & TRACE_PYTHON_ALLOCATORS) != 0);
}

/* The library keeps each node in a slot of 32 bytes, in a table that is a quarter full or more. A
 * sampled run's stays small. */
static void describe_table(const struct replay *replay) {
    enum { BYTES_PER_NODE = 128, NOTABLE_BYTES = 1 << 20 };
    fact_list *facts = &replay->capture->facts;
    size_t bytes = (replay->nodes.depths.count - replay->nodes.earlier_nodes) * BYTES_PER_NODE;
    if (bytes >= NOTABLE_BYTES && !facts_int(facts, FACT_SAMPLE_BYTES))
        facts_add_int(facts, FACT_RECORDER_TABLE_BYTES, (int64_t)bytes);
}

void tracer_replay(struct tracer_decoder *decoder, struct capture *capture) {
    struct replay *replay = memory_new(struct replay, 1);
    replay->stream = decoder->stream;
    replay->capture = capture;
    replay->nodes = (struct tracer_nodes){.capture = capture, .stream = decoder->stream};
    replay->labels = (struct tracer_labels){.capture = capture, .stream = decoder->stream};
    replay->censuses.nodes = &replay->nodes;
    begin_run(replay, decoder->version, decoder->run.numbers);
    struct trace_record record = decoder->run;
    for (bool good = true; good && tracer_next(decoder, &record);) {
        if (record.tag == TRACE_FREE)
            good = heap_event(replay, EVENT_FREE, record.numbers, ALLOCATOR_NONE);
        else if (record.tag != TRACE_ALLOCATE)
            good = uncommon(replay, &record);
        else /* a function that a later writer has added is one more kind of malloc */
            good = heap_event(
                replay, EVENT_ALLOCATE, record.numbers,
                allocators[record.numbers[3] < TRACE_FUNCTIONS ? record.numbers[3] : TRACE_MALLOC]);
    }
    tracer_decoder_finish(decoder, &record, capture);
    if (capture->ending == ENDING_LOSSY)
        facts_add(&capture->facts, FACT_ENDING_DETAIL, "the recorder missed some of the run");
    if (replay->command)
        facts_add(&capture->facts, FACT_COMMAND, "%s", replay->command);
    if (replay->largest_file_mapping)
        facts_add_int(&capture->facts, FACT_LARGEST_FILE_MAPPING, replay->largest_file_mapping);
    describe_python(replay);
    describe_table(replay);
    g_free(replay->python_allocator);
    tracer_censuses_free(&replay->censuses);
    tracer_labels_clear(&replay->labels);
    tracer_nodes_free(&replay->nodes);
    g_free(replay->command);
    g_free(replay);
}
