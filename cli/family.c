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

/* A file that is named as a worker of one of the profile's processes, and is not in the profile. */
struct relative {
    char *path;
    struct process *parent;
    enum { RELATIVE_WORKER, RELATIVE_LEFT_OVER, RELATIVE_NO_CAPTURE, RELATIVE_KINDS } kind;
};

typedef ARRAY(struct relative) relative_array;

static void relatives_free(relative_array *relatives) {
    for (size_t i = 0; i < relatives->count; i++)
        g_free(relatives->items[i].path);
    array_free(relatives);
}

/* Among one parent's workers this is the order of their pids. */
static int by_length_and_path(const void *left, const void *right, void *unused) {
    (void)unused;
    const char *a = ((const struct relative *)left)->path;
    const char *b = ((const struct relative *)right)->path;
    return strlen(a) != strlen(b) ? ORDER(strlen(a), strlen(b)) : strcmp(a, b);
}

/* `parents` has the folder's processes by plain name; `loaded`, the plain names to pass over. */
static void search_folder(const char *folder, GHashTable *parents, GHashTable *loaded,
                          relative_array *found) {
    g_autoptr(GHashTable) workers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        g_autofree char *name = plain_name(entry);
        if (g_hash_table_contains(loaded, name) || g_hash_table_contains(workers, name))
            continue;
        g_autofree char *parent_name = profile_parent_name(name);
        struct process *parent = parent_name ? g_hash_table_lookup(parents, parent_name) : NULL;
        if (!parent)
            continue;
        int folder_bytes = (int)(text_basename(parent->file) - parent->file);
        g_autofree char *path = g_strdup_printf("%.*s%s", folder_bytes, parent->file, entry);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        struct relative relative = {.parent = parent, .kind = RELATIVE_WORKER};
        struct error ignored;
        if (is_left_over(path, parent))
            relative.kind = RELATIVE_LEFT_OVER;
        else if (!ingest_recognise(path, &ignored))
            relative.kind = RELATIVE_NO_CAPTURE;
        else
            g_hash_table_add(workers, g_steal_pointer(&name));
        relative.path = g_steal_pointer(&path);
        array_push(found, relative);
    }
}

/* Those of the processes from `first` on. */
static relative_array find_relatives(const struct profile *profile, size_t first) {
    g_autoptr(GHashTable) loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        g_hash_table_add(loaded, plain_name(process->path));
        g_hash_table_add(loaded, plain_name(facts_text(process->facts, FACT_CAPTURE_NAME)));
        g_autofree char *path = i >= first ? capture_path(process) : NULL;
        if (!path)
            continue;
        g_autofree char *folder = g_path_get_dirname(path);
        if (!g_hash_table_contains(folders, folder))
            g_hash_table_insert(folders, g_strdup(folder),
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
        g_hash_table_insert(g_hash_table_lookup(folders, folder), plain_name(path), process);
    }
    relative_array found = {0};
    GHashTableIter next;
    g_hash_table_iter_init(&next, folders);
    for (void *folder, *parents; g_hash_table_iter_next(&next, &folder, &parents);)
        search_folder(folder, parents, loaded, &found);
    array_sort(&found, by_length_and_path, NULL);
    return found;
}

void family_count_unread(struct profile *profile) {
    relative_array relatives = find_relatives(profile, 0);
    for (size_t i = 0; i < relatives.count; i++)
        relatives.items[i].parent->unread_children += relatives.items[i].kind == RELATIVE_WORKER;
    relatives_free(&relatives);
}

/* Copying files loses their times, but a worker still cannot have begun before its parent. */
static bool began_after_parent(void *relatives_by_path, const char *path, const fact_list *facts) {
    struct relative *relative = g_hash_table_lookup(relatives_by_path, path);
    int64_t start_ns = facts_int(facts, FACT_START_NS);
    if (start_ns > 0 && start_ns < facts_int(relative->parent->facts, FACT_START_NS))
        relative->kind = RELATIVE_LEFT_OVER;
    return relative->kind == RELATIVE_WORKER;
}

static void note_left_out(const relative_array *relatives, GPtrArray *notes) {
    static const char *const reasons[RELATIVE_KINDS] = {
        [RELATIVE_LEFT_OVER] = "from an earlier run", [RELATIVE_NO_CAPTURE] = "not a capture"};
    for (unsigned kind = RELATIVE_LEFT_OVER; kind < RELATIVE_KINDS; kind++) {
        const char *first = NULL;
        size_t count = 0;
        for (size_t i = 0; i < relatives->count; i++)
            if (relatives->items[i].kind == kind && count++ == 0)
                first = relatives->items[i].path;
        g_autofree char *others = count > 1 ? g_strdup_printf(" and %zu more", count - 1) : NULL;
        if (first)
            g_ptr_array_add(notes, g_strdup_printf("left out %s%s: %s", first, others ? others : "",
                                                   reasons[kind]));
    }
}

bool family_add_workers(struct profile *profile, const struct cache_options *cache,
                        const struct loading_observer *observer, GPtrArray *notes,
                        struct error *err) {
    bool ok = true;
    for (size_t searched = 0; ok && searched < profile->processes.count;) {
        relative_array relatives = find_relatives(profile, searched);
        searched = profile->processes.count;
        g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
        text_array paths = {0};
        for (size_t i = 0; i < relatives.count; i++) {
            g_hash_table_insert(by_path, relatives.items[i].path, &relatives.items[i]);
            if (relatives.items[i].kind == RELATIVE_WORKER)
                array_push(&paths, relatives.items[i].path);
        }
        ok = !paths.count || profile_add(profile, &paths, cache, observer,
                                         &(struct admission){began_after_parent, by_path}, err);
        note_left_out(&relatives, notes);
        array_free(&paths);
        relatives_free(&relatives);
    }
    return ok;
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
                             "the new one; name only each run's first file, and add --workers",
                             process->path);
    }
    return true;
}
