/* Finds CPython among the loaded binaries, and checks that it is one that can be read. */
#pragma once

#include "tracer/python/layout.h"
#include "tracer/symbols.h"

enum python_state {
    PYTHON_ABSENT,
    PYTHON_UNSUPPORTED,
    PYTHON_STARTING, /* found, but not yet running; or being finalized */
    PYTHON_RUNNING,  /* its frames can be read */
};

enum {
    /* PYMEM_DOMAIN_MEM and PYMEM_DOMAIN_OBJ. The raw domain is malloc() itself. */
    PYTHON_FIRST_DOMAIN = 1,
    PYTHON_DOMAINS = 2,
    PYTHON_ARENA_BYTES = 1 << 20,
    PYTHON_SMALL_BYTES = 512, /* pymalloc leaves larger blocks, and empty ones, to malloc() */
};

struct python_allocator { /* PyMemAllocatorEx */
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
};

extern struct python {
    _Atomic enum python_state state;
    struct python_layout layout;
    uint32_t version; /* as sys.hexversion */
    bool is_program;  /* the process ends when the interpreter does */
    struct address_range interpreter, program, c_library;
    void *code_type;
    size_t code_line_table; /* where a code object has it */
    /* None of these takes a lock or memory, or needs the GIL; but the last. */
    void *(*this_thread)(void);
    void *(*gil_holder)(void); /* the same, faster, for a caller that has the GIL */
    void *(*main_interpreter)(void);
    void *(*first_thread)(const void *interpreter);
    int (*is_finalizing)(void);
    int (*has_gil)(void);
    int (*line_at)(const void *code, int offset_bytes);
    void (*get_allocator)(int domain, struct python_allocator *allocator);
    void (*set_allocator)(int domain, struct python_allocator *allocator);
} python;

static ALWAYS_INLINE bool python_is(enum python_state state) {
    return atomic_load_explicit(&python.state, memory_order_acquire) == state;
}

static ALWAYS_INLINE bool python_is_readable(void) {
    return atomic_load_explicit(&python.state, memory_order_acquire) >= PYTHON_STARTING;
}

/* What is_finalizing() reads, while the interpreter runs; otherwise a word that is 0. */
extern const volatile uintptr_t *python_finalizing_word;

/* For calls that cannot afford to ask the interpreter. */
static ALWAYS_INLINE bool python_may_be_ending(void) {
    return UNLIKELY(*python_finalizing_word);
}

/* Makes it PYTHON_RUNNING, or PYTHON_STARTING again. */
void python_set_running(bool is_running);

/* For each binary, once it has been relocated. Needs the ring's lock, if there is a ring. */
void python_examine(const struct dl_phdr_info *image);

/* What the interpreter exports under that name, or NULL. */
void *python_symbol(const char *name);

/* Whether the caller's thread state is laid out as expected. If not, the state changes. */
bool python_check_thread(const void *thread_state);

/* As the environment chooses it. */
const char *python_allocator_name(void);

/* Tells a new capture what is known about the interpreter. Needs the ring's lock. */
void python_describe(void);
