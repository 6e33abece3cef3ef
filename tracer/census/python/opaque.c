#include "tracer/census/python/opaque.h"

#include "tracer/census/python/tracked.h"
#include "tracer/census/python/walk.h"
#include "tracer/census/python/work.h"
#include "tracer/census/scan.h"
#include "tracer/process.h"

enum { WORD = sizeof(uintptr_t), SMALL_BYTES = 4096 };

struct source {
    uint32_t path;
    uint32_t type;       /* for the blocks that it owns */
    uintptr_t weak_list; /* the address of a word to pass over */
    bool is_stream;
};

/* A range's detail is its size, and a block's is its type. */
static struct queue ranges, blocks;

/* Blocks that were pointed into. One that is also pointed to at its start belongs there. */
static struct queue entered;

static struct queue refused;
static struct marks put_off;

/* A state that is a block is taken at once, since many objects point back to it. */
void opaque_add_range(const void *start, size_t size_bytes, uint32_t path) {
    struct census_block *block = graph_find((uintptr_t)start);
    if (block && block->address == (uintptr_t)start) {
        block->path = path;
        block->type = texts.storage;
        size_bytes = census_size(block);
    }
    queue_add(&ranges, (struct task){start, path, (uint32_t)size_bytes});
}

static void own_block(struct task task) {
    struct census_block *block = (struct census_block *)task.address;
    if (block->path)
        return;
    block->path = task.path;
    block->type = task.detail;
    queue_add(&blocks, task);
}

/* A tracked object's references can be counted, which shows whether C code has one. */
static bool reach_object(const struct source *source, const void *object) {
    if (!object_is_live(object))
        return false;
    if (!tracked_is_unreached(object))
        walk_reach(object, source->path);
    else if (tracked_has_other_references(object))
        walk_reach(object, source->type == texts.buffer
                               ? paths_below(source->path, texts.unnamed, NULL)
                               : source->path);
    return true;
}

static void follow_pointer(const struct source *source, uintptr_t pointer) {
    struct census_block *block = graph_find(pointer);
    if ((block && block->path) || (pointer % WORD == 0 && walk_has_seen((const void *)pointer)))
        return;
    const void *object = block ? object_in(block) : NULL;
    struct task task = {block, source->path, source->type};
    if (object && source->is_stream && (uintptr_t)object == block->address) {
        block->path = source->path; /* a str or bytes that serves as its buffer */
        block->type = texts.storage;
    } else if (object) {
        if (((uintptr_t)object != pointer || !reach_object(source, object)) &&
            marks_add(&put_off, block))
            queue_add(&refused, task);
    } else if (block && block->address == pointer) {
        own_block(task);
    } else if (block && process.traces_python_allocators) { /* or it may be an arena */
        if (marks_add(&put_off, block))
            queue_add(&entered, task);
    } else if (object_is_at(pointer)) {
        reach_object(source, (const void *)pointer);
    }
}

__attribute__((no_sanitize("address"))) static void read_words(uintptr_t start, uintptr_t end,
                                                               void *context) {
    enum { LEAST_ADDRESS = 1 << 16, ADDRESS_BITS = 48 };
    const struct source *source = context;
    for (uintptr_t at = (start + WORD - 1) / WORD * WORD; at + WORD <= end; at += WORD) {
        uint64_t word = *(const uintptr_t *)at;
        if (word >= LEAST_ADDRESS && !(word >> ADDRESS_BITS) && at != source->weak_list)
            follow_pointer(source, word);
    }
}

static void read_range(uintptr_t start, uintptr_t end, struct source source) {
    if (end <= start + SMALL_BYTES)
        read_words(start, end, &source);
    else
        scan_touched(start, end, read_words, &source);
}

/* A code object's instructions have borrowed pointers in them. */
static void scan_object(struct task task) {
    const struct type *type = object_type(task.address);
    const struct census_block *block =
        type->is_class || type->kind == KIND_CODE ? NULL : object_block(task.address, type);
    uintptr_t start = (uintptr_t)task.address;
    read_range(start + PYTHON_OBJECT_SIZE,
               block ? block->address + census_size(block) : start + type->opaque_bytes,
               (struct source){task.path, type->is_extension ? texts.buffer : texts.storage,
                               start + PYTHON_FIELD(size_t, type->address, PYTHON_TYPE_WEAK_LIST),
                               type->kind == KIND_STREAM});
}

static void scan_range(struct task task) {
    read_range((uintptr_t)task.address, (uintptr_t)task.address + task.detail,
               (struct source){task.path, .type = texts.storage});
}

static void scan_block(struct task task) {
    const struct census_block *block = task.address;
    read_range(block->address, block->address + census_size(block),
               (struct source){task.path, .type = task.detail});
}

static void drain_objects(void) {
    do {
        queue_drain(&walk_opaque_objects, scan_object);
        walk_drain();
        if (queue_is_empty(&walk_opaque_objects))
            queue_drain(&blocks, scan_block);
        walk_drain();
    } while (!queue_is_empty(&walk_opaque_objects) || !queue_is_empty(&blocks) || walk_classes());
}

void opaque_drain(void) {
    walk_drain();
    drain_objects();
    queue_drain(&ranges, scan_range);
    do {
        queue_drain(&entered, own_block);
        drain_objects();
    } while (!queue_is_empty(&entered));
}

static void hand_over(struct task task) {
    struct census_block *block = (struct census_block *)task.address;
    if (!block->path)
        scan_hold(block,
                  object_is_live(object_in(block)) ? task.path : graph_step(0, "(free lists)"));
}

void opaque_close(void) {
    queue_drain(&refused, hand_over);
}
