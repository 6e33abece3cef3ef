#include "reader/memray/header.h"

#include "base/quantity.h"
#include "model/limits.h"

static const char magic[] = "memray";

enum { MOST_SEARCH_PATHS = 10000 };

bool memray_header_matches(const uint8_t *bytes, size_t size) {
    return memcmp(bytes, magic, MIN(size, sizeof magic)) == 0;
}

static bool is_known(uint32_t version) {
    return version >= MEMRAY_OLDEST && version <= MEMRAY_NEWEST;
}

static bool check_version(const struct stream *stream, uint32_t version, struct error *err) {
    if (is_known(GUINT32_SWAP_LE_BE(version)))
        return error_set(err, "%s: memray captures from big-endian machines are not supported",
                         stream->path);
    return is_known(version) ||
           error_set(err,
                     "%s: memray format version %u is not supported; this tracekit reads "
                     "versions %d to %d (memray 1.0 to 1.20)",
                     stream->path, version, MEMRAY_OLDEST, MEMRAY_NEWEST);
}

static void read_search_paths(struct stream *stream, GString *text, const char *name,
                              fact_list *facts) {
    for (stream_string(stream, text); text->len; stream_string(stream, text)) {
        if (facts->count > MOST_SEARCH_PATHS || text->len > PATH_MAX)
            stream_invalid(stream, "the list of search paths is corrupt");
        facts_add(facts, name, "%s", text->str);
    }
}

static void read_python_facts(struct stream *stream, struct memray_header *header, GString *text,
                              fact_list *facts) {
    static const char *const allocators[] = {"unknown", "pymalloc", "pymalloc debug", "malloc",
                                             "unknown", "mimalloc", "mimalloc debug"};
    uint32_t python = header->python_version;
    if (python)
        facts_add(facts, FACT_PYTHON_VERSION, "%u.%u.%u", python >> 24, python >> 16 & 0xff,
                  python >> 8 & 0xff);
    uint64_t allocator = stream_fixed(stream, header->version < 8 ? 4 : 1);
    facts_add(facts, FACT_PYTHON_ALLOCATOR, "%s",
              allocators[allocator < G_N_ELEMENTS(allocators) ? allocator : 0]);
    if (header->version >= 11)
        facts_add_int(facts, FACT_PYMALLOC_TRACED, stream_fixed(stream, 1) != 0);
    header->tracks_objects = header->version >= 12 && stream_fixed(stream, 1);
    if (header->version < 13)
        return;
    stream_string(stream, text);
    if (text->len)
        facts_add(facts, FACT_STDLIB, "%s", text->str);
    read_search_paths(stream, text, FACT_SITE_PACKAGES, facts);
    read_search_paths(stream, text, FACT_SYS_PATH, facts);
}

static int64_t read_time_ms(struct stream *stream) {
    uint64_t time_ms = stream_fixed(stream, 8);
    if (time_ms < LIMIT_TIME_NS / NS_PER_MS)
        return (int64_t)time_ms;
    return stream_invalid(stream, "the run's start or end time is corrupt");
}

bool memray_header_read(struct stream *stream, struct memray_header *header, fact_list *facts,
                        struct error *err) {
    *header = (struct memray_header){0};
    stream_take(stream, sizeof magic);
    header->version = (int32_t)stream_fixed(stream, 4);
    if (!stream->fault && !check_version(stream, (uint32_t)header->version, err))
        return false;
    if (header->version >= 12)
        header->python_version = (uint32_t)stream_fixed(stream, 4);
    header->native = stream_fixed(stream, 1);
    uint64_t kind = header->version >= 10 ? stream_fixed(stream, 1) : 0;
    if (kind > 1)
        stream_invalid(stream, "unknown kind of file %u", (unsigned)kind);
    header->aggregated = kind == 1;
    header->event_count = stream_fixed(stream, 8);
    header->frame_count = stream_fixed(stream, 8);
    /* With 4-byte words, the start time in milliseconds sits where the frame count should. */
    if (header->frame_count > 1000000000000 && header->frame_count < 10000000000000)
        return error_set(err, "%s: memray captures of 32-bit processes are not supported",
                         stream->path);
    header->start_ms = read_time_ms(stream);
    header->end_ms = read_time_ms(stream);

    g_autoptr(GString) text = g_string_new(NULL);
    stream_string(stream, text);
    facts_add_int(facts, FACT_FORMAT_VERSION, header->version);
    facts_add(facts, FACT_COMMAND, "%s", text->str);
    facts_add_int(facts, FACT_PID, (int32_t)stream_fixed(stream, 4));
    facts_add_int(facts, FACT_START_NS, header->start_ms * NS_PER_MS);
    facts_add_int(facts, FACT_NATIVE, header->native);
    facts_add_int(facts, FACT_AGGREGATED, header->aggregated);
    if (header->version >= 9) {
        header->main_thread = stream_fixed(stream, 8);
        header->skipped_frames = stream_fixed(stream, 8);
        facts_add_int(facts, FACT_MAIN_THREAD, (int64_t)header->main_thread);
    }
    read_python_facts(stream, header, text, facts);
    return !stream->fault || capture_unreadable(stream, "the memray header", err);
}
