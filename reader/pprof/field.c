#include "reader/pprof/field.h"

#include "base/quantity.h"
#include "model/limits.h"

static const ProtobufCFieldDescriptor *descriptor_of(uint64_t key) {
    return key >> 3 < PPROF_FIELDS ? protobuf_c_message_descriptor_get_field(
                                         &pprof__profile__descriptor, (unsigned)(key >> 3))
                                   : NULL;
}

static bool has_valid_type(uint64_t key) {
    const ProtobufCFieldDescriptor *field = descriptor_of(key);
    bool is_number = (key & 7) == PROTOBUF_C_WIRE_TYPE_VARINT;
    bool is_bytes = (key & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    if (!field)
        return key >> 3 && key <= UINT32_MAX &&
               (is_number || is_bytes || (key & 7) == PROTOBUF_C_WIRE_TYPE_64BIT ||
                (key & 7) == PROTOBUF_C_WIRE_TYPE_32BIT);
    if (field->type != PROTOBUF_C_TYPE_INT64)
        return is_bytes;
    return is_number || (is_bytes && field->label == PROTOBUF_C_LABEL_REPEATED);
}

static uint64_t fixed_size(uint64_t key) {
    return (key & 7) == PROTOBUF_C_WIRE_TYPE_64BIT   ? 8
           : (key & 7) == PROTOBUF_C_WIRE_TYPE_32BIT ? 4
                                                     : 0;
}

/* Recognises a profile by its fields, as it has no signature. Text can parse as fields too, but
 * lacks the control bytes that a profile's keys are. May read into the stream's slack. */
bool pprof_matches(const uint8_t *bytes, size_t size) {
    enum { ENOUGH_FIELDS = 3 };
    const uint8_t *at = bytes, *end = bytes + size;
    size_t known = 0;
    bool binary = false;
    while (at < end && (known < ENOUGH_FIELDS || !binary)) {
        uint64_t key = varint_read(&at), length = fixed_size(key);
        if (!has_valid_type(key))
            return false;
        if (!length)
            length = varint_read(&at);
        if ((key & 7) == PROTOBUF_C_WIRE_TYPE_VARINT)
            length = 0;
        if (at > end || length > (uint64_t)(end - at))
            break;
        const ProtobufCFieldDescriptor *field = descriptor_of(key);
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE && length) {
            ProtobufCMessage *message =
                protobuf_c_message_unpack(field->descriptor, NULL, length, at);
            if (!message)
                return false;
            protobuf_c_message_free_unpacked(message, NULL);
            binary |= *at < ' ';
        }
        binary |= known == 0 && key >> 3 == PPROF_STRING && length == 0;
        known += field != NULL;
        at += length;
    }
    return binary;
}

bool pprof_next_field(struct stream *stream, struct pprof_field *field) {
    do {
        *field = (struct pprof_field){.offset = stream_offset(stream)};
        if (stream->fault || !stream_prepare(stream))
            return false;
        if (field->offset > LIMIT_PPROF_BYTES)
            return stream_invalid(stream, "the profile is larger than the limit of %s",
                                  quantity_size(LIMIT_PPROF_BYTES).text);
        uint64_t key = stream_varint(stream);
        if (!stream->fault && !has_valid_type(key))
            return stream_invalid(stream, "a field has an invalid key");
        field->descriptor = descriptor_of(key);
        field->value = fixed_size(key) ? fixed_size(key) : stream_varint(stream);
        if ((key & 7) != PROTOBUF_C_WIRE_TYPE_VARINT)
            field->bytes = stream_take(stream, field->value);
    } while (!field->descriptor && !stream->fault);
    return !stream->fault;
}

static void *allocate(void *data, size_t size) {
    struct pprof_unpacker *unpacker = data;
    size_t rounded = (size + _Alignof(max_align_t)) & -_Alignof(max_align_t);
    if (rounded > sizeof unpacker->room - unpacker->used) {
        array_push(&unpacker->overflow, memory_zeroed(rounded, 1));
        return array_last(&unpacker->overflow);
    }
    unpacker->used += rounded;
    return unpacker->room + unpacker->used - rounded;
}

static void keep(void *data, void *pointer) {
    (void)data, (void)pointer;
}

static void forget_message(struct pprof_unpacker *unpacker) {
    while (unpacker->overflow.count)
        g_free(unpacker->overflow.items[--unpacker->overflow.count]);
    unpacker->used = 0;
}

void *pprof_unpack(struct pprof_unpacker *unpacker, const ProtobufCMessageDescriptor *type,
                   const uint8_t *bytes, size_t size, struct stream *stream) {
    forget_message(unpacker);
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = unpacker};
    void *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (!message)
        stream_invalid(stream, "a %s message is corrupt", type->short_name);
    return message;
}

void pprof_unpacker_free(struct pprof_unpacker *unpacker) {
    forget_message(unpacker);
    array_free(&unpacker->overflow);
}
