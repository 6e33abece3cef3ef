#include "tracer/python/lines.h"

#include "tracer/process.h"
#include "tracer/python/names.h"
#include "tracer/python/text.h"
#include "tracer/stacks/codes.h"
#include "tracer/transport/channel.h"

_Alignas(1 << 16) struct python_line python_lines[PYTHON_CACHED_LINES];
atomic_uint python_lines_version;

static void (*next_dealloc)(void *code);
static atomic_bool is_watching;

/* A frame that has not reached its first line is its caller's doing: it is making its cells, or its
 * generator. The interpreter's own trampolines never get further. */
static bool has_begun(const void *code, int32_t index) {
    size_t first = python.layout.code_first_traceable;
    return PYTHON_FIELD(void *, code, PYTHON_OBJECT_TYPE) == python.code_type &&
           (!first || index >= PYTHON_FIELD(int, code, first));
}

NOINLINE void python_line_fill(struct python_line *slot, const void *code, int32_t index) {
    static char name[CHANNEL_TEXT_BYTES], file[CHANNEL_TEXT_BYTES];
    const struct python_layout *layout = &python.layout;
    slot->index = (uint32_t)index;
    slot->function = slot->line = 0;
    if (has_begun(code, index)) {
        slot->function = codes_intern(
            python_text(PYTHON_FIELD(void *, code, layout->code_name), name, sizeof name),
            python_text(PYTHON_FIELD(void *, code, layout->code_file), file, sizeof file),
            PYTHON_FIELD(uint32_t, code, layout->code_first_line), TRACE_PYTHON_CODE);
        int line = python.line_at(code, index * PYTHON_INSTRUCTION_BYTES);
        slot->line = line > 0 ? (uint32_t)line : 0;
    }
    atomic_store_explicit(&slot->code, code, memory_order_relaxed);
}

static size_t count_instructions(const void *code) {
    if (!python.layout.code_bytes)
        return PYTHON_FIELD(size_t, code, PYTHON_OBJECT_SIZE);
    const void *bytes = PYTHON_FIELD(void *, code, python.layout.code_bytes);
    return bytes ? PYTHON_FIELD(size_t, bytes, PYTHON_OBJECT_SIZE) / PYTHON_INSTRUCTION_BYTES : 0;
}

/* It needs no lock: at worst it empties a slot that another thread has just filled. */
static void forget_code(void *code) {
    if (process.takes_censuses)
        python_names_note(code);
    size_t count = count_instructions(code);
    for (size_t i = 0; i <= count && i < PYTHON_CACHED_LINES; i++) {
        struct python_line *slot = python_line_slot(code, i);
        if (atomic_load_explicit(&slot->code, memory_order_relaxed) == code)
            atomic_store_explicit(&slot->code, NULL, memory_order_relaxed);
    }
    python_lines_version++;
    next_dealloc(code);
}

static __typeof__(next_dealloc) *dealloc_slot(void) {
    return &PYTHON_FIELD(__typeof__(next_dealloc), python.code_type, PYTHON_TYPE_DEALLOC);
}

void python_lines_watch(void) {
    if (atomic_exchange(&is_watching, true))
        return;
    next_dealloc = *dealloc_slot();
    atomic_thread_fence(memory_order_release);
    *dealloc_slot() = forget_code;
}

void python_lines_unwatch(void) {
    if (*dealloc_slot() == forget_code) {
        *dealloc_slot() = next_dealloc;
        is_watching = false;
    }
}

void python_lines_restart(void) {
    madvise(python_lines, sizeof python_lines, MADV_DONTNEED);
    python_lines_version++;
}
