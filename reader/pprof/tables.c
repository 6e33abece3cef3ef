#include "reader/pprof/tables.h"

#include "base/quantity.h"
#include "model/limits.h"

#include <inttypes.h>

enum { MOST_COMMENTS = 100 };

static void add_message(struct pprof_messages *messages, const struct pprof_field *field) {
    array_reserve(&messages->bytes, messages->bytes.count + field->value + 1);
    memcpy(messages->bytes.items + messages->bytes.count, field->bytes, field->value);
    messages->bytes.count += field->value;
    array_push(&messages->ends, (uint32_t)messages->bytes.count);
}

static void add_comments(struct pprof_tables *tables, const struct pprof_field *field) {
    if (!field->bytes && tables->comments.count < MOST_COMMENTS)
        array_push(&tables->comments, (int64_t)field->value);
    for (const uint8_t *at = field->bytes;
         at && at < field->bytes + field->value && tables->comments.count < MOST_COMMENTS;)
        array_push(&tables->comments, (int64_t)varint_read(&at));
}

static void add_field(struct pprof_tables *tables, const struct pprof_field *field) {
    struct stream *stream = tables->stream;
    uint32_t number = field->descriptor->id;
    if (tables->strings.count >= LIMIT_ROWS || pprof_count(tables, number) >= LIMIT_ROWS)
        stream_invalid(stream, "more than the limit of %s fields of one kind",
                       quantity_count(LIMIT_ROWS).text);
    else if (number == PPROF_STRING && !stream_string_allowed(stream, field->value))
        return;
    else if (number == PPROF_TIME && tables->numbers[PPROF_TIME])
        stream_invalid(stream, "a second profile follows the first");
    else if (number == PPROF_STRING)
        array_push(&tables->strings,
                   capture_name(tables->capture, (const char *)field->bytes, field->value));
    else if (number == PPROF_COMMENT)
        add_comments(tables, field);
    else if (field->bytes)
        add_message(&tables->messages[number], field);
    else
        tables->numbers[number] = (int64_t)field->value;
}

uint64_t pprof_tables_read(struct pprof_tables *tables, struct stream *stream,
                           struct capture *capture) {
    *tables = (struct pprof_tables){.stream = stream, .capture = capture};
    struct pprof_field field = {0};
    while (!stream->fault && pprof_next_field(stream, &field))
        add_field(tables, &field);
    return field.offset;
}

void pprof_tables_free(struct pprof_tables *tables) {
    for (size_t i = 0; i < PPROF_FIELDS; i++) {
        array_free(&tables->messages[i].bytes);
        array_free(&tables->messages[i].ends);
    }
    array_free(&tables->strings);
    array_free(&tables->comments);
    pprof_unpacker_free(&tables->unpacker);
}

void *pprof_message(struct pprof_tables *tables, enum pprof_field_number field, size_t index) {
    const struct pprof_messages *messages = &tables->messages[field];
    if (tables->stream->fault || index >= messages->ends.count)
        return NULL;
    uint32_t start = index ? messages->ends.items[index - 1] : 0;
    return pprof_unpack(
        &tables->unpacker,
        protobuf_c_message_descriptor_get_field(&pprof__profile__descriptor, field)->descriptor,
        messages->bytes.items + start, messages->ends.items[index] - start, tables->stream);
}

uint32_t pprof_name(struct pprof_tables *tables, int64_t index) {
    if ((uint64_t)index < tables->strings.count)
        return tables->strings.items[index];
    stream_invalid(tables->stream, "string %" PRId64 " is used but not defined", index);
    return 0;
}

const char *pprof_text(struct pprof_tables *tables, int64_t index) {
    return names_text(&tables->capture->catalog.names, pprof_name(tables, index));
}
