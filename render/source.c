#include "render/source.h"

#include "base/quantity.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE_BYTES = 16 << 20, MOST_READ_BYTES = 256 << 20, LONGEST_LINE = 240 };

const char *const source_policy_names[SOURCE_POLICIES + 1] = {[SOURCE_DEFAULT] = "default",
                                                              [SOURCE_ALL_CONFIDENTIAL] = "all",
                                                              [SOURCE_NONE_CONFIDENTIAL] = "none"};

static void file_free(void *data) {
    struct source_file *file = data;
    if (!file)
        return;
    g_free(file->path);
    g_free(file->text);
    array_free(&file->lines);
    g_free(file);
}

void sources_init(struct sources *sources, const struct profile *profile,
                  enum source_policy policy) {
    g_autofree char *folder = g_path_get_dirname(profile->processes.items[0]->file);
    *sources = (struct sources){.profile = profile,
                                .capture_folder = g_canonicalize_filename(folder, NULL),
                                .policy = policy,
                                .files = g_hash_table_new_full(NULL, NULL, NULL, file_free)};
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        int64_t start_ns = facts_int(process->facts, FACT_START_NS);
        /* A copied checkout is newer than the run, but not than the capture copied with it. */
        sources->ended_ns = MAX(sources->ended_ns, start_ns ? start_ns + process->duration_ns : 0);
        int64_t saved_ns = facts_int(process->facts, FACT_CAPTURE_MTIME_NS);
        sources->ended_ns =
            MAX(sources->ended_ns, saved_ns ? saved_ns + NS_PER_SECOND * !start_ns : 0);
    }
}

void sources_free(struct sources *sources) {
    g_clear_pointer(&sources->files, g_hash_table_destroy);
    g_clear_pointer(&sources->capture_folder, g_free);
}

/* A relative name was relative to where the program ran, which is often the capture's folder. */
static char *find_file(const struct sources *sources, const char *name) {
    g_autofree char *joined = g_canonicalize_filename(name, sources->capture_folder);
    const char *found = access(joined, F_OK) == 0 ? joined : name;
    return access(found, F_OK) == 0 ? realpath(found, NULL) : NULL;
}

static bool is_allowed(const struct sources *sources, const char *path, const struct stat *status) {
    if (!S_ISREG(status->st_mode) || status->st_size == 0 || status->st_size > LARGEST_FILE_BYTES ||
        g_str_has_prefix(path, "/proc/") || g_str_has_prefix(path, "/sys/"))
        return false;
    return sources->policy == SOURCE_NONE_CONFIDENTIAL || g_str_has_suffix(path, ".py") ||
           status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH | S_IROTH);
}

static struct source_file *read_file(struct sources *sources, const char *name) {
    g_autofree char *path = *name && *name != '<' ? find_file(sources, name) : NULL;
    g_autofree char *text = NULL;
    struct stat status;
    gsize size;
    if (!path || sources->read_bytes > MOST_READ_BYTES || stat(path, &status) != 0 ||
        !is_allowed(sources, path, &status) || !g_file_get_contents(path, &text, &size, NULL) ||
        memchr(text, 0, size))
        return NULL;
    sources->read_bytes += size;
    struct source_file *file = memory_new(struct source_file, 1);
    file->newer = sources->ended_ns && status.st_mtime > sources->ended_ns / NS_PER_SECOND;
    for (char *at = text; at < text + size;) {
        array_push(&file->lines, at);
        at = strchrnul(at, '\n');
        *at++ = '\0';
    }
    file->path = g_steal_pointer(&path);
    file->text = g_steal_pointer(&text);
    return file;
}

const struct source_file *sources_file(struct sources *sources, uint32_t frame) {
    const struct catalog *catalog = &sources->profile->catalog;
    void *key = GUINT_TO_POINTER(catalog->frames.items[frame].file), *file = NULL;
    if (sources->policy != SOURCE_ALL_CONFIDENTIAL &&
        !g_hash_table_lookup_extended(sources->files, key, NULL, &file)) {
        file = read_file(sources, catalog_file(catalog, frame));
        g_hash_table_insert(sources->files, key, file);
    }
    return file;
}

char *source_line(const struct source_file *file, int64_t number) {
    if (!file || number < 1 || (size_t)number > file->lines.count)
        return NULL;
    g_autofree char *start = g_strndup(file->lines.items[number - 1], 8 * LONGEST_LINE);
    g_autoptr(GString) line = g_string_new(g_strchomp(start));
    g_string_replace(line, "\t", "    ", 0);
    return text_fit(line->str, LONGEST_LINE, TEXT_KEEP_START);
}

char *sources_statement(struct sources *sources, uint32_t frame) {
    int32_t number = sources->profile->catalog.frames.items[frame].line;
    char *line = number > 0 ? source_line(sources_file(sources, frame), number) : NULL;
    return line ? g_strchug(line) : NULL;
}
