/* Builds tests/programs/chain.c in many ways, runs it, and names the stacks that it reports. */
#include "base/setting.h"
#include "reader/symbols/symbolize.h"
#include "tests/support/unit.h"

#include <dlfcn.h>
#include <link.h>

#define BUILD "cc -O1 -fno-optimize-sibling-calls -shared -fPIC $SOURCE -o lib.so "
#define CHAIN "chain:20 middle:16 leaf:12"
#define INLINED "inlined:33 outer:29 inner:25"
#define SPLIT "objcopy --only-keep-debug lib.so lib.debug && strip lib.so"

static char *folder;

static void shell(const char *commands) {
    g_autofree char *source = g_canonicalize_filename("tests/programs/chain.c", NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "SOURCE", source, TRUE);
    const char *words[] = {"/bin/sh", "-ec", commands, NULL};
    int status;
    assert_true(g_spawn_sync(folder, (char **)words, environment, G_SPAWN_DEFAULT, NULL, NULL, NULL,
                             NULL, &status, NULL));
    assert_int_equal(status, 0);
}

static int note_library(struct dl_phdr_info *info, size_t size, void *native) {
    (void)size;
    if (!g_str_has_prefix(info->dlpi_name, folder))
        return 0;
    native_add_image(native, info->dlpi_name, info->dlpi_addr);
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_LOAD)
            native_add_segment(native, info->dlpi_phdr[i].p_vaddr, info->dlpi_phdr[i].p_memsz);
    return 0;
}

/* Adds the stack that `entry` reports, in a generation of its own. */
static void record(struct native *native, const char *library, const char *entry) {
    g_autofree char *path = g_build_filename(folder, library, NULL);
    void *handle = dlopen(path, RTLD_NOW), *stack[4096];
    assert_non_null(handle);
    int (*report)(void **) = (int (*)(void **))dlsym(handle, entry);
    native_begin_generation(native);
    dl_iterate_phdr(note_library, native);
    uint32_t node = 0;
    for (int depth = report(stack); depth-- > 0; node = (uint32_t)native->nodes.count - 1)
        array_push(&native->nodes,
                   (struct native_node){.address = (uintptr_t)stack[depth], .parent = node});
    array_push(&native->stacks, (struct native_stack){node, native_generation(native), 0});
    dlclose(handle);
}

/* The library's frames of each stack, outermost first, then any warning. Frees the capture. */
static char *describe(struct capture *capture, const struct naming_context *context) {
    struct symbolized named;
    symbolize(&named, capture, context);
    GString *text = g_string_new(NULL);
    id_array path = {0};
    for (size_t stack = 1; stack < capture->native.stacks.count; stack++) {
        stacks_unwind(&named.stacks, named.by_native[stack], &path);
        for (size_t i = 0; i < path.count; i++) {
            const struct frame *frame = &capture->catalog.frames.items[path.items[i]];
            if (frame->module)
                g_string_append_printf(text, frame->line ? "%s:%d " : "%s ",
                                       catalog_function(&capture->catalog, path.items[i]),
                                       frame->line);
            if (frame->line)
                assert_true(g_file_test(catalog_file(&capture->catalog, path.items[i]),
                                        G_FILE_TEST_EXISTS));
        }
    }
    g_string_append(text, facts_text(&capture->facts, FACT_WARNING));
    array_free(&path);
    symbolized_free(&named);
    capture_free(capture);
    return g_strchomp(g_string_free(text, FALSE));
}

static char *names_with(const struct symbol_options *options, const char *before, const char *entry,
                        const char *after) {
    struct capture capture;
    capture_init(&capture);
    shell("rm -rf ./* .debug");
    shell(before);
    record(&capture.native, "lib.so", entry);
    int64_t ended_ns = g_get_real_time() * 1000;
    shell(after);
    return describe(&capture, &(struct naming_context){options, folder, ended_ns});
}

static char *names(const char *before, const char *entry, const char *after) {
    return names_with(&(struct symbol_options){0}, before, entry, after);
}

static void assert_matches(char *owned, const char *pattern) {
    g_autofree char *text = owned;
    if (!g_pattern_match_simple(pattern, text))
        fail_msg("'%s' is not like '%s'", text, pattern);
}

TEST(calls_and_inlined_calls_have_their_lines_in_every_kind_of_dwarf) {
    const char *const builds[] = {BUILD "-gdwarf-4",
                                  BUILD "-gdwarf-5",
                                  BUILD "-g -flto",
                                  BUILD "-g -gz=zlib",
                                  BUILD "-g -gz=zlib-gnu",
                                  BUILD "-g -gdwarf64",
                                  BUILD "-g && objcopy -R .debug_aranges lib.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        assert_owned_string(names(builds[i], "chain", ""), CHAIN);
        assert_owned_string(names(builds[i], "inlined", ""), INLINED);
    }
}

TEST(deep_recursion_keeps_every_level) {
    g_autofree char *text = names(BUILD "-g", "deep", "");
    g_auto(GStrv) frames = g_strsplit(text, " ", -1);
    assert_int_equal(g_strv_length(frames), 2050);
    assert_string_equal(frames[2048], "descend:41");
}

TEST(a_symbol_table_alone_gives_names_without_lines) {
    assert_owned_string(names(BUILD, "chain", ""), "chain middle leaf");
}

TEST(what_no_symbol_covers_shows_as_an_offset) {
    assert_matches(names(BUILD "-s", "chain", ""), "chain lib.so+0x* leaf");
}

TEST(cpp_and_rust_names_are_demangled) {
    assert_owned_string(names(BUILD, "mangled", ""),
                        "mangled shop::Cart::add(void**) shop::main shop::cache::insert");
}

TEST(a_debuglink_is_followed_unless_its_file_is_another_build) {
    const char *linked = BUILD "-g && " SPLIT " && objcopy --add-gnu-debuglink=lib.debug lib.so";
    assert_owned_string(names(linked, "inlined", "mkdir .debug; mv lib.debug .debug"), INLINED);
    g_autofree char *stale = names(linked, "inlined", "echo >>lib.debug");
    assert_true(g_str_has_prefix(stale, "inlined /"));
    assert_contains(stale, "lib.debug (for lib.so): the debug information is of another build");
}

TEST(a_debug_folder_is_searched_by_build_id) {
    const char *dirs[] = {folder};
    struct symbol_options options = {.debug_dirs = {dirs, 1, 1}};
    assert_owned_string(
        names_with(&options, BUILD "-g -Wl,--build-id=0xabcdef0123456789 && " SPLIT, "chain",
                   "mkdir -p .build-id/ab; mv lib.debug .build-id/ab/cdef0123456789.debug"),
        CHAIN);
}

TEST(mini_debug_info_names_static_functions) {
    assert_owned_string(names(BUILD "&& " SPLIT " && xz lib.debug && "
                                    "objcopy --add-section .gnu_debugdata=lib.debug.xz lib.so",
                              "chain", ""),
                        "chain middle leaf");
}

TEST(a_debug_file_that_links_to_itself_and_holds_mini_debug_info_is_read_once) {
    assert_owned_string(names(BUILD "&& " SPLIT " && xz -k lib.debug && "
                                    "objcopy --add-section .gnu_debugdata=lib.debug.xz "
                                    "--add-gnu-debuglink=lib.debug lib.debug && "
                                    "objcopy --add-gnu-debuglink=lib.debug lib.so",
                              "chain", ""),
                        "chain middle leaf");
}

TEST(a_deleted_library_gives_offsets_and_a_warning) {
    assert_matches(names(BUILD "-g", "chain", "rm lib.so; mkfifo lib.so"),
                   "lib.so+0x* lib.so+0x* lib.so+0x* lib.so: not found*--sysroot*");
}

TEST(a_rebuilt_library_gives_offsets_not_wrong_names) {
    assert_matches(names(BUILD "-g", "chain", "rm lib.so; " BUILD "-g -O0"),
                   "lib.so+0x* lib.so+0x* lib.so+0x* lib.so: not the build that was recorded*");
}

TEST(a_newer_library_that_fits_is_named_and_flagged) {
    assert_matches(names(BUILD "-g", "chain", "touch -d tomorrow lib.so"),
                   CHAIN " lib.so: modified after the capture*");
}

TEST(a_sysroot_keeps_absolute_links_inside_it) {
    g_autofree char *root = g_build_filename(folder, "root", NULL);
    assert_owned_string(names_with(&(struct symbol_options){.sysroot = root}, BUILD "-g", "chain",
                                   "mkdir -p root$PWD; mv lib.so root/real.so;"
                                   "ln -s /real.so root$PWD/lib.so"),
                        CHAIN);
}

TEST(one_address_is_read_by_the_images_of_its_own_time) {
    struct capture capture;
    capture_init(&capture);
    shell(BUILD "-g; mv lib.so first.so;" BUILD "-g -Dmiddle=centre");
    record(&capture.native, "first.so", "chain");
    record(&capture.native, "lib.so", "chain");
    struct native *native = &capture.native;
    native->images.items[1].bias = native->images.items[0].bias;
    native->stacks.items[2].node = native->stacks.items[1].node;
    assert_owned_string(
        describe(&capture, &(struct naming_context){&(struct symbol_options){0}, folder, 0}),
        CHAIN " chain:20 centre:16 leaf:12");
}

__attribute__((constructor)) static void make_folder(void) {
    folder = g_dir_make_tmp(NULL, NULL);
}

__attribute__((destructor)) static void remove_folder(void) {
    shell("rm -rf \"$PWD\"");
}

int main(void) {
    static const char *const names[SETTINGS] = {
        [SETTING_SYSROOT] = "--sysroot", [SETTING_DEBUG_DIR] = "--debug-dir"};
    setting_use_names(names);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_and_inlined_calls_have_their_lines_in_every_kind_of_dwarf),
        cmocka_unit_test(deep_recursion_keeps_every_level),
        cmocka_unit_test(a_symbol_table_alone_gives_names_without_lines),
        cmocka_unit_test(what_no_symbol_covers_shows_as_an_offset),
        cmocka_unit_test(cpp_and_rust_names_are_demangled),
        cmocka_unit_test(a_debuglink_is_followed_unless_its_file_is_another_build),
        cmocka_unit_test(a_debug_folder_is_searched_by_build_id),
        cmocka_unit_test(mini_debug_info_names_static_functions),
        cmocka_unit_test(a_debug_file_that_links_to_itself_and_holds_mini_debug_info_is_read_once),
        cmocka_unit_test(a_deleted_library_gives_offsets_and_a_warning),
        cmocka_unit_test(a_rebuilt_library_gives_offsets_not_wrong_names),
        cmocka_unit_test(a_newer_library_that_fits_is_named_and_flagged),
        cmocka_unit_test(a_sysroot_keeps_absolute_links_inside_it),
        cmocka_unit_test(one_address_is_read_by_the_images_of_its_own_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
