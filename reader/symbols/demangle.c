#include "reader/symbols/demangle.h"

#include <setjmp.h>
#include <string.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Fedora, openSUSE */
#endif

enum { LONGEST_BYTES = 1 << 15, STYLE = DMGL_PARAMS | DMGL_ANSI };

struct demangling {
    size_t size;
    jmp_buf too_long;
    char text[LONGEST_BYTES];
};

static void add_piece(const char *piece, size_t size, void *data) {
    struct demangling *demangling = data;
    if (size > sizeof demangling->text - demangling->size)
        longjmp(demangling->too_long, 1);
    memcpy(demangling->text + demangling->size, piece, size);
    demangling->size += size;
}

/* These forms of the demanglers build no result of their own, so they can be left half way. */
static bool run(int (*demangler)(const char *, int, demangle_callbackref, void *),
                const char *symbol, struct demangling *demangling) {
    demangling->size = 0;
    if (setjmp(demangling->too_long))
        return false;
    return demangler(symbol, STYLE, add_piece, demangling);
}

char *demangle_symbol(const char *symbol) {
    if (!g_str_has_prefix(symbol, "_Z") && !g_str_has_prefix(symbol, "_R"))
        return NULL;
    struct demangling demangling;
    /* Rust's older symbols are valid C++ ones too, so it goes first. */
    bool done = run(rust_demangle_callback, symbol, &demangling) ||
                run(cplus_demangle_v3_callback, symbol, &demangling);
    return done ? g_strndup(demangling.text, demangling.size) : NULL;
}

uint32_t demangle_name(struct capture *capture, uint32_t name) {
    const char *text = names_text(&capture->catalog.names, name);
    text += g_str_has_prefix(text, "__"); /* Mach-O adds an underscore */
    if (!g_str_has_prefix(text, "_Z") && !g_str_has_prefix(text, "_R"))
        return name;
    size_t size = strcspn(text, "@+[ ");
    size -= text[size] == '[' && text[size - 1] == '_';
    g_autofree char *symbol = g_strndup(text, size);
    g_autofree char *plain = demangle_symbol(symbol);
    if (!plain)
        return name;
    g_autofree char *whole = g_strconcat(plain, text + size, NULL);
    return capture_name(capture, whole, strlen(whole));
}
