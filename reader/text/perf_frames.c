#include "reader/text/perf_frames.h"

#include "base/text.h"
#include "reader/symbols/demangle.h"

#define PYTHON_PREFIX "py::"
#define ARROW "->"

void perf_frames_free(struct perf_frames *frames) {
    array_free(&frames->chain);
    array_free(&frames->demangled);
}

/* Python 3.12 and later name their frames "py::FUNCTION:FILE" under `-X perf`. */
static bool python_frame(struct capture *capture, struct perf_word symbol, struct frame *frame) {
    if (symbol.size <= strlen(PYTHON_PREFIX) || !g_str_has_prefix(symbol.text, PYTHON_PREFIX))
        return false;
    const char *name = symbol.text + strlen(PYTHON_PREFIX), *end = symbol.text + symbol.size;
    const char *colon = memchr(name, ':', (size_t)(end - name));
    if (!colon || colon[1] == ':')
        return false;
    *frame = (struct frame){.function = capture_name(capture, name, (size_t)(colon - name)),
                            .file = capture_name(capture, colon + 1, (size_t)(end - colon) - 1),
                            .kind = FRAME_PYTHON};
    return true;
}

static uint32_t function_of(struct perf_frames *frames, struct capture *capture,
                            struct perf_word symbol, uint32_t module) {
    uint32_t name = perf_name(capture, symbol);
    if (!name) { /* one for each binary, as addresses would scatter it */
        struct names *names = &capture->catalog.names;
        const char *binary = module ? text_basename(names_text(names, module)) : "unknown";
        return *binary == '[' ? module : names_printf(names, "[%s]", binary);
    }
    if (name >= frames->demangled.count)
        array_resize(&frames->demangled, (size_t)name + 1);
    if (!frames->demangled.items[name])
        frames->demangled.items[name] = demangle_name(capture, name);
    return frames->demangled.items[name];
}

/* Whether arrows in the symbol join inlined calls, as they do in Java's perf maps. Other runtimes
 * write such maps too, and begin their names with a tag such as "RegExp:". */
static bool may_join_calls(struct perf_word symbol, const char *module) {
    if (!symbol.size || !memmem(symbol.text, symbol.size, ARROW, strlen(ARROW)))
        return false;
    const char *colon = memchr(symbol.text, ':', symbol.size);
    if (colon && colon[1] != ':')
        return false;
    bool has_java_class = *symbol.text == 'L' && colon && colon[-1] == ';';
    return has_java_class ||
           (g_str_has_prefix(text_basename(module), "perf-") && g_str_has_suffix(module, ".map"));
}

/* Takes "->callee" off the end, and gives the callee. No name follows C++'s `operator->`. */
static bool take_callee(struct perf_word *symbol, struct perf_word *callee) {
    for (size_t at = symbol->size; at-- > strlen(ARROW) + 1;) {
        const char *name = symbol->text + at;
        if (g_str_has_prefix(name - strlen(ARROW), ARROW) &&
            (g_ascii_isalpha(*name) || strchr("_$", *name))) {
            *callee = (struct perf_word){name, symbol->size - at};
            symbol->size = at - strlen(ARROW);
            return true;
        }
    }
    return false;
}

void perf_frames_add(struct perf_frames *frames, const struct perf_line *line,
                     struct capture *capture, struct stream *stream) {
    uint32_t module = perf_name(capture, line->module);
    struct perf_word rest = line->symbol;
    bool has_caller = may_join_calls(rest, names_text(&capture->catalog.names, module));
    do {
        struct perf_word symbol = rest;
        has_caller = has_caller && take_callee(&rest, &symbol);
        struct frame frame = {.module = module,
                              .kind = FRAME_NATIVE,
                              .flags = line->inlined || has_caller ? FRAME_INLINED : 0};
        if (!python_frame(capture, symbol, &frame))
            frame.function = function_of(frames, capture, symbol, module);
        if (!capture_depth_allowed(stream, frames->chain.count + 1))
            return;
        array_push(&frames->chain, (struct perf_frame){frame, line->address});
    } while (has_caller);
}

uint32_t perf_frames_stack(struct perf_frames *frames, struct catalog *catalog) {
    uint32_t stack = STACK_EMPTY;
    for (size_t i = frames->chain.count; i-- > 0;) {
        struct perf_frame *at = &frames->chain.items[i];
        if (!at->frame.module && at->frame.flags && i + 1 < frames->chain.count &&
            at[1].address == at->address)
            at->frame.module = at[1].frame.module;
        stack = stacks_push(&catalog->stacks, stack, catalog_frame(catalog, at->frame));
    }
    return stack;
}
