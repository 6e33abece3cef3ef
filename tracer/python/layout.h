/* Where each version of CPython keeps what the recorder reads, in bytes from the start of a struct.
 * They stand here so that building needs no Python. docs/architecture.md says how to add one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A member that a version does not have is 0. */
struct python_layout {
    uint16_t minor;
    /* PyThreadState. From 3.11 to 3.12 the innermost frame is found through the innermost loop. */
    uint16_t thread_id, thread_frame, thread_loop;
    uint16_t thread_depth, thread_depth_left; /* of recursion: the first, less the second */
    /* Up to 3.12: what each running evaluation loop keeps on the native stack. */
    uint16_t loop_frame, loop_previous;
    /* A frame. Its instruction is an index in 3.10, and later an address. From 3.12 on, each loop
     * puts a frame of its own on the native stack, which is told by its owner. */
    uint16_t frame_previous, frame_code, frame_instruction, frame_owner;
    /* PyCodeObject. Its instructions are a bytes object in 3.10, and later follow it. */
    uint16_t code_name, code_file, code_first_line, code_first_traceable, code_instructions,
        code_bytes;
    /* What comes before the characters of a compact str. */
    uint16_t ascii_bytes, compact_bytes;

    /* The rest is for censuses. The two sizes only bound a search, so they need not be exact. */
    uint32_t thread_bytes, interpreter_bytes;
    uint16_t thread_dict, thread_context;
    uint16_t frame_globals, frame_namespace, frame_variables;
    /* A generator points to its frame in 3.10. Later a frame is no object: a generator has one in
     * it, and so may a frame object. */
    uint16_t frame_object_frame, frame_object_data, generator_frame, generator_state;
    /* Tuples of names. From 3.11 on, the variables include the cells and the free ones. */
    uint16_t code_names, code_variables, code_cells, code_free;
    uint16_t code_argument_count, code_stack_size;
    uint16_t type_shared_keys, tuple_items;
    uint16_t exception_traceback; /* its context and its cause follow */
};

/* The same in every version. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16, /* of one with items, and the length of a str */
    PYTHON_STR_STATE = 32,
    PYTHON_STR_HASH = 24,
    PYTHON_STR_POINTERS = 40, /* to its other encodings, up to its characters */
    PYTHON_TYPE_NAME = 24,
    PYTHON_TYPE_BASIC_SIZE = 32,
    PYTHON_TYPE_DEALLOC = 48,
    PYTHON_TYPE_FLAGS = 168,
    PYTHON_TYPE_TRAVERSE = 184,
    PYTHON_TYPE_WEAK_LIST = 208,
    PYTHON_TYPE_MEMBERS = 240,
    PYTHON_TYPE_BASE = 256,
    PYTHON_TYPE_DICT = 264,
    PYTHON_TYPE_DICT_OFFSET = 288,
    PYTHON_TYPE_IS_GC = 328,
    PYTHON_TYPE_MRO = 344,
    PYTHON_THREAD_NEXT = 8,
    PYTHON_THREAD_INTERPRETER = 16,
    PYTHON_LIST_ITEMS = 24,
    PYTHON_DICT_KEYS = 32,
    PYTHON_DICT_VALUES = 40,
    PYTHON_KEYS_LOG2_INDEX_BYTES = 9, /* these three from 3.11 on */
    PYTHON_KEYS_COUNT = 24,
    PYTHON_KEYS_INDEX = 32,
    PYTHON_SET_TABLE = 40,
    PYTHON_BYTEARRAY_BYTES = 32,
    PYTHON_MODULE_DICT = 16,
    PYTHON_FUNCTION_GLOBALS = 16,
    PYTHON_FUNCTION_CODE = 48,
    PYTHON_FUNCTION_DEFAULTS = 56,
    PYTHON_FUNCTION_KEYWORD_DEFAULTS = 64,
    PYTHON_FUNCTION_CLOSURE = 72,
    PYTHON_EXCEPTION_ARGS = 24,
    PYTHON_TRACEBACK_NEXT = 16,
    PYTHON_FIRST_LOOP_OWNER = 3,
    PYTHON_INSTRUCTION_BYTES = 2,
};

struct python_member { /* PyMemberDef */
    const char *name;
    int type;
    size_t offset;
    int flags;
    const char *doc;
};

#define PYTHON_FIELD(type, object, offset) (*(type *)((const char *)(object) + (offset)))

/* NULL for a version that is not known. */
const struct python_layout *python_layout_find(unsigned major, unsigned minor);
