#include "tracer/census/python/walk.h"

#include "tracer/python/names.h"

enum {
    WORD = sizeof(void *),
    /* In a larger namespace, a key gets a path only if code is already known to name it. */
    MOST_UNPROVEN_KEYS = 1000,
    MOST_CONSTANT_KEYS = 32,
    REFERENCE_TAG_BITS = 3, /* of a frame's variable, from 3.14 on; all are set in a bare integer */
    MANAGED_DICT = -3 * WORD,
    MANAGED_VALUES = -4 * WORD, /* in 3.11 */
    INLINE_VALUES_ARE_VALID = 3,
    MOST_VALUES_BYTES = 512,
    GENERATOR_COMPLETED = 1,
};

/* An object whose references are being followed. */
struct owner {
    const void *object;
    const struct type *type; /* NULL for a frame */
    uint32_t path;
    uint32_t other_step; /* for the references that have no name */
};

static struct marks seen, reserved;
static struct queue objects, classes;
struct queue walk_opaque_objects;

bool walk_has_seen(const void *object) {
    return marks_has(&seen, object);
}

void walk_reach(const void *object, uint32_t path) {
    if (object && marks_add(&seen, object))
        queue_add(&objects, (struct task){object, .path = path});
}

bool walk_reserve(const void *object) {
    return object && marks_add(&seen, object) && marks_add(&reserved, object);
}

void walk_release(const void *object, uint32_t path) {
    if (marks_remove(&reserved, object))
        queue_add(&objects, (struct task){object, .path = path});
}

static bool is_new(const void *object) {
    return object && !walk_has_seen(object);
}

/* From one link of a chain or a tree to the next, the path stays as it is. */
static bool is_next_link(const struct owner *owner, const void *object) {
    return owner->type && paths_ends_in(owner->path, owner->type) &&
           type_address(object) == owner->type->address;
}

static void reach_by(const struct owner *owner, const void *object, uint32_t step) {
    if (is_new(object))
        walk_reach(object, is_next_link(owner, object)
                               ? owner->path
                               : paths_below(owner->path, step, owner->type));
}

static void reach_field(const struct owner *owner, ptrdiff_t offset, const char *name) {
    const void *object = pointer_at(owner->object, offset);
    if (is_new(object))
        reach_by(owner, object, attribute_step(name));
}

static void reach_by_key(const struct owner *owner, const void *object, const void *key) {
    if (is_new(object))
        walk_reach(object, is_next_link(owner, object)
                               ? owner->path
                               : paths_below_key(owner->path, key, owner->type));
}

static void charge_storage(struct census_block *block, uint32_t path) {
    if (block && !block->path) {
        block->path = path;
        block->type = texts.storage;
    }
}

static void hold_storage(const void *start, uint32_t path) {
    struct census_block *block = graph_find((uintptr_t)start);
    if (block && block->address == (uintptr_t)start)
        charge_storage(block, path);
}

/* An array of values may begin some bytes into its block. */
static void hold_values(const void *values, uint32_t path) {
    struct census_block *block = graph_find((uintptr_t)values);
    if (block && census_size(block) <= MOST_VALUES_BYTES)
        charge_storage(block, path);
}

/* A dict with separate values shares its keys with a class. */
static void hold_table(const void *dict, uint32_t path) {
    const void *values = pointer_at(dict, PYTHON_DICT_VALUES);
    if (values)
        hold_values(values, path);
    else
        hold_storage(pointer_at(dict, PYTHON_DICT_KEYS), path);
}

static bool is_defined_in(const void *object, const void *globals, const void *module_name) {
    enum kind kind = object_type(object)->kind;
    if (kind == KIND_FUNCTION)
        return pointer_at(object, PYTHON_FUNCTION_GLOBALS) == globals;
    return kind == KIND_TYPE && module_name && type_flags(object) & TYPE_HEAP &&
           dict_find(pointer_at(object, PYTHON_TYPE_DICT), "__module__") == module_name;
}

bool walk_reserve_module(const void *module) {
    if (!walk_reserve(module))
        return false;
    const void *globals = pointer_at(module, PYTHON_MODULE_DICT), *key, *value;
    const void *name = dict_find(globals, "__name__");
    walk_reserve(globals);
    for (ssize_t at = 0; globals && api.dict_next(globals, &at, &key, &value);) {
        if (is_defined_in(value, globals, name))
            walk_reserve(value);
        else
            paths_note_variable(key, value);
    }
    return true;
}

/* A dict whose keys are the owner's attributes or variables. It counts as the owner's storage. */
static void follow_namespace(const struct owner *owner, const void *dict) {
    if (!dict || type_address(dict) != api.dict_type) {
        reach_by(owner, dict, texts.unnamed);
        return;
    }
    bool is_module = owner->type && owner->type->kind == KIND_MODULE;
    if (!marks_add(&seen, dict) && !(is_module && marks_remove(&reserved, dict)))
        return;
    charge_storage(object_block(dict, object_type(dict)), owner->path);
    hold_table(dict, owner->path);
    const void *key, *value, *name = is_module ? dict_find(dict, "__name__") : NULL;
    bool is_large = object_length(dict) > MOST_UNPROVEN_KEYS;
    for (ssize_t at = 0; api.dict_next(dict, &at, &key, &value);) {
        if (is_module && marks_has(&reserved, value) && is_defined_in(value, dict, name))
            walk_release(value, paths_below_key(owner->path, key, owner->type));
        else if (is_large && !(object_is(key, TYPE_STR) &&
                               python_names_has(PYTHON_FIELD(uint64_t, key, PYTHON_STR_HASH))))
            reach_by(owner, value, texts.member);
        else
            reach_by_key(owner, value, key);
        reach_by(owner, key, texts.member);
    }
}

/* The attributes of an instance that has no dict: its class has their names. */
static void follow_values(const struct owner *owner, const void *const *values) {
    const void *keys = pointer_at(owner->type->address, python.layout.type_shared_keys);
    if (!values || !keys)
        return;
    size_t index_bytes = (size_t)1 << PYTHON_FIELD(uint8_t, keys, PYTHON_KEYS_LOG2_INDEX_BYTES);
    const void *const *entries = &PYTHON_FIELD(const void *, keys, PYTHON_KEYS_INDEX + index_bytes);
    for (size_t i = 0; i < PYTHON_FIELD(size_t, keys, PYTHON_KEYS_COUNT); i++)
        reach_by_key(owner, values[i], entries[2 * i]);
}

static void follow_attributes(const struct owner *owner) {
    const void *object = owner->object;
    unsigned minor = python.layout.minor;
    if (minor == 10 || !(owner->type->flags & TYPE_MANAGED_DICT)) {
        const void **dict = api.dict_pointer(object);
        follow_namespace(owner, dict ? *dict : NULL);
        return;
    }
    const char *dict = pointer_at(object, MANAGED_DICT);
    const void *values = minor == 11 ? pointer_at(object, MANAGED_VALUES) : NULL;
    if (minor == 12 && (uintptr_t)dict & 1) {
        values = dict + 1;
        dict = NULL;
    }
    hold_values(values, owner->path);
    if (minor >= 13 && owner->type->flags & TYPE_INLINE_VALUES) {
        const char *header = (const char *)object +
                             PYTHON_FIELD(size_t, owner->type->address, PYTHON_TYPE_BASIC_SIZE);
        values = header[INLINE_VALUES_ARE_VALID] ? header + WORD : NULL;
    }
    follow_values(owner, values);
    follow_namespace(owner, dict);
}

/* A small dict's keys may be constants, as those of an aiohttp application are. */
static void follow_members(const struct owner *owner) {
    bool is_small = object_length(owner->object) <= MOST_CONSTANT_KEYS;
    const void *key, *value;
    uint32_t path = 0;
    hold_table(owner->object, owner->path);
    for (ssize_t at = 0; api.dict_next(owner->object, &at, &key, &value);) {
        path = path ? path : paths_below(owner->path, texts.member, owner->type);
        uint32_t named = is_small && is_new(value) ? paths_below_variable(owner->path, key) : 0;
        walk_reach(value, named ? named : path);
        walk_reach(key, path);
    }
}

const void *frame_code(const void *frame) {
    return (const void *)(PYTHON_FIELD(uintptr_t, frame, python.layout.frame_code) &
                          ~(uintptr_t)REFERENCE_TAG_BITS);
}

const void *walk_frame(const void *frame, uint32_t path) {
    const struct python_layout *layout = &python.layout;
    const struct owner owner = {frame, .path = path};
    const void *code = frame_code(frame);
    const uintptr_t *variable = &PYTHON_FIELD(uintptr_t, frame, layout->frame_variables);
    const uint16_t groups[] = {layout->code_variables, layout->code_cells, layout->code_free};
    for (size_t group = 0; group < sizeof groups / sizeof *groups && groups[group]; group++) {
        const void *names = pointer_at(code, groups[group]);
        for (size_t i = 0; i < object_length(names); i++, variable++)
            if ((*variable & REFERENCE_TAG_BITS) != REFERENCE_TAG_BITS)
                reach_by(&owner, (const void *)(*variable & ~(uintptr_t)REFERENCE_TAG_BITS),
                         paths_name(tuple_item(names, i)));
    }
    follow_namespace(&owner, pointer_at(frame, layout->frame_namespace));
    walk_reach(code, path);
    return variable;
}

/* The last items of a tuple go by the names that end before `end`. */
static void follow_named_items(const struct owner *owner, const void *tuple, const void *names,
                               size_t end) {
    for (size_t left = object_length(tuple); left && end && end <= object_length(names);)
        reach_by(owner, tuple_item(tuple, --left), paths_name(tuple_item(names, --end)));
    walk_reach(tuple, owner->path);
}

static void follow_function(const struct owner *owner) {
    const struct python_layout *layout = &python.layout;
    const void *function = owner->object, *code = pointer_at(function, PYTHON_FUNCTION_CODE);
    const void *variables = pointer_at(code, layout->code_variables);
    const void *free = layout->code_free ? pointer_at(code, layout->code_free) : variables;
    follow_named_items(owner, pointer_at(function, PYTHON_FUNCTION_CLOSURE), free,
                       object_length(free));
    follow_named_items(owner, pointer_at(function, PYTHON_FUNCTION_DEFAULTS), variables,
                       (size_t)PYTHON_FIELD(int, code, layout->code_argument_count));
    const void *defaults = pointer_at(function, PYTHON_FUNCTION_KEYWORD_DEFAULTS), *key, *value;
    for (ssize_t at = 0; defaults && api.dict_next(defaults, &at, &key, &value);)
        for (size_t i = 0; i < object_length(variables); i++)
            if (tuple_item(variables, i) == key)
                reach_by(owner, value, paths_name(key));
    const void *globals = pointer_at(function, PYTHON_FUNCTION_GLOBALS);
    if (is_new(globals)) { /* they are no module's */
        struct owner scope = *owner;
        scope.path = paths_below(owner->path, attribute_step("__globals__"), owner->type);
        follow_namespace(&scope, globals);
    }
}

/* A frame object that only shows a running frame leaves the variables to its thread. */
static void follow_frame_object(const struct owner *owner) {
    const struct python_layout *layout = &python.layout;
    const char *frame = (const char *)owner->object + layout->frame_object_data;
    if (!layout->frame_object_frame ||
        pointer_at(owner->object, layout->frame_object_frame) == frame)
        walk_frame(frame, owner->path);
}

const void *generator_frame(const void *generator) {
    const struct python_layout *layout = &python.layout;
    if (!layout->generator_state)
        return pointer_at(generator, layout->generator_frame);
    return PYTHON_FIELD(int8_t, generator, layout->generator_state) < GENERATOR_COMPLETED
               ? (const char *)generator + layout->generator_frame
               : NULL;
}

static void follow_generator(const struct owner *owner) {
    const void *frame = generator_frame(owner->object);
    if (!python.layout.generator_state)
        walk_reach(frame, owner->path);
    else if (frame)
        walk_frame(frame, owner->path);
}

static void follow_exception(const struct owner *owner) {
    ptrdiff_t traceback = python.layout.exception_traceback;
    reach_field(owner, PYTHON_EXCEPTION_ARGS, "args");
    reach_field(owner, traceback, "__traceback__");
    reach_field(owner, traceback + 2 * (ptrdiff_t)WORD, "__cause__");
    reach_field(owner, traceback + WORD, "__context__");
}

static void hold_encodings(const struct owner *owner) {
    enum { IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };
    uint32_t state = PYTHON_FIELD(uint32_t, owner->object, PYTHON_STR_STATE);
    ptrdiff_t end = !(state & IS_COMPACT) ? python.layout.compact_bytes + WORD
                    : state & IS_ASCII    ? python.layout.ascii_bytes
                                          : python.layout.compact_bytes;
    for (ptrdiff_t offset = PYTHON_STR_POINTERS; offset < end; offset += WORD)
        hold_storage(pointer_at(owner->object, offset), owner->path);
}

/* A threading.local has a dict of the threads' namespaces. */
static int visit_thread_local(const void *object, void *owner) {
    const void *key, *value;
    if (type_address(object) == api.dict_type && is_new(object))
        for (ssize_t at = 0; api.dict_next(object, &at, &key, &value);)
            follow_namespace(owner, value);
    return 0;
}

/* An lru_cache gives its own fields, of which one dict is the cache, and what it has cached. */
static int visit_lru_cache(const void *object, void *context) {
    const struct owner *owner = context;
    uint32_t cache = paths_below(owner->path, owner->other_step, owner->type);
    bool is_field = object == owner->type->address;
    for (ptrdiff_t offset = 0; offset < (ptrdiff_t)owner->type->opaque_bytes; offset += WORD)
        is_field |= pointer_at(owner->object, offset) == object;
    if (!is_field)
        walk_reach(object, paths_below(cache, texts.member, NULL));
    else if (type_address(object) == api.dict_type)
        walk_reach(object, cache);
    return 0;
}

/* From 3.12 on, a BytesIO gives the bytes object that serves as its buffer. */
static int visit_stream(const void *object, void *context) {
    const struct owner *owner = context;
    if (!object_is(object, TYPE_GC) && marks_add(&seen, object))
        hold_storage(object, owner->path);
    return 0;
}

static int visit_other(const void *object, void *context) {
    const struct owner *owner = context;
    if (is_new(object) && object != owner->type->address)
        walk_reach(object, paths_below(owner->path, owner->other_step, owner->type));
    return 0;
}

/* Gives the step for the references that are left. The parts of a function, a class or a frame
 * have none: they go with it. */
static uint32_t follow_kind(struct owner *owner) {
    const void *object = owner->object;
    switch (owner->type->kind) {
    case KIND_STR:
        hold_encodings(owner);
        break;
    case KIND_BYTEARRAY:
        hold_storage(pointer_at(object, PYTHON_BYTEARRAY_BYTES), owner->path);
        break;
    case KIND_LIST:
        hold_storage(pointer_at(object, PYTHON_LIST_ITEMS), owner->path);
        return texts.item;
    case KIND_TUPLE:
    case KIND_DEQUE:
        return texts.item;
    case KIND_DICT:
        follow_members(owner);
        break;
    case KIND_SET:
        hold_storage(pointer_at(object, PYTHON_SET_TABLE), owner->path);
        return texts.member;
    case KIND_FUNCTION:
        follow_function(owner);
        return 0;
    case KIND_CODE:
        python_names_note(object);
        return 0;
    case KIND_GENERATOR:
        follow_generator(owner);
        return 0;
    case KIND_FRAME:
        follow_frame_object(owner);
        return 0;
    case KIND_TRACEBACK:
        reach_field(owner, PYTHON_TRACEBACK_NEXT, "tb_next");
        break;
    case KIND_EXCEPTION:
        follow_exception(owner);
        break;
    case KIND_THREAD_LOCAL:
        object_traverse(object, visit_thread_local, owner);
        return 0;
    case KIND_LRU_CACHE:
        owner->other_step = attribute_step("cache");
        object_traverse(object, visit_lru_cache, owner);
        return 0;
    case KIND_CELL:
    case KIND_TYPE:
        return 0;
    case KIND_STREAM:
        object_traverse(object, visit_stream, owner);
        return 0;
    default:
        break;
    }
    return texts.unnamed;
}

static void follow(struct task task) {
    const void *object = task.address;
    struct type *type = object_type(object);
    struct owner owner = {object, type, .path = task.path};
    struct census_block *block = object_block(object, type);
    if (block) {
        block->path = task.path;
        block->type = type->name;
    }
    if (!type->is_queued) {
        type->is_queued = true;
        queue_add(&classes, (struct task){type->address, .detail = type->name});
    }
    if (type->opaque_bytes)
        queue_add(&walk_opaque_objects, (struct task){object, .path = task.path});
    if (type->has_dict)
        follow_attributes(&owner);
    owner.other_step = follow_kind(&owner);
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++)
        reach_by(&owner, pointer_at(object, field->offset), field->step);
    if (type->flags & TYPE_GC && type->address != api.dict_type)
        object_traverse(object, visit_other, &owner);
}

void walk_drain(void) {
    queue_drain(&objects, follow);
}

static void reach_class(struct task task) {
    if (is_new(task.address))
        walk_reach(task.address, graph_path((struct census_path){.text = task.detail}));
}

bool walk_classes(void) {
    bool has_any = !queue_is_empty(&classes);
    queue_drain(&classes, reach_class);
    walk_drain();
    return has_any;
}
