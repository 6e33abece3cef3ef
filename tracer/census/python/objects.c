#include "tracer/census/python/objects.h"

#include "tracer/python/text.h"

enum {
    TYPE_BUCKETS = 1 << 16,
    POOL_BYTES = 1 << 20,
    MOST_FIELDS = 1024,
    MEMBER_OBJECT = 6, /* T_OBJECT and T_OBJECT_EX */
    MEMBER_SLOT = 16,
    OBJECT_BYTES = 16,
    MANAGED_BYTES = 16, /* before the collector's header, for a dict and weak references */
    MOST_KEY_BYTES = 64,
};

struct python_api api;

static struct entry {
    struct type type;
    struct entry *next;
} * *buckets;
static const struct mappings *writable;
static const void *class_traverse; /* which all classes share */

uint32_t attribute_step(const char *name) {
    char text[MOST_STEP_BYTES] = ".";
    memcpy(text + 1, name, strnlen(name, sizeof text - 2));
    return graph_text(text);
}

/* A type that is not here has pointers of its own, which are found by scanning. */
static const struct known_type {
    const char *name;
    enum kind kind;
    bool is_opaque;
} known_types[] = {
    {"object", KIND_PLAIN, false},
    {"int", KIND_PLAIN, false},
    {"float", KIND_PLAIN, false},
    {"complex", KIND_PLAIN, false},
    {"bytes", KIND_PLAIN, false},
    {"method", KIND_PLAIN, false},
    {"weakref", KIND_PLAIN, false},
    {"weakproxy", KIND_PLAIN, false},
    {"weakcallableproxy", KIND_PLAIN, false},
    {"weakref.ReferenceType", KIND_PLAIN, false},
    {"weakref.ProxyType", KIND_PLAIN, false},
    {"weakref.CallableProxyType", KIND_PLAIN, false},
    {"str", KIND_STR, false},
    {"tuple", KIND_TUPLE, false},
    {"list", KIND_LIST, false},
    {"collections.deque", KIND_DEQUE, true},
    {"dict", KIND_DICT, false},
    {"set", KIND_SET, false},
    {"frozenset", KIND_SET, false},
    {"bytearray", KIND_BYTEARRAY, false},
    {"_io.StringIO", KIND_STREAM, true},
    {"_io.BytesIO", KIND_STREAM, true},
    {"cell", KIND_CELL, false},
    {"function", KIND_FUNCTION, false},
    {"code", KIND_CODE, true},
    {"generator", KIND_GENERATOR, false},
    {"coroutine", KIND_GENERATOR, false},
    {"async_generator", KIND_GENERATOR, false},
    {"frame", KIND_FRAME, false},
    {"traceback", KIND_TRACEBACK, false},
    {"BaseException", KIND_EXCEPTION, false},
    {"type", KIND_TYPE, true},
    {"module", KIND_MODULE, true},
    {"_thread._local", KIND_THREAD_LOCAL, true},
    {"functools._lru_cache_wrapper", KIND_LRU_CACHE, true},
};

static void *take(size_t size_bytes) {
    static char *pool;
    static size_t left;
    if (size_bytes > left)
        pool = graph_pages(left = POOL_BYTES);
    return pool + (left -= size_bytes);
}

static bool is_class(const void *type) {
    return pointer_at(type, PYTHON_TYPE_TRAVERSE) == class_traverse;
}

/* The code type's deallocator is the recorder's. */
static bool is_interpreters(const void *type) {
    return type == python.code_type ||
           range_has(python.interpreter, (uintptr_t)pointer_at(type, PYTHON_TYPE_DEALLOC));
}

static const struct known_type *find_known(const void *type) {
    for (size_t i = 0; !is_class(type) && i < sizeof known_types / sizeof *known_types; i++)
        if (strcmp(known_types[i].name, pointer_at(type, PYTHON_TYPE_NAME)) == 0 &&
            (is_interpreters(type) || strchr(known_types[i].name, '.')))
            return &known_types[i];
    return NULL;
}

static void classify(struct type *type) {
    const void *c_type = type->address, *base;
    while (is_class(c_type))
        c_type = pointer_at(c_type, PYTHON_TYPE_BASE);
    const struct known_type *known;
    for (base = c_type; !(known = find_known(base));)
        base = pointer_at(base, PYTHON_TYPE_BASE);
    size_t size = PYTHON_FIELD(size_t, c_type, PYTHON_TYPE_BASIC_SIZE);
    bool adds_fields = size > PYTHON_FIELD(size_t, base, PYTHON_TYPE_BASIC_SIZE);
    type->kind = known->kind == KIND_PLAIN && adds_fields ? KIND_OTHER : known->kind;
    type->opaque_bytes = known->is_opaque || adds_fields ? (uint32_t)size : 0;
    type->is_extension = !is_interpreters(c_type) && !known->is_opaque;
}

static void list_fields(struct type *type) {
    struct field fields[MOST_FIELDS];
    for (const void *base = type->address; base; base = pointer_at(base, PYTHON_TYPE_BASE))
        for (const struct python_member *member = pointer_at(base, PYTHON_TYPE_MEMBERS);
             member && member->name && type->field_count < MOST_FIELDS; member++)
            if ((member->type == MEMBER_OBJECT || member->type == MEMBER_SLOT) &&
                member->offset >= OBJECT_BYTES && strcmp(member->name, "__weakref__") != 0)
                fields[type->field_count++] =
                    (struct field){(uint32_t)member->offset, attribute_step(member->name)};
    size_t size = type->field_count * sizeof *fields;
    type->fields = size ? memcpy(take(size), fields, size) : NULL;
}

static __attribute__((noinline)) struct type describe(const void *address) {
    unsigned long flags = type_flags(address);
    unsigned long managed = python.layout.minor >= 12   ? TYPE_MANAGED_DICT | TYPE_MANAGED_WEAK_LIST
                            : python.layout.minor == 11 ? TYPE_MANAGED_DICT
                                                        : 0;
    struct type type = {.address = address,
                        .flags = flags,
                        .header_bytes = (flags & TYPE_GC ? GC_HEAD_BYTES : 0) +
                                        (flags & managed ? MANAGED_BYTES : 0),
                        .is_class = is_class(address),
                        .has_dict = flags & managed & TYPE_MANAGED_DICT ||
                                    PYTHON_FIELD(ssize_t, address, PYTHON_TYPE_DICT_OFFSET)};
    classify(&type);
    list_fields(&type);
    type.name = graph_text(pointer_at(address, PYTHON_TYPE_NAME));
    return type;
}

static ALWAYS_INLINE struct entry **bucket_of(const void *type) {
    return &buckets[(uintptr_t)type / OBJECT_BYTES % TYPE_BUCKETS];
}

static ALWAYS_INLINE struct type *find_type(const void *address) {
    for (struct entry *entry = *bucket_of(address); entry; entry = entry->next)
        if (entry->type.address == address)
            return &entry->type;
    return NULL;
}

struct type *object_type(const void *object) {
    const void *address = type_address(object);
    struct type *known = find_type(address);
    if (known)
        return known;
    struct entry made = {describe(address), *bucket_of(address)}, *entry = take(sizeof *entry);
    *entry = made;
    *bucket_of(address) = entry;
    return &entry->type;
}

bool object_has_gc(const void *object) {
    const void *type = type_address(object);
    int (*is_gc)(const void *) = PYTHON_FIELD(__typeof__(is_gc), type, PYTHON_TYPE_IS_GC);
    return type_flags(type) & TYPE_GC && (!is_gc || is_gc(object));
}

void object_traverse(const void *object, visitor visit, void *context) {
    int (*traverse)(const void *, visitor, void *) =
        PYTHON_FIELD(__typeof__(traverse), type_address(object), PYTHON_TYPE_TRAVERSE);
    if (traverse && object_has_gc(object))
        traverse(object, visit, context);
}

const void *dict_find(const void *dict, const char *wanted) {
    char text[MOST_KEY_BYTES];
    const void *key, *value;
    size_t length = strlen(wanted);
    for (ssize_t at = 0; dict && api.dict_next(dict, &at, &key, &value);)
        if (object_is(key, TYPE_STR) && object_length(key) == length &&
            strcmp(python_text(key, text, sizeof text), wanted) == 0)
            return value;
    return NULL;
}

bool memory_is_writable(uintptr_t address, size_t size_bytes) {
    const struct mapping *at = writable->items, *end = at + writable->count;
    if (at == end || address < at->start || address >= end[-1].end)
        return false;
    for (size_t count = writable->count; count > 1; count -= count / 2)
        at += at[count / 2].start <= address ? count / 2 : 0;
    while (address + size_bytes > at->end && at + 1 < end && at[1].start == at->end)
        at++;
    return address + size_bytes <= at->end;
}

static bool can_read(const void *address, size_t size_bytes) {
    return (uintptr_t)address % sizeof(void *) == 0 &&
           memory_is_writable((uintptr_t)address, size_bytes);
}

/* A type comes first in its own method resolution order. */
static bool is_type(const void *address) {
    if (find_type(address))
        return true;
    if (!can_read(address, PYTHON_TYPE_MRO + sizeof(void *)))
        return false;
    const void *order = pointer_at(address, PYTHON_TYPE_MRO);
    return can_read(order, python.layout.tuple_items + sizeof(void *)) &&
           type_address(order) == api.tuple_type && tuple_item(order, 0) == address &&
           object_is_live(address);
}

bool object_is_at(uintptr_t address) {
    return can_read((const void *)address, OBJECT_BYTES) &&
           is_type(type_address((const void *)address));
}

/* On a free list, the count of references is 0 or has been replaced by a link. From 3.14 on, its
 * top 16 bits are flags. */
bool object_is_live(const void *object) {
    uint64_t count = PYTHON_FIELD(uint64_t, object, 0);
    return (uint32_t)count && !(uint16_t)(count >> 32);
}

const void *object_in(const struct census_block *block) {
    for (size_t header = 0;
         header <= GC_HEAD_BYTES + MANAGED_BYTES && header + OBJECT_BYTES <= census_size(block);
         header += GC_HEAD_BYTES) {
        const void *object = (const void *)(block->address + header);
        if (is_type(type_address(object)) && object_type(object)->header_bytes == header &&
            (header || object_is_live(object)))
            return object;
    }
    return NULL;
}

struct census_block *object_block(const void *object, const struct type *type) {
    uintptr_t start = (uintptr_t)object - type->header_bytes;
    struct census_block *block = graph_find(start);
    return block && block->address == start ? block : NULL;
}

static bool bind(void) {
#define BIND(member, name) (api.member = (__typeof__(api.member))python_symbol(name))
    return BIND(dict_next, "PyDict_Next") && BIND(dict_pointer, "_PyObject_GetDictPtr") &&
           BIND(main_interpreter, "PyInterpreterState_Main") &&
           BIND(first_thread, "PyInterpreterState_ThreadHead") &&
           BIND(next_thread, "PyThreadState_Next") && BIND(modules, "PyImport_GetModuleDict") &&
           BIND(type_type, "PyType_Type") && BIND(tuple_type, "PyTuple_Type") &&
           BIND(dict_type, "PyDict_Type");
}

bool objects_open(const struct mappings *mappings) {
    writable = mappings;
    buckets = graph_pages(TYPE_BUCKETS * sizeof(void *));
    if (!bind() || tuple_item(pointer_at(api.dict_type, PYTHON_TYPE_MRO), 0) != api.dict_type)
        return false;
    const void *importer = dict_find(api.modules(), "_frozen_importlib");
    const void *any_class =
        importer ? dict_find(pointer_at(importer, PYTHON_MODULE_DICT), "ModuleSpec") : NULL;
    class_traverse = any_class ? pointer_at(any_class, PYTHON_TYPE_TRAVERSE) : NULL;
    return class_traverse != NULL;
}
