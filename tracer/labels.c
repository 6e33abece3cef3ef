#include "tracer/labels.h"

#include "tracer/process.h"
#include "tracer/self.h"
#include "tracer/transport/ring.h"

#define TEST_KEY "test"

static struct kept_label test = {.key = TEST_KEY, .key_size = sizeof TEST_KEY - 1};
static uint64_t ending_test; /* the hash of the last one whose teardown has begun */
static uint64_t running_test;
static bool threads_have_labels;

static uint64_t hash_of(const char *text, size_t size) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* A text that is too long ends in a hash of the whole, so that two stay two. Gives its size. */
static size_t keep_text(char *to, size_t room, const char *text, size_t size) {
    enum { DIGITS = 16, UTF8_TAIL_BYTES = 3 };
    if (size <= room) {
        memcpy(to, text, size);
        return size;
    }
    size_t kept = room - DIGITS - strlen("..");
    for (int i = 0; i < UTF8_TAIL_BYTES && (text[kept] & 0xc0) == 0x80; i++)
        kept--;
    char *end = mempcpy(mempcpy(to, text, kept), "..", strlen(".."));
    uint64_t hash = hash_of(text, size);
    for (int i = 0; i < DIGITS; i++, hash >>= 4)
        *end++ = "0123456789abcdef"[hash & 0xf];
    return (size_t)(end - to);
}

static void write_label(pid_t thread_id, const struct kept_label *label) {
    ring_write(&(struct trace_record){
        TRACE_LABEL, .numbers = {(uint64_t)thread_id},
        .texts = {{label->key, label->key_size}, {label->value, label->value_size}}});
}

static void copy_label(struct kept_label *to, const struct kept_label *from) {
    memmove(to, from, offsetof(struct kept_label, value) + from->value_size);
}

void labels_copy(struct labels *to, const struct labels *from) {
    for (size_t i = 0; i < from->count; i++)
        copy_label(&to->items[i], &from->items[i]);
    to->count = from->count;
}

void labels_set(struct labels *labels, const char *key, const char *value) {
    char kept[LABEL_KEY_BYTES];
    size_t key_size = keep_text(kept, sizeof kept, key, strlen(key));
    struct kept_label *label = labels->items, *end = label + labels->count;
    while (label < end && (label->key_size != key_size || memcmp(label->key, kept, key_size) != 0))
        label++;
    if (label == end) {
        if (!*value)
            return;
        if (labels->count == TRACE_MOST_LABELS) {
            ring_count_gap(TRACE_GAP_LABELS, 1);
            return;
        }
        memcpy(label->key, kept, label->key_size = key_size);
        labels->count++;
    }
    label->value_size = keep_text(label->value, sizeof label->value, value, strlen(value));
    threads_have_labels = true;
    write_label(self_id(), label);
    if (!*value)
        copy_label(label, &labels->items[--labels->count]);
}

void labels_write(const struct labels *labels) {
    if (threads_have_labels) /* an earlier thread may have had this id */
        ring_write(&(struct trace_record){TRACE_LABEL, .numbers = {(uint64_t)self_id()}});
    for (size_t i = 0; i < labels->count; i++)
        write_label(self_id(), &labels->items[i]);
}

static bool cut_suffix(const char *text, size_t *size, const char *suffix) {
    size_t length = strlen(suffix);
    bool has_it = *size >= length && memcmp(text + *size - length, suffix, length) == 0;
    *size -= has_it ? length : 0;
    return has_it;
}

/* False if the label stays as it is. A test that empties its own environment is still running, so
 * unsetting counts only once its teardown has begun. */
static bool change_test(const char *value) {
    if (!value && running_test != ending_test)
        return false;
    size_t size = value ? strlen(value) : 0;
    bool goes_on =
        value && (cut_suffix(value, &size, " (setup)") || cut_suffix(value, &size, " (call)"));
    if (value && !goes_on)
        cut_suffix(value, &size, " (teardown)");
    uint64_t hash = size ? hash_of(value, size) : 0;
    if (size && !goes_on)
        ending_test = hash;
    if (hash == running_test)
        return false;
    running_test = hash;
    test.value_size = size ? keep_text(test.value, sizeof test.value, value, size) : 0;
    return true;
}

void labels_note_test(const char *value) {
    if (change_test(value))
        write_label(0, &test);
}

/* If a test runs the recorder itself, that test is no part of the recording. */
void labels_inherit_test(void) {
    struct shared_control *control = ring_control();
    const char *value = getenv(LABELS_TEST_VARIABLE);
    uint64_t hash = value ? hash_of(value, strlen(value)) : 0;
    if (control->program == process.pid && !process.is_attached)
        control->outer_test = hash;
    change_test(value && hash != control->outer_test ? value : "");
}

void labels_write_test(void) {
    if (test.value_size)
        write_label(0, &test);
}
