#include "tracer/census/python/paths.h"

#include "tracer/python/names.h"
#include "tracer/python/text.h"

enum {
    CACHE_SLOTS = 1 << 14,
    MOST_PROBES = 8,
    /* Containers nested deeper, as in a parsed document, have no step of their own. */
    MOST_UNNAMED_STEPS = 4,
    /* Nobody reads a longer path, and a graph of many types would have no end of them. */
    MOST_STEPS = 24,
    MOST_PATHS = CENSUS_SPARE_PATHS / 2, /* the rest is for the native scan */
};

struct common_texts texts;

/* For each path: what its last step was first taken from, and the hash of its key if it has one. */
static struct origin {
    const struct type *owner;
    uint64_t key_hash;
} * origins;

static struct cached_step {
    const struct type *owner;
    uint32_t parent, step, path;
} * steps;

static struct cached_name {
    const void *str;
    uint32_t step;
} * names;

/* The instances that modules have, by address. */
static struct variable { const void *object, *name; } * variables;

void paths_open(void) {
    texts = (struct common_texts){graph_text("[*]"), graph_text("{*}"), graph_text("*"),
                                  graph_text("(storage)"), graph_text("(buffer)")};
    origins = graph_pages(MOST_PATHS * sizeof *origins);
    steps = graph_pages(CACHE_SLOTS * sizeof *steps);
    names = graph_pages(CACHE_SLOTS * sizeof *names);
    variables = graph_pages(CACHE_SLOTS * sizeof *variables);
}

static bool is_identifier(const char *text) {
    for (const char *at = text; *at; at++) {
        bool is_letter = (uint8_t)*at >= 0x80 || *at == '_' || (uint8_t)((*at | 0x20) - 'a') < 26;
        if (!is_letter && (at == text || *at < '0' || *at > '9'))
            return false;
    }
    return *text;
}

uint32_t paths_name(const void *str) {
    struct cached_name *cached = &names[(uintptr_t)str / 16 % CACHE_SLOTS];
    if (cached->str != str) {
        char text[MOST_STEP_BYTES];
        bool is_name =
            object_is(str, TYPE_STR) && is_identifier(python_text(str, text, sizeof text));
        *cached = (struct cached_name){str, is_name ? attribute_step(text) : texts.member};
    }
    return cached->step;
}

static bool is_named(uint32_t step) {
    return step != texts.item && step != texts.member && step != texts.unnamed;
}

/* The path that stands for this step too, or 0. One name in two types may be chance, but not in
 * three. */
static uint32_t find_repeat(uint32_t parent, uint32_t step, const struct type *owner) {
    size_t count = 0;
    if (step == texts.unnamed && graph.paths[parent].text == step)
        return parent;
    if (!is_named(step)) {
        for (uint32_t at = parent; at && !is_named(graph.paths[at].text);
             at = graph.paths[at].parent)
            count++;
        return count >= MOST_UNNAMED_STEPS ? parent : 0;
    }
    for (uint32_t at = parent; at; at = graph.paths[at].parent)
        if (graph.paths[at].text == step && (paths_ends_in(at, owner) || ++count == 2))
            return at;
    return 0;
}

static uint32_t find_below(uint32_t parent, uint32_t step, struct origin origin) {
    uint32_t path = find_repeat(parent, step, origin.owner);
    size_t count = graph.segment->path_count;
    if (path)
        return path;
    /* A cycle has no beginning, so steps in one would be a matter of chance. */
    if (graph.paths[parent].flags & TRACE_REFERENCE_CYCLES ||
        graph.paths[parent].depth >= MOST_STEPS || count >= MOST_PATHS)
        return parent;
    path = graph_path((struct census_path){.parent = parent, .text = step});
    if (path == count)
        origins[path] = origin;
    return path;
}

static ALWAYS_INLINE uint32_t below(uint32_t parent, uint32_t step, struct origin origin) {
    struct cached_step *cached = &steps[(parent * 40503 + step) % CACHE_SLOTS];
    if (cached->parent != parent || cached->step != step || cached->owner != origin.owner)
        *cached =
            (struct cached_step){origin.owner, parent, step, find_below(parent, step, origin)};
    return cached->path;
}

uint32_t paths_below(uint32_t parent, uint32_t step, const struct type *owner) {
    return step ? below(parent, step, (struct origin){.owner = owner}) : parent;
}

uint32_t paths_below_key(uint32_t parent, const void *key, const struct type *owner) {
    uint32_t step = paths_name(key);
    uint64_t hash = is_named(step) ? PYTHON_FIELD(uint64_t, key, PYTHON_STR_HASH) : 0;
    return step ? below(parent, step, (struct origin){owner, hash}) : parent;
}

/* The object's slot, or an empty one for it; NULL if those near its place are all taken. */
static struct variable *variable_slot(const void *object) {
    for (size_t i = 0; i < MOST_PROBES; i++) {
        struct variable *slot = &variables[((uintptr_t)object / 16 + i) % CACHE_SLOTS];
        if (!slot->object || slot->object == object)
            return slot;
    }
    return NULL;
}

/* A string or a number is data, whichever variable has it too. */
static bool may_be_named_key(const void *object) {
    const struct type *type = object_type(object);
    return type->is_class && (type->kind == KIND_PLAIN || type->kind == KIND_OTHER);
}

void paths_note_variable(const void *name, const void *object) {
    struct variable *slot = may_be_named_key(object) ? variable_slot(object) : NULL;
    if (slot && !slot->object && object_is(name, TYPE_STR))
        *slot = (struct variable){object, name};
}

uint32_t paths_below_variable(uint32_t parent, const void *key) {
    const struct variable *slot = variable_slot(key);
    char text[MOST_STEP_BYTES] = "[", room[MOST_STEP_BYTES - 2];
    const char *name = slot && slot->object ? python_text(slot->name, room, sizeof room) : "";
    if (!is_identifier(name))
        return 0;
    size_t length = strnlen(name, sizeof room - 1);
    memcpy(text + 1, name, length);
    text[1 + length] = ']';
    return below(parent, graph_text(text),
                 (struct origin){.key_hash = PYTHON_FIELD(uint64_t, slot->name, PYTHON_STR_HASH)});
}

bool paths_ends_in(uint32_t path, const struct type *owner) {
    return path < MOST_PATHS && origins[path].owner == owner && is_named(graph.paths[path].text);
}

/* The collector merges the paths that become equal. */
void paths_hide_data(void) {
    for (size_t i = 1; i < graph.segment->path_count && i < MOST_PATHS; i++)
        if (origins[i].key_hash && !python_names_has(origins[i].key_hash))
            graph.paths[i].text = texts.member;
}
