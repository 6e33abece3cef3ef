#include "cli/inputs.h"

#include "aggregate/ingest.h"
#include "aggregate/open.h"
#include "base/quantity.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

#define USUAL_CAPTURE "out.bin"

enum { MOST_LISTED = 8 };

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A worker's file goes with its parent's, and is no candidate by itself. */
static bool has_parent_here(const char *name) {
    g_autofree char *parent = profile_parent_name(name);
    struct error ignored;
    return parent && g_file_test(parent, G_FILE_TEST_IS_REGULAR) &&
           ingest_recognise(parent, &ignored);
}

static GPtrArray *list_candidates(void) {
    GPtrArray *captures = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) stores = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    struct error ignored;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (*name == '.' || *name == '-' || g_str_has_prefix(name, "tracekit-") ||
            !g_file_test(name, G_FILE_TEST_IS_REGULAR))
            continue;
        if (g_str_has_suffix(name, ".tkdb") && store_detect(name))
            g_ptr_array_add(stores, g_strdup(name));
        else if (!has_parent_here(name) && ingest_recognise(name, &ignored))
            g_ptr_array_add(captures, g_strdup(name));
    }
    if (captures->len == 0)
        g_ptr_array_extend_and_steal(captures, g_steal_pointer(&stores));
    g_ptr_array_sort(captures, compare_names);
    return captures;
}

static char *find_capture(struct error *err) {
    if (g_file_test(USUAL_CAPTURE, G_FILE_TEST_EXISTS))
        return g_strdup(USUAL_CAPTURE);
    g_autoptr(GPtrArray) candidates = list_candidates();
    if (candidates->len == 1)
        return g_strdup(candidates->pdata[0]);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(candidates->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)candidates->pdata[i]);
    if (candidates->len > MOST_LISTED)
        g_string_append_printf(list, " and %u more", candidates->len - MOST_LISTED);
    if (candidates->len)
        error_format(err, "there are several captures here; name one or more of %s", list->str);
    else
        error_format(err, "no capture was named, and there is none in this folder. Record one "
                          "with `tracekit record -- PROGRAM`");
    return NULL;
}

bool inputs_find(struct inputs *inputs, const text_array *operands, size_t first,
                 struct error *err) {
    *inputs = (struct inputs){0};
    for (size_t i = first; i < operands->count; i++)
        array_push(&inputs->paths, operands->items[i]);
    if (inputs->paths.count == 0 && (inputs->found = find_capture(err)))
        array_push(&inputs->paths, inputs->found);
    return inputs->paths.count > 0;
}

void inputs_free(struct inputs *inputs) {
    array_free(&inputs->paths);
    g_clear_pointer(&inputs->found, g_free);
}

bool inputs_protect(const text_array *inputs, const char *path, struct error *err) {
    struct stat output, input;
    if (g_str_equal(path, "-") || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return true;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *name = inputs->items[i];
        if ((g_str_equal(name, "-") ? fstat(STDIN_FILENO, &input) : stat(name, &input)) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return error_set(err, "%s: is an input, and will not be overwritten", path);
    }
    return true;
}

char *inputs_report_path(const struct inputs *inputs, const char *kind, const char *extension,
                         bool keeps_suffix) {
    const char *input = inputs->paths.items[0];
    bool is_file = g_file_test(input, G_FILE_TEST_IS_REGULAR) && !g_str_equal(input, "/dev/stdin");
    const char *name = is_file ? text_basename(input) : "stdin";
    g_autofree char *folder = g_strndup(input, is_file ? (size_t)(name - input) : 0);
    if (g_str_has_prefix(name, "memray-"))
        name += strlen("memray-");
    const char *dot = keeps_suffix ? NULL : strrchr(name, '.');
    int stem = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));
    return g_strdup_printf("%stracekit-%s-%.*s.%s", access(folder, W_OK) == 0 ? folder : "", kind,
                           stem, name, extension);
}
