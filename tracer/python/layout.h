/* Where each version of CPython keeps what the recorder reads, in bytes from the start of a struct.
 * They stand here so that building needs no Python. docs/python.md says how to add a version. */
#pragma once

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
};

/* The same in every version. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16, /* of one with items, and the length of a str */
    PYTHON_STR_STATE = 32,
    PYTHON_TYPE_DEALLOC = 48,
    PYTHON_TYPE_MEMBERS = 240,
    PYTHON_FIRST_LOOP_OWNER = 3,
    PYTHON_INSTRUCTION_BYTES = 2,
};

#define PYTHON_FIELD(type, object, offset) (*(type *)((const char *)(object) + (offset)))

/* NULL for a version that is not known. */
const struct python_layout *python_layout_find(unsigned major, unsigned minor);
