#include "cli/family.h"

#include "aggregate/ingest.h"
#include "aggregate/open.h"
#include "base/quantity.h"
#include "base/text.h"

#include <sys/stat.h>

/* How far a file's time can lag the clock: by a kernel tick, or where only seconds are kept. */
#define FINE_LAG_NS (20 * NS_PER_MS)
#define COARSE_LAG_NS (2 * NS_PER_SECOND)

/* The name that a capture had before it was compressed. */
static char *plain_name(const char *path) {
    static const char *const suffixes[] = {".gz", ".zst", ".lz4", ".xz", ".bz2"};
    const char *name = text_basename(path);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i]))
            return g_strndup(name, strlen(name) - strlen(suffixes[i]));
    return g_strdup(name);
}

static char *sibling(const char *path, const char *name) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *joined = g_build_filename(folder, name, NULL);
    return g_canonicalize_filename(joined, NULL);
}

static int64_t modified_ns(const struct stat *status) {
    return CLAMP(status->st_mtim.tv_sec, 0, INT64_MAX / NS_PER_SECOND / 2) * NS_PER_SECOND +
           status->st_mtim.tv_nsec;
}

static bool was_written_before(const char *path, int64_t time_ns) {
    struct stat status;
    return stat(path, &status) == 0 &&
           modified_ns(&status) + (status.st_mtim.tv_nsec ? FINE_LAG_NS : COARSE_LAG_NS) < time_ns;
}

/* An earlier run under the same name leaves its workers' files behind. Times tell them apart only
 * if the parent's own file agrees with the clock of the run. */
static bool is_left_over(const char *path, const struct process *parent) {
    int64_t start_ns = facts_int(parent->facts, FACT_START_NS);
    return was_written_before(path, start_ns) && !was_written_before(parent->file, start_ns);
}

/* The file beside which its workers were written: for a store, its capture if that is still there
 * unchanged. NULL if there is none. */
static char *capture_path(const struct process *process) {
    if (!g_file_test(process->file, G_FILE_TEST_IS_REGULAR))
        return NULL;
    if (!process->was_store)
        return sibling(process->path, text_basename(process->path));
    g_autofree char *path =
        sibling(process->file, text_basename(facts_text(process->facts, FACT_CAPTURE_NAME)));
    struct stat status;
    return stat(path, &status) == 0 &&
                   modified_ns(&status) == facts_int(process->facts, FACT_CAPTURE_MTIME_NS)
               ? g_steal_pointer(&path)
               : NULL;
}

/* `parents` has the folder's processes by plain name; `counted`, the plain names to pass over. */
static void search_folder(const char *folder, GHashTable *parents, GHashTable *counted) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        g_autofree char *name = plain_name(entry);
        g_autofree char *parent_name =
            g_hash_table_contains(counted, name) ? NULL : profile_parent_name(name);
        struct process *parent = parent_name ? g_hash_table_lookup(parents, parent_name) : NULL;
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        struct error ignored;
        if (parent && g_file_test(path, G_FILE_TEST_IS_REGULAR) && !is_left_over(path, parent) &&
            ingest_recognise(path, &ignored)) {
            parent->unread_children++;
            g_hash_table_add(counted, g_steal_pointer(&name));
        }
    }
}

void family_count_unread(struct profile *profile) {
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        g_hash_table_add(counted, plain_name(process->path));
        g_hash_table_add(counted, plain_name(facts_text(process->facts, FACT_CAPTURE_NAME)));
        g_autofree char *path = capture_path(process);
        if (!path)
            continue;
        g_autofree char *folder = g_path_get_dirname(path);
        if (!g_hash_table_contains(folders, folder))
            g_hash_table_insert(folders, g_strdup(folder),
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
        g_hash_table_insert(g_hash_table_lookup(folders, folder), plain_name(path), process);
    }
    GHashTableIter next;
    g_hash_table_iter_init(&next, folders);
    for (void *folder, *parents; g_hash_table_iter_next(&next, &folder, &parents);)
        search_folder(folder, parents, counted);
}

/* The path of the capture that the process was forked from; NULL unless its file is named as a
 * worker's, after its own pid. */
static char *parent_path(const struct process *process) {
    g_autofree char *name = plain_name(process->path);
    g_autofree char *parent = profile_parent_name(name);
    return parent && g_ascii_strtoll(name + strlen(parent) + 1, NULL, 10) == process->pid
               ? sibling(process->path, parent)
               : NULL;
}

/* What stands for the process's run: the path of its first capture. */
static char *run_path(const struct process *process) {
    g_autofree char *name = plain_name(process->path);
    char *parent = parent_path(process);
    return parent ? parent : sibling(process->path, name);
}

static GHashTable *list_runs(const struct profile *profile) {
    GHashTable *runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < profile->processes.count; i++)
        g_hash_table_add(runs, run_path(profile->processes.items[i]));
    return runs;
}

bool family_check_sides(const struct profile *profile, const struct profile *baseline,
                        struct error *err) {
    g_autoptr(GHashTable) ours = list_runs(profile), theirs = list_runs(baseline);
    g_autofree char *ours_forked_from = parent_path(profile->processes.items[0]);
    g_autofree char *theirs_forked_from = parent_path(baseline->processes.items[0]);
    /* A run may be held against itself, and one of its workers against another. */
    if (g_hash_table_size(ours) == 1 && (!ours_forked_from || theirs_forked_from))
        return true;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        g_autofree char *parent = parent_path(process);
        if (parent && g_hash_table_contains(theirs, parent))
            return error_set(err,
                             "%s: is a worker of the baseline's run, but was named as a capture of "
                             "the new one; put --baseline before each of the baseline's files",
                             process->path);
    }
    return true;
}
