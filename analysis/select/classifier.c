#include "analysis/select/classifier.h"

#include "base/text.h"

void classifier_init(struct classifier *classifier, struct profile *profile,
                     const text_array *mine) {
    *classifier = (struct classifier){.profile = profile};
    paths_init(&classifier->paths, profile, mine);
    for (size_t i = 0; i < profile->catalog.frames.count; i++)
        classifier->has_python |= profile->catalog.frames.items[i].kind == FRAME_PYTHON;
    classifier->hides_scaffolding = classifier->has_only_python = true;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const fact_list *facts = profile->processes.items[i]->facts;
        classifier->hides_scaffolding &= facts_int(facts, FACT_HIDES_SCAFFOLDING) != 0;
        classifier->has_only_python &=
            *facts_text(facts, FACT_PYTHON_ALLOCATOR) && !facts_int(facts, FACT_NATIVE);
    }
}

void classifier_free(struct classifier *classifier) {
    paths_free(&classifier->paths);
    array_free(&classifier->by_frame);
    g_clear_pointer(&classifier->arenas, g_free);
}

static bool has_any(const char *text, const char *const *parts, bool at_start) {
    for (; *parts; parts++)
        if (at_start ? g_str_has_prefix(text, *parts) : strstr(text, *parts) != NULL)
            return true;
    return false;
}

static bool is_in_interpreter(const char *file, const char *module) {
    static const char *const folders[] = {"Include", "Objects", "Modules", "Python", "cpython", 0};
    static const char *const binaries[] = {"python", "libpython", 0};
    if (!*file)
        return has_any(text_basename(module), binaries, true);
    return (g_str_has_suffix(file, ".c") || g_str_has_suffix(file, ".h")) &&
           has_any(file, folders, false);
}

/* The part of CPython that only gets from one call to the next, or passes an allocation on. */
static bool is_call_machinery(const char *function, const char *file) {
    static const char *const starts[] = {"PyEval",
                                         "_Py",
                                         "_TAIL_CALL_",
                                         "PyMem_",
                                         "pymalloc_",
                                         "PyObject_Call",
                                         "PyObject_Malloc",
                                         "PyObject_Realloc",
                                         "PyType_GenericAlloc",
                                         0};
    static const char *const names[] = {
        "call_function", "do_call_core",           "fast_function",       "function_call",
        "instance_call", "function_code_fastcall", "trace_call_function", "methoddescr_call",
        "proxy_call",    "classmethoddescr_call",  "cmpwrapper_call",     "slot_tp_call",
        "type_call",     "instancemethod_call",    "weakref_call",        "wrap_call",
        "wrapper_call",  "wrapperdescr_call",      "cfunction_call",      0};
    return strstr(file, "Objects/call.c") || has_any(function, starts, true) ||
           strcasestr(function, "vectorcall") || g_strv_contains(names, function);
}

/* What is above every main() and thread, and the wrappers of malloc() that would own every byte. */
static bool is_native_scaffolding(const char *function, enum origin origin) {
    static const char *const starts[] = {"__libc_start_",  "operator new", "__rust_alloc",
                                         "__rust_realloc", "__rdl_",       0};
    static const char *const names[] = {"_start",        "start_thread", "clone",
                                        "__clone",       "clone3",       "__clone3",
                                        "__GI___clone3", "__GI___clone", 0};
    if (origin == ORIGIN_MINE) /* only this one is linked into the program itself */
        return g_str_equal(function, "_start");
    return has_any(function, starts, true) || g_strv_contains(names, function);
}

static enum role role_of(const struct catalog *catalog, uint32_t frame, const char *package) {
    static const char *const imports[] = {"import_name", "import_from", "import_all_from", 0};
    const char *function = catalog_function(catalog, frame), *file = catalog_file(catalog, frame);
    if (g_str_equal(package, "memray") || strstr(function, "memray::"))
        return ROLE_PROFILER;
    if (strstr(file, "frozen importlib") ||
        (g_str_has_suffix(file, "ceval.c") && g_strv_contains(imports, function)))
        return ROLE_IMPORT;
    if (g_str_equal(package, "runpy"))
        return ROLE_RUNNER;
    bool native = catalog->frames.items[frame].kind == FRAME_NATIVE;
    return native && is_in_interpreter(file, catalog_module(catalog, frame)) &&
                   is_call_machinery(function, file)
               ? ROLE_INTERPRETER
               : ROLE_NONE;
}

/* Code of the language's own library, compiled into the user's binary. A source file says so better
 * than a name does, so beside one only the names count that no program may take for itself. */
static bool is_runtime_function(const char *function, const char *file) {
    static const char *const reserved[] = {"std::", "operator new", "runtime.", 0};
    static const char *const namespaces[] = {"__", "alloc::", "core::", "hashbrown::", 0};
    function += !*file && *function == '<'; /* Rust's <Type as Trait>::method */
    const char *space = g_strrstr_len(function, (gssize)strcspn(function, "<("), " ");
    const char *const names[] = {function, space ? space + 1 : function}; /* after a return type */
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (has_any(names[i], reserved, true) || (!*file && has_any(names[i], namespaces, true)))
            return true;
    return false;
}

/* "json" for json/encoder.py, "threading" for threading.py, "os" for <frozen os>. */
static uint32_t top_module(struct names *names, struct path_class class) {
    const char *path = class.below;
    if (g_str_has_prefix(path, "<frozen "))
        path += strlen("<frozen ");
    else if (*path == '<')
        return names_intern(names, path);
    else if (*path == '/' || *path == '.' || g_str_has_prefix(path, "lib-dynload/"))
        path = text_basename(path);
    return names_intern_bytes(names, path, strcspn(path, "/.>"));
}

/* A reference path's root, or the top-level package of one that is a module. */
static uint32_t root_package(struct catalog *catalog, uint32_t step) {
    g_autofree char *path = census_step_text(catalog, step);
    const char *arrow = strstr(path, CENSUS_ARROW);
    size_t size =
        *path == '(' ? strcspn(path, ")") + (strchr(path, ')') != NULL) : strcspn(path, ".[{");
    return names_intern_bytes(&catalog->names, path,
                              arrow ? MIN(size, (size_t)(arrow - path)) : size);
}

static struct frame_class work_out(struct classifier *classifier, uint32_t frame) {
    struct catalog *catalog = &classifier->profile->catalog;
    const char *file = catalog_file(catalog, frame), *module = catalog_module(catalog, frame);
    if (census_is_step(catalog, frame))
        return (struct frame_class){
            .package = root_package(catalog, frame), .origin = ORIGIN_NONE, .known = true};
    struct path_class source = paths_classify(&classifier->paths, file), owner = source;
    if (*module) {
        struct path_class binary = paths_classify(&classifier->paths, module);
        bool named_as_mine = classifier->paths.mine.count > 0;
        if (!*file || (binary.origin != ORIGIN_MINE && !named_as_mine))
            owner = binary;
        if (binary.origin != ORIGIN_MINE && source.origin == ORIGIN_MINE)
            source.below = text_basename(file);
    }
    struct frame_class found = {.short_file = names_intern(&catalog->names, source.below),
                                .package = top_module(&catalog->names, owner),
                                .origin = owner.origin,
                                .known = true};
    if (catalog->frames.items[frame].kind != FRAME_PYTHON && found.origin == ORIGIN_MINE &&
        is_runtime_function(catalog_function(catalog, frame), file)) {
        found.origin = ORIGIN_SYSTEM;
        found.package = names_intern(&catalog->names, "std");
    }
    const char *package = names_text(&catalog->names, found.package);
    found.role = role_of(catalog, frame, owner.origin == ORIGIN_MINE ? "" : package);
    if (found.role == ROLE_INTERPRETER && !classifier->has_python)
        found.role = ROLE_NONE;
    if (catalog->frames.items[frame].kind == FRAME_NATIVE &&
        is_native_scaffolding(catalog_function(catalog, frame), found.origin) &&
        classifier->hides_scaffolding)
        found.role = ROLE_RUNNER;
    return found;
}

void classifier_assign(struct classifier *classifier, uint32_t frame, struct frame_class found) {
    array_resize(&classifier->by_frame, classifier->profile->catalog.frames.count);
    classifier->by_frame.items[frame] = found;
}

struct frame_class classify_anew(struct classifier *classifier, uint32_t frame) {
    classifier_assign(classifier, frame, work_out(classifier, frame));
    return classifier->by_frame.items[frame];
}

uint32_t classifier_placeholder(struct classifier *classifier, const char *name) {
    struct catalog *catalog = &classifier->profile->catalog;
    uint32_t function = names_intern(&catalog->names, name);
    uint32_t frame =
        catalog_frame(catalog, (struct frame){.function = function, .flags = FRAME_PLACEHOLDER});
    classifier_assign(
        classifier, frame,
        (struct frame_class){.package = function, .origin = ORIGIN_NONE, .known = true});
    return frame;
}

uint32_t classifier_no_stack(struct classifier *classifier) {
    return classifier_placeholder(classifier,
                                  classifier->has_only_python ? "(no Python stack)" : "(no stack)");
}

char *classifier_place(struct classifier *classifier, uint32_t frame) {
    const struct catalog *catalog = &classifier->profile->catalog;
    const char *file = profile_name(classifier->profile, classify(classifier, frame).short_file);
    int32_t line = catalog->frames.items[frame].line;
    if (census_is_step(catalog, frame))
        return g_strdup(catalog_module(catalog, frame));
    if (!*file)
        return g_strdup(text_basename(catalog_module(catalog, frame)));
    return line > 0 ? g_strdup_printf("%s:%d", file, line) : g_strdup(file);
}
