#include "tracer/collector/headroom.h"

#include "base/compiler.h"

#include <string.h>

static const struct {
    const char *controllers, *folder, *limit, *usage, *reclaimable;
} versions[] = {
    {"", "", "memory.max", "memory.current", "\ninactive_file "},
    {"memory", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "\ntotal_inactive_file "},
};

/* The number after `label` in a file, or `otherwise`. */
static int64_t read_number(const char *folder, const char *name, const char *label,
                           int64_t otherwise) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    if (!at)
        return otherwise;
    char *end;
    int64_t number = g_ascii_strtoll(at + strlen(label), &end, 10);
    return end == at + strlen(label) ? otherwise : number;
}

static int64_t headroom_above(const char *root, size_t version, const char *group) {
    int64_t least = INT64_MAX;
    g_autofree char *below = g_strdup(group);
    for (char *cut = below + strlen(below); cut; cut = strrchr(below, '/')) {
        *cut = '\0';
        g_autofree char *folder = g_build_filename(root, versions[version].folder, below, NULL);
        int64_t limit = read_number(folder, versions[version].limit, "", INT64_MAX);
        if (limit < INT64_MAX / 2)
            limit += read_number(folder, "memory.stat", versions[version].reclaimable, 0) -
                     read_number(folder, versions[version].usage, "", 0);
        least = MIN(least, limit);
    }
    return least;
}

int64_t headroom_in_groups(const char *root, const char *membership) {
    int64_t least = INT64_MAX;
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        for (size_t i = 0; g_strv_length(fields) == 3 && i < G_N_ELEMENTS(versions); i++) {
            int64_t left = g_str_equal(fields[1], versions[i].controllers)
                               ? headroom_above(root, i, fields[2])
                               : INT64_MAX;
            least = MIN(least, left);
        }
    }
    return least;
}

int64_t headroom_of(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", pid);
    g_autofree char *membership = NULL;
    int64_t machine = read_number("/proc", "meminfo", "MemAvailable:", INT64_MAX >> 10) << 10;
    int64_t groups = g_file_get_contents(path, &membership, NULL, NULL)
                         ? headroom_in_groups("/sys/fs/cgroup", membership)
                         : INT64_MAX;
    return MIN(machine, groups);
}
