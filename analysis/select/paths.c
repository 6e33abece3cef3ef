#include "analysis/select/paths.h"

#include "base/text.h"

const char *const origin_names[ORIGINS] = {[ORIGIN_MINE] = "mine",
                                           [ORIGIN_PACKAGE] = "package",
                                           [ORIGIN_STDLIB] = "stdlib",
                                           [ORIGIN_SYSTEM] = "system",
                                           [ORIGIN_NONE] = "none"};

/* What follows `folder` in the path, comparing whole components; or NULL. */
static const char *below_folder(const char *path, const char *folder) {
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    return length && !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1
                                                                           : NULL;
}

static const char *below_any(const char *path, const text_array *folders) {
    const char *below = NULL;
    for (size_t i = 0; i < folders->count && !below; i++)
        below = below_folder(path, folders->items[i]);
    return below;
}

/* What follows the marker and `skip` more components; or NULL. */
static const char *after(const char *path, const char *marker, int skip) {
    const char *at = strstr(path, marker) ? g_strrstr(path, marker) : NULL; /* the first is fast */
    at = at ? at + strlen(marker) : NULL;
    for (; at && skip > 0; skip--) {
        at = strchr(at, '/');
        at = at ? at + 1 : NULL;
    }
    return at;
}

static const struct {
    const char *marker;
    int skip;
    enum origin origin;
} layouts[] = {
    {"/site-packages/", 0, ORIGIN_PACKAGE},
    {"/dist-packages/", 0, ORIGIN_PACKAGE},
    {"cargo/registry/src/", 1, ORIGIN_PACKAGE},
    {"cargo/git/checkouts/", 0, ORIGIN_PACKAGE},
    {"/usr/share/cargo/registry/", 0, ORIGIN_PACKAGE},
    {"/.conan2/p/", 0, ORIGIN_PACKAGE},
    {"/vcpkg_installed/", 2, ORIGIN_PACKAGE},
    {"/_deps/", 0, ORIGIN_PACKAGE}, /* CMake's FetchContent */
    {"/usr/local/include/", 0, ORIGIN_PACKAGE},
    {"/node_modules/", 0, ORIGIN_PACKAGE},
    {"/pkg/mod/", 0, ORIGIN_PACKAGE},
    {"/lib/python3", 1, ORIGIN_STDLIB},
    {"/lib64/python3", 1, ORIGIN_STDLIB},
    {"/lib/python2", 1, ORIGIN_STDLIB},
    {"/lib/pypy", 1, ORIGIN_STDLIB},
    {"/lib-python/", 1, ORIGIN_STDLIB},
    {"/rustc/", 2, ORIGIN_STDLIB},
    {"/rust/deps/", 0, ORIGIN_STDLIB}, /* the crates that Rust's library is built from */
    {"/rustlib/src/rust/", 1, ORIGIN_STDLIB},
    {"/usr/src/rustc-", 2, ORIGIN_STDLIB},
    {"/include/c++/", 1, ORIGIN_SYSTEM},
    {"/usr/include/", 0, ORIGIN_SYSTEM},
    {"/lib/gcc/", 2, ORIGIN_SYSTEM},
};

static bool is_system_binary(const struct paths *paths, const char *path) {
    static const char *const folders[] = {"/lib", "/lib64", "/usr/lib", "/usr/lib64"};
    static const char *const names[] = {"libc.so",   "libc-",    "libm.so",  "ld-linux",
                                        "libstdc++", "libc++",   "libgcc_s", "libpthread",
                                        "libpython", "python3.", "[kernel",  "[vdso"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (below_folder(path, folders[i]))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(text_basename(path), names[i]))
            return true;
    for (size_t i = 0; i < paths->installations->len; i++) {
        const char *below = below_folder(path, paths->installations->pdata[i]);
        if (below && (below_folder(below, "lib") || g_str_has_prefix(below, "bin/python") ||
                      g_str_has_prefix(below, "bin/../lib/")))
            return true;
    }
    return false;
}

/* A script that a package installed beside the interpreter, such as memray's or pytest's. */
static bool is_launcher(const struct paths *paths, const char *path) {
    for (size_t i = 0; i < paths->installations->len; i++) {
        const char *below = below_folder(path, paths->installations->pdata[i]);
        const char *name = below ? below_folder(below, "bin") : NULL;
        if (name && !strpbrk(name, "./") && !g_str_has_prefix(name, "python"))
            return true;
    }
    return false;
}

/* Go's library is under GOROOT/src, or under nothing if the program was built with -trimpath. */
static const char *below_go_library(const char *path) {
    static const char *const folders[] = {
        "bufio",   "bytes", "compress", "container", "context", "crypto", "database", "encoding",
        "fmt",     "hash",  "html",     "internal",  "io",      "log",    "maps",     "math",
        "net",     "os",    "reflect",  "regexp",    "runtime", "slices", "sort",     "strconv",
        "strings", "sync",  "syscall",  "testing",   "text",    "time",   "unicode"};
    const char *below = *path == '/' ? after(path, "/go/src/", 0) : path;
    bool is_go = g_str_has_suffix(path, ".go") || g_str_has_suffix(path, ".s");
    for (size_t i = 0; is_go && below && i < G_N_ELEMENTS(folders); i++)
        if (below_folder(below, folders[i]))
            return below;
    return NULL;
}

/* The parts of Rust's library that come compiled name their files from the compiler's own tree. */
static const char *below_rust_library(const char *path) {
    return g_str_has_suffix(path, ".rs") ? below_folder(path, "library") : NULL;
}

/* Valgrind gives a source file without its folder or its binary. These are the files of glibc and
 * libstdc++ through which a program commonly allocates. */
static bool is_bare_system_source(const char *path) {
    static const char *const starts[] = {"stl_", "dl-", "shared_ptr", "vfprintf", NULL};
    static const char *const names[] = {"new_allocator.h",
                                        "alloc_traits.h",
                                        "allocated_ptr.h",
                                        "basic_string.h",
                                        "basic_string.tcc",
                                        "vector.tcc",
                                        "deque.tcc",
                                        "hashtable_policy.h",
                                        "unordered_map.h",
                                        "unordered_set.h",
                                        "unique_ptr.h",
                                        "std_function.h",
                                        "strdup.c",
                                        "strndup.c",
                                        "asprintf.c",
                                        "vasprintf.c",
                                        "reallocarray.c",
                                        "filedoalloc.c",
                                        "genops.c",
                                        "iofopen.c",
                                        "iofdopen.c",
                                        "iogetdelim.c",
                                        "iofgets.c",
                                        "ioputs.c",
                                        "opendir.c",
                                        "allocatestack.c",
                                        "pthread_create.c",
                                        "rtld.c",
                                        "rtld-malloc.h",
                                        "mmap64.c",
                                        "brk.c",
                                        "sbrk.c",
                                        "morecore.c",
                                        "malloc.c",
                                        "arena.c",
                                        NULL};
    if (strchr(path, '/'))
        return false;
    for (const char *const *start = starts; *start; start++)
        if (g_str_has_prefix(path, *start))
            return true;
    return g_strv_contains(names, path);
}

static struct path_class classify_by_layout(const struct paths *paths, const char *path) {
    const char *below;
    if (g_str_has_prefix(path, "<frozen ") || g_str_has_prefix(path, "<builtin>") ||
        g_str_has_prefix(path, "node:"))
        return (struct path_class){ORIGIN_STDLIB, path};
    /* Code that a package writes at run time, such as "<attrs generated init app.Point>". */
    if (*path == '<' && strstr(path, " generated "))
        return (struct path_class){ORIGIN_PACKAGE, path};
    if ((below = below_any(path, &paths->site_packages)))
        return (struct path_class){ORIGIN_PACKAGE, below};
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if ((below = after(path, layouts[i].marker, layouts[i].skip)))
            return (struct path_class){layouts[i].origin, below};
    if ((below = below_any(path, &paths->stdlibs)) || (below = below_go_library(path)) ||
        (below = below_rust_library(path)))
        return (struct path_class){ORIGIN_STDLIB, below};
    if (is_launcher(paths, path))
        return (struct path_class){ORIGIN_PACKAGE, text_basename(path)};
    if (is_system_binary(paths, path) || is_bare_system_source(path))
        return (struct path_class){ORIGIN_SYSTEM, text_basename(path)};
    bool in_project = paths->project && g_str_has_prefix(path, paths->project);
    return (struct path_class){ORIGIN_MINE, in_project ? path + strlen(paths->project) : path};
}

/* `named` may be absolute, relative to here, or a run of components from anywhere in the path. */
static bool is_named(const char *path, const char *named) {
    g_autofree char *absolute = g_canonicalize_filename(named, NULL);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *inner = g_canonicalize_filename(named, "/");
    g_autofree char *padded_path = g_strconcat("/", path, "/", NULL);
    g_autofree char *padded_inner = g_strconcat(inner, "/", NULL);
    return (*path != '<' && (g_str_equal(whole, absolute) || below_folder(whole, absolute))) ||
           (!g_path_is_absolute(named) && inner[1] && strstr(padded_path, padded_inner));
}

struct path_class paths_classify(const struct paths *paths, const char *path) {
    struct path_class class = classify_by_layout(paths, path);
    if (paths->mine.count == 0)
        return class;
    if (class.origin == ORIGIN_MINE)
        class.origin = ORIGIN_PACKAGE;
    for (size_t i = 0; i < paths->mine.count; i++)
        if (is_named(path, paths->mine.items[i]))
            class.origin = ORIGIN_MINE;
    return class;
}

static void note_installation(struct paths *paths, const char *file) {
    enum { MOST_INSTALLATIONS = 16 };
    const char *library = strstr(file, "/lib/python");
    if (!library || paths->installations->len >= MOST_INSTALLATIONS)
        return;
    g_autofree char *prefix = g_strndup(file, (size_t)(library - file));
    if (!g_ptr_array_find_with_equal_func(paths->installations, prefix, g_str_equal, NULL))
        g_ptr_array_add(paths->installations, g_steal_pointer(&prefix));
}

/* A native frame's file says nothing if its binary is not the user's: it is a path on the machine
 * that built it. */
static void find_project(struct paths *paths, const struct catalog *catalog) {
    g_autofree bool *seen = memory_new(bool, catalog->names.texts.count);
    char *common = NULL;
    for (uint32_t i = 1; i < catalog->frames.count; i++) {
        const char *file = catalog_file(catalog, i);
        if (*file != '/' || seen[catalog->frames.items[i].file])
            continue;
        seen[catalog->frames.items[i].file] = true;
        if (classify_by_layout(paths, file).origin != ORIGIN_MINE ||
            classify_by_layout(paths, catalog_module(catalog, i)).origin != ORIGIN_MINE)
            continue;
        common = common ? common : g_strdup(file);
        size_t shared = 0;
        for (size_t at = 0; common[at] && common[at] == file[at]; at++)
            shared = file[at] == '/' ? at + 1 : shared;
        common[shared] = '\0';
    }
    if (common && !common[1])
        g_clear_pointer(&common, g_free);
    paths->project = common;
}

void paths_init(struct paths *paths, const struct profile *profile, const text_array *mine) {
    *paths = (struct paths){.mine = *mine, .installations = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < profile->processes.count; i++) {
        const fact_list *facts = profile->processes.items[i]->facts;
        const char *folder;
        for (size_t next = 0; (folder = facts_next(facts, FACT_STDLIB, &next));)
            array_push(&paths->stdlibs, folder);
        for (size_t next = 0; (folder = facts_next(facts, FACT_SITE_PACKAGES, &next));)
            array_push(&paths->site_packages, folder);
    }
    for (uint32_t i = 1; i < profile->catalog.frames.count; i++)
        note_installation(paths, catalog_file(&profile->catalog, i));
    find_project(paths, &profile->catalog);
}

void paths_free(struct paths *paths) {
    array_free(&paths->stdlibs);
    array_free(&paths->site_packages);
    g_clear_pointer(&paths->installations, g_ptr_array_unref);
    g_clear_pointer(&paths->project, g_free);
}
