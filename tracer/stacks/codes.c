#include "tracer/stacks/codes.h"

#include "tracer/transport/ring.h"

struct code {
    size_t text_offset; /* of its name, which its file follows */
    uint16_t name_size, file_size;
    uint32_t line;
    uint32_t tag, hash;
    tracekit_code next_in_bucket;
    uint32_t number; /* in the capture; 0 until it is written */
};

/* Under the ring's lock. */
static struct pages codes, texts;
static size_t text_size;
static uint32_t count, last_number;
static tracekit_code buckets[1 << 16];

static uint32_t hash_text(uint32_t hash, const char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619;
    return hash;
}

static tracekit_code find(tracekit_code at, const struct code *wanted, const char *name,
                          const char *file) {
    for (const struct code *code; at; at = code->next_in_bucket) {
        code = (const struct code *)codes.start + (at - 1);
        const char *text = (const char *)texts.start + code->text_offset;
        if (code->hash == wanted->hash && code->line == wanted->line && code->tag == wanted->tag &&
            code->name_size == wanted->name_size && code->file_size == wanted->file_size &&
            !memcmp(text, name, code->name_size) &&
            !memcmp(text + code->name_size, file, code->file_size))
            break;
    }
    return at;
}

tracekit_code codes_intern(const char *name, const char *file, uint32_t line, enum trace_tag tag) {
    struct code code = {.text_offset = text_size,
                        .name_size = (uint16_t)strnlen(name, CHANNEL_TEXT_BYTES),
                        .file_size = (uint16_t)strnlen(file, CHANNEL_TEXT_BYTES),
                        .line = line,
                        .tag = tag};
    code.hash = hash_text(hash_text(line, name, code.name_size), file, code.file_size);
    tracekit_code *bucket = &buckets[code.hash % (sizeof buckets / sizeof *buckets)];
    tracekit_code known = find(*bucket, &code, name, file);
    if (known)
        return known;
    code.next_in_bucket = *bucket;
    size_t size = (size_t)code.name_size + code.file_size;
    if (count == UINT32_MAX || !pages_reserve(&texts, text_size + size + 1) ||
        !pages_reserve(&codes, ((size_t)count + 1) * sizeof code)) {
        ring_abandon(CHANNEL_NO_MEMORY);
        return 0;
    }
    memcpy(mempcpy((char *)texts.start + text_size, name, code.name_size), file, code.file_size);
    text_size += size;
    ((struct code *)codes.start)[count] = code;
    atomic_signal_fence(memory_order_seq_cst); /* another thread may fork at any moment */
    count++;
    atomic_signal_fence(memory_order_seq_cst);
    return *bucket = count;
}

uint32_t codes_write(tracekit_code code) {
    if (code > count)
        return 0;
    struct code *found = (struct code *)codes.start + (code - 1);
    if (!found->number) {
        const char *name = (const char *)texts.start + found->text_offset;
        ring_write(&(struct trace_record){
            found->tag, .numbers = {found->line},
            .texts = {{name, found->name_size}, {name + found->name_size, found->file_size}}});
        found->number = ++last_number;
    }
    return found->number;
}

void codes_restart(void) {
    for (uint32_t i = 0; last_number && i < count; i++)
        ((struct code *)codes.start)[i].number = 0;
    last_number = 0;
}
