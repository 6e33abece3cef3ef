#include "tracer/python/sampled_lines.h"

#include "tracer/peek.h"
#include "tracer/python/text.h"
#include "tracer/stacks/codes.h"
#include "tracer/transport/channel.h"

enum { BYTES_CONTENT = 32, MOST_TABLE_BYTES = 1 << 24 };

/* A freed object keeps its type, but has 0 or an allocator's pointer in place of its count. The
 * top 16 bits of a count may be flags. */
static bool is_alive(const void *code) {
    uint64_t count = PEEK(uint64_t, code, 0);
    return PEEK(void *, code, PYTHON_OBJECT_TYPE) == python.code_type && (uint32_t)count &&
           !(uint16_t)(count >> 32);
}

static bool has_instruction(const void *code, int32_t index) {
    size_t bytes = python.layout.code_bytes;
    int64_t count = bytes ? PEEK(int64_t, PEEK(void *, code, bytes), PYTHON_OBJECT_SIZE) /
                                PYTHON_INSTRUCTION_BYTES
                          : PEEK(int64_t, code, PYTHON_OBJECT_SIZE);
    return index >= -1 && index < count;
}

struct table {
    const void *bytes;
    size_t at, size;
};

static uint8_t next_byte(struct table *table) {
    return table->at < table->size ? PEEK(uint8_t, table->bytes, BYTES_CONTENT + table->at++) : 0;
}

/* 3.10: pairs of a length in bytes, and the change of line for it. */
static int find_in_pairs(struct table table, int line, int32_t index) {
    enum { NO_LINE = -128 };
    for (int32_t end = 0; table.at < table.size && end <= index * PYTHON_INSTRUCTION_BYTES;) {
        end += next_byte(&table);
        int change = (int8_t)next_byte(&table); // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
        line += change == NO_LINE ? 0 : change;
    }
    return line;
}

static int read_change(struct table *table) {
    enum { MORE = 1 << 6 };
    uint32_t number = 0;
    for (unsigned shift = 0, byte = MORE; byte & MORE && shift < 32; shift += 6)
        number |= ((byte = next_byte(table)) & (MORE - 1)) << shift;
    return number & 1 ? -(int)(number >> 1) : (int)(number >> 1);
}

/* 3.11 on: only an entry's first byte has the top bit, above its form and its length. */
static int find_in_locations(struct table table, int line, int32_t index) {
    enum { IS_HEAD = 0x80, FORM_SAME_LINE = 10, FORM_NO_COLUMNS = 13, FORM_NO_LINE = 15 };
    for (int32_t end = 0; table.at < table.size && end <= index;) {
        uint8_t head = next_byte(&table);
        if (!(head & IS_HEAD))
            continue;
        int form = head >> 3 & 15;
        if (form >= FORM_SAME_LINE && form != FORM_NO_LINE)
            line += form < FORM_NO_COLUMNS ? form - FORM_SAME_LINE : read_change(&table);
        end += (head & 7) + 1;
    }
    return line;
}

/* An instruction without a line, such as some jumps of a loop, gets that of the one before. */
static uint32_t find_line(const void *code, int first_line, int32_t index) {
    struct table table = {.bytes = PEEK(void *, code, python.code_line_table)};
    table.size = PEEK(size_t, table.bytes, PYTHON_OBJECT_SIZE) % MOST_TABLE_BYTES;
    int line =
        (python.layout.code_bytes ? find_in_pairs : find_in_locations)(table, first_line, index);
    return line > 0 ? (uint32_t)line : 0;
}

static void fill(struct python_line *slot, const void *code, int32_t index) {
    static char name[CHANNEL_TEXT_BYTES], file[CHANNEL_TEXT_BYTES];
    const struct python_layout *layout = &python.layout;
    slot->index = (uint32_t)index;
    slot->function = slot->line = 0;
    if (!layout->code_first_traceable || index >= PEEK(int, code, layout->code_first_traceable)) {
        int first_line = PEEK(int, code, layout->code_first_line);
        slot->function =
            codes_intern(python_peek_text(PEEK(void *, code, layout->code_name), name, sizeof name),
                         python_peek_text(PEEK(void *, code, layout->code_file), file, sizeof file),
                         (uint32_t)first_line, TRACE_PYTHON_CODE);
        slot->line = find_line(code, first_line, index);
    }
    slot->code = code;
}

bool python_sampled_step(struct python_position at, struct step *step) {
    int32_t index = python_index(at);
    struct python_line *slot = python_line_slot(at.code, (size_t)index + 1);
    if (!at.code)
        return false;
    if (slot->code != at.code || slot->index != (uint32_t)index) {
        if (!is_alive(at.code) || !has_instruction(at.code, index))
            return false;
        fill(slot, at.code, index);
        peek_begin();
        if (!is_alive(at.code)) { /* another thread has freed it, and may have missed the slot */
            slot->code = NULL;
            return false;
        }
    }
    *step = (struct step){.code = slot->function, .line = slot->line};
    return true;
}
