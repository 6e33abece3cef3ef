#include "reader/pprof/print.h"

#include "base/text.h"
#include "reader/pprof/field.h"

#include <inttypes.h>

/* A member's values: those of a list, or the one that is not repeated. */
static const void *values_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                             size_t *count) {
    const char *member = (const char *)message + field->offset;
    bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
    *count = repeated ? *(const size_t *)((const char *)message + field->quantifier_offset) : 1;
    return repeated ? *(const void *const *)member : member;
}

static void print_numbers(const ProtobufCMessage *message, FILE *out) {
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        size_t count;
        const void *values = values_of(message, field, &count);
        for (size_t i = 0; i < count && field->type != PROTOBUF_C_TYPE_MESSAGE; i++) {
            if (i == 0)
                fprintf(out, " %s", field->name);
            fputc(i ? ',' : '=', out);
            if (field->type == PROTOBUF_C_TYPE_BOOL)
                fprintf(out, "%d", ((const protobuf_c_boolean *)values)[i]);
            else if (field->type == PROTOBUF_C_TYPE_INT64)
                fprintf(out, "%" PRId64, ((const int64_t *)values)[i]);
            else
                fprintf(out, "%" PRIu64, ((const uint64_t *)values)[i]);
        }
    }
}

/* Labels and lines, the only messages inside others, hold nothing but numbers. */
static void print_message(const ProtobufCMessage *message, FILE *out) {
    print_numbers(message, out);
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        size_t count;
        const ProtobufCMessage *const *inner = values_of(message, field, &count);
        for (size_t i = 0; i < count && field->type == PROTOBUF_C_TYPE_MESSAGE; i++) {
            fprintf(out, " %s={", field->name);
            print_numbers(inner[i], out);
            fputs(" }", out);
        }
    }
}

static void print_value(const struct pprof_field *field, FILE *out) {
    if (!field->bytes)
        fprintf(out, " value=%" PRId64, (int64_t)field->value);
    for (const uint8_t *at = field->bytes; at && at < field->bytes + field->value;)
        fprintf(out, " value=%" PRId64, (int64_t)varint_read(&at));
}

void pprof_print(struct stream *stream, struct capture *capture, FILE *out) {
    struct pprof_unpacker unpacker = {0};
    struct pprof_field field = {0};
    size_t strings = 0;
    fputs("HEADER format=pprof\n", out);
    while (!ferror(out) && pprof_next_field(stream, &field)) {
        if (field.descriptor->id == PPROF_STRING) {
            g_autoptr(GString) text = g_string_new(NULL);
            text_append_utf8(text, (const char *)field.bytes, field.value);
            text_print_line(out, "STRING index=%zu text=%s", strings++, text->str);
            continue;
        }
        const ProtobufCMessage *message = NULL;
        if (field.descriptor->type == PROTOBUF_C_TYPE_MESSAGE &&
            !(message = pprof_unpack(&unpacker, field.descriptor->descriptor, field.bytes,
                                     field.value, stream)))
            break;
        g_autofree char *name = g_ascii_strup(field.descriptor->name, -1);
        fputs(name, out);
        if (message)
            print_message(message, out);
        else
            print_value(&field, out);
        fputc('\n', out);
    }
    capture_damaged(capture, stream, field.offset);
    pprof_unpacker_free(&unpacker);
}
