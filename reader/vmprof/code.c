#include "reader/vmprof/code.h"

#include "reader/symbols/demangle.h"

#include <inttypes.h>

enum tag { TAG_INTERPRETED = 1, TAG_JIT = 3, TAG_MACHINE_CODE = 6, TAG_NATIVE = 7 };

enum { MOST_NAME_BYTES = 2048 }; /* vmprof itself cuts names at half of this */

/* Version 0 has machine stacks, in which code ids stand out by their top bits. */
#define OLD_ID_MARK(word) ((word) >> 60 == 7)

void vmprof_code_init(struct vmprof_code *code) {
    *code = (struct vmprof_code){0};
    stacks_init(&code->stacks);
}

void vmprof_code_free(struct vmprof_code *code) {
    table_free(&code->frames);
    stacks_free(&code->stacks);
    table_free(&code->named_ids);
    array_free(&code->names);
}

static uint32_t push(struct vmprof_code *code, uint32_t stack, struct vmprof_frame frame) {
    return stacks_push(&code->stacks, stack, table_intern(&code->frames, &frame) + 1);
}

/* A compiled loop shows twice: as its interpreted frame, and straight after as a JIT frame. Any
 * other JIT frame is a call, inlined or not. */
static uint32_t tagged_stack(struct vmprof_code *code, const uint64_t *entries, size_t count,
                             bool *in_jit) {
    uint32_t stack = STACK_EMPTY;
    for (size_t at = count; at >= 2; at -= 2) {
        uint64_t tag = entries[at - 2], id = entries[at - 1];
        if (tag != TAG_MACHINE_CODE)
            *in_jit = tag == TAG_JIT;
        bool repeats =
            tag == TAG_JIT && at < count && entries[at] == TAG_INTERPRETED && entries[at + 1] == id;
        if (tag == TAG_NATIVE)
            stack = push(code, stack, (struct vmprof_frame){.id = id, .kind = FRAME_NATIVE});
        else if (tag == TAG_INTERPRETED || (tag == TAG_JIT && !repeats))
            stack = push(code, stack, (struct vmprof_frame){.id = id, .kind = FRAME_PYTHON});
    }
    return stack;
}

/* Version 0 shows a compiled loop twice as well. PyPy adds 1 to the id of an interpreted frame, and
 * its later builds also put marks around each run of JIT frames. */
static uint32_t machine_stack(struct vmprof_code *code, const uint64_t *entries, size_t count) {
    enum { MARK_JIT_ENDS = 2, MARK_JIT_BEGINS = 3 };
    uint32_t stack = STACK_EMPTY;
    uint64_t caller = 0;
    bool marked = false, caller_marked = false;
    for (size_t at = count; at-- > 0;) {
        uint64_t word = entries[at], id = word & ~UINT64_C(1);
        if (word == MARK_JIT_BEGINS || word == MARK_JIT_ENDS)
            marked = word == MARK_JIT_BEGINS;
        if (!OLD_ID_MARK(word))
            continue;
        bool enters_jit = marked ? !caller_marked : (caller & 1) && !(word & 1);
        if (!enters_jit || id != (caller & ~UINT64_C(1)))
            stack = push(code, stack, (struct vmprof_frame){.id = id, .kind = FRAME_PYTHON});
        caller = word;
        caller_marked = marked;
    }
    return stack;
}

uint32_t vmprof_code_stack(struct vmprof_code *code, const struct vmprof_decoder *decoder,
                           bool *in_jit) {
    const uint64_t *entries = decoder->entries.items;
    *in_jit = false;
    if (decoder->version == 0)
        return machine_stack(code, entries, decoder->entries.count);
    if (decoder->mode & VMPROF_TAGGED)
        return tagged_stack(code, entries, decoder->entries.count, in_jit);
    uint32_t stack = STACK_EMPTY;
    size_t step = decoder->mode & VMPROF_LINES ? 2 : 1;
    for (size_t at = decoder->entries.count; at >= step; at -= step) {
        struct vmprof_frame frame = {.id = entries[at - 1], .kind = FRAME_PYTHON};
        if (frame.id & 1)
            frame.kind = FRAME_NATIVE;
        else if (step == 2 && entries[at - 2] <= INT32_MAX)
            frame.line = (int32_t)entries[at - 2];
        stack = push(code, stack, frame);
    }
    return stack;
}

void vmprof_code_name(struct vmprof_code *code, const struct vmprof_decoder *decoder,
                      struct capture *capture) {
    const struct names *texts = &capture->catalog.names;
    uint32_t index = table_intern(&code->named_ids, &decoder->id);
    array_resize(&code->names, code->named_ids.count);
    struct vmprof_names *names = &code->names.items[index];
    uint32_t *kept = decoder->marker == VMPROF_CODE_NAME ? &names->code : &names->native;
    uint32_t name =
        capture_name(capture, decoder->text->str, MIN(decoder->text->len, MOST_NAME_BYTES));
    /* CPython reuses ids. Nothing says which name was meant, so this picks as vmprof does. */
    if (strcmp(names_text(texts, name), names_text(texts, *kept)) > 0)
        *kept = name;
}

/* `py:NAME:LINE:FILE` or `n:SYMBOL:LINE:FILE`. Both the name and the file can hold colons. */
static void split_name(struct names *names, const char *text, struct frame *frame) {
    if (g_str_has_prefix(text, "n:"))
        frame->kind = FRAME_NATIVE;
    if (g_str_has_prefix(text, "n:") || g_str_has_prefix(text, "py:"))
        text = strchr(text, ':') + 1;
    const char *colon = strchr(text, ':');
    size_t digits = 0;
    while (colon && !((digits = strspn(colon + 1, "0123456789")) && colon[digits + 1] == ':'))
        colon = strchr(colon + 1, ':');
    frame->function =
        names_intern_bytes(names, text, colon ? (size_t)(colon - text) : strlen(text));
    g_autofree char *plain =
        frame->kind == FRAME_NATIVE ? demangle_symbol(names_text(names, frame->function)) : NULL;
    if (plain)
        frame->function = names_intern(names, plain);
    if (!colon)
        return;
    if (!frame->line)
        frame->line = (int32_t)MIN(g_ascii_strtoull(colon + 1, NULL, 10), INT32_MAX);
    const char *path = colon + digits + 2;
    bool is_binary = frame->kind == FRAME_NATIVE && !frame->line;
    if (!g_str_equal(path, "-"))
        *(is_binary ? &frame->module : &frame->file) = names_intern(names, path);
}

/* FRAME_NONE for a word of version 0 that only looked like an id. */
static uint32_t resolve_frame(struct vmprof_code *code, struct vmprof_frame raw, bool needs_name,
                              struct catalog *catalog) {
    uint32_t index = table_find(&code->named_ids, &raw.id), name = 0;
    if (index != TABLE_ABSENT) {
        /* At exit vmprof writes a native placeholder for every word, Python's ids included. */
        struct vmprof_names names = code->names.items[index];
        name = names.code || raw.kind != FRAME_NATIVE ? names.code : names.native;
    }
    struct frame frame = {.line = raw.line, .kind = (uint16_t)raw.kind};
    if (name)
        split_name(&catalog->names, names_text(&catalog->names, name), &frame);
    else if (needs_name)
        return FRAME_NONE;
    else
        frame.function =
            names_printf(&catalog->names, "<%s 0x%" PRIx64 ">",
                         raw.kind == FRAME_NATIVE ? "native symbol" : "unknown code", raw.id);
    return catalog_frame(catalog, frame);
}

void vmprof_code_resolve(struct vmprof_code *code, const struct vmprof_decoder *decoder,
                         struct capture *capture) {
    struct catalog *catalog = &capture->catalog;
    bool has_names = code->named_ids.count > 0;
    if (!has_names && code->frames.count)
        facts_add(&capture->facts, FACT_WARNING,
                  "functions are shown by their ids, because vmprof writes their names only when "
                  "it is stopped");
    g_autofree uint32_t *frames = memory_new(uint32_t, code->frames.count + 1);
    for (size_t i = 0; i < code->frames.count; i++)
        frames[i + 1] =
            resolve_frame(code, code->frames.items[i], decoder->version == 0 && has_names, catalog);
    g_autofree uint32_t *stacks = memory_new(uint32_t, code->stacks.count);
    for (size_t i = 1; i < code->stacks.count; i++) {
        struct stack raw = code->stacks.items[i];
        stacks[i] = frames[raw.frame] == FRAME_NONE
                        ? stacks[raw.parent]
                        : stacks_push(&catalog->stacks, stacks[raw.parent], frames[raw.frame]);
    }
    for (size_t i = 0; i < capture->sites.count; i++)
        capture->sites.items[i].stack = stacks[capture->sites.items[i].stack];
}
