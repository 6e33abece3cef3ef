/* Python's objects and types, as the copy reads them. */
#pragma once

#include "tracer/census/graph.h"
#include "tracer/census/maps.h"
#include "tracer/python/interpreter.h"

enum {
    TYPE_INLINE_VALUES = 1 << 2,
    TYPE_MANAGED_WEAK_LIST = 1 << 3,
    TYPE_MANAGED_DICT = 1 << 4,
    TYPE_HEAP = 1 << 9,
    TYPE_GC = 1 << 14,
    TYPE_STR = 1 << 28,
    TYPE_DICT = 1 << 29,
    TYPE_EXCEPTION = 1 << 30,
    GC_HEAD_BYTES = 16,
    MOST_STEP_BYTES = 128,
};

/* Which built-in type a type is, or derives from. */
enum kind {
    KIND_OTHER,
    KIND_PLAIN, /* it has no pointers but those that its traversal gives */
    KIND_STR,
    KIND_TUPLE,
    KIND_LIST,
    KIND_DEQUE,
    KIND_DICT,
    KIND_SET,
    KIND_BYTEARRAY,
    KIND_STREAM, /* StringIO and BytesIO */
    KIND_CELL,
    KIND_FUNCTION,
    KIND_CODE,
    KIND_GENERATOR,
    KIND_FRAME,
    KIND_TRACEBACK,
    KIND_EXCEPTION,
    KIND_TYPE,
    KIND_MODULE,
    KIND_THREAD_LOCAL,
    KIND_LRU_CACHE,
};

typedef int (*visitor)(const void *object, void *context);

struct field {
    uint32_t offset, step; /* the step is a text, such as ".name" */
};

struct type {
    const void *address;
    enum kind kind;
    unsigned long flags;
    uint32_t name;         /* a text */
    uint32_t header_bytes; /* of a block, before the object */
    /* How much of an object C code laid out, if that may have pointers that no traversal gives. */
    uint32_t opaque_bytes;
    bool is_class;     /* made by a class statement */
    bool is_extension; /* its C part is not the interpreter's */
    bool has_dict, is_queued;
    uint32_t field_count;
    const struct field *fields; /* slots and members */
};

/* None of these takes a lock or memory. */
extern struct python_api {
    int (*dict_next)(const void *dict, ssize_t *position, const void **key, const void **value);
    const void **(*dict_pointer)(const void *object);
    const void *(*main_interpreter)(void);
    const void *(*first_thread)(const void *interpreter);
    const void *(*next_thread)(const void *thread);
    const void *(*modules)(void);
    const void *type_type, *tuple_type, *dict_type;
} api;

/* False if the interpreter is not as expected. */
bool objects_open(const struct mappings *mappings);

/* The step ".name". */
uint32_t attribute_step(const char *name);

static ALWAYS_INLINE const void *pointer_at(const void *object, ptrdiff_t offset) {
    return PYTHON_FIELD(const void *, object, offset);
}

static ALWAYS_INLINE const void *type_address(const void *object) {
    return pointer_at(object, PYTHON_OBJECT_TYPE);
}

static ALWAYS_INLINE unsigned long type_flags(const void *type) {
    return PYTHON_FIELD(unsigned long, type, PYTHON_TYPE_FLAGS);
}

static ALWAYS_INLINE bool object_is(const void *object, unsigned long flag) {
    return object && type_flags(type_address(object)) & flag;
}

static ALWAYS_INLINE size_t object_length(const void *object) {
    return object ? PYTHON_FIELD(size_t, object, PYTHON_OBJECT_SIZE) : 0;
}

static ALWAYS_INLINE const void *tuple_item(const void *tuple, size_t index) {
    return pointer_at(tuple, (ptrdiff_t)(python.layout.tuple_items + index * sizeof(void *)));
}

/* Faults if it is no object. */
struct type *object_type(const void *object);

/* Whether it has the collector's header, and can be traversed. */
bool object_has_gc(const void *object);

void object_traverse(const void *object, visitor visit, void *context);

/* The value under that key, or NULL. */
const void *dict_find(const void *dict, const char *wanted);

bool memory_is_writable(uintptr_t address, size_t size_bytes);

/* Whether any address has the header of an object, live or on a free list. */
bool object_is_at(uintptr_t address);

bool object_is_live(const void *object);

/* The object that a block was allocated for, or NULL. */
const void *object_in(const struct census_block *block);

/* The block of an object, or NULL if that is not in the list. */
struct census_block *object_block(const void *object, const struct type *type);
