#include "reader/symbols/debug_faults.h"

#include "base/setting.h"
#include "base/text.h"
#include "reader/symbols/locate.h"

#include <inttypes.h>

enum { MOST_LISTED = 3 };

static const char *const explanations[DEBUG_FAULT_KINDS] = {
    [DEBUG_ZSTD] =
        "the debug information is compressed with zstd, which this system's libdw cannot "
        "read, so frames lack lines. Run `objcopy --compress-debug-sections=zlib FILE`, "
        "or use elfutils 0.189 or later",
    [DEBUG_DAMAGED] = "the debug information is damaged or of an unknown kind, so frames lack "
                      "lines. Build or install the file again",
    [DEBUG_OTHER_BUILD] = "the debug information is of another build, so it is not used. Put the "
                          "file that was built with the binary in its place",
    [DEBUG_NO_DWO] = "split debug information not found, nor a .dwp package beside the binary, so "
                     "frames lack inlined calls. Put the file back, or build without -gsplit-dwarf",
    [DEBUG_UNREAD_DWP] = "this package of split debug information cannot be read, so frames lack "
                         "inlined calls. It must be of the same build, and needs elfutils 0.191 or "
                         "later; or else put the .dwo files back",
    [DEBUG_NO_DWZ] = "shared debug information (dwz) not found, so frames may lack names and "
                     "inlined calls. Put the file back",
    [DEBUG_UNREAD_SUPPLEMENT] = "part of the debug information is in a supplementary file "
                                "(.debug_sup), which is not read, so frames may lack names and "
                                "inlined calls. Run dwz without --dwarf-5",
};

void debug_fault_await(struct debug_fault *fault, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_ptr_array_add(fault->awaited,
                    g_strdup_printf("%" PRId64 " %s", locate_modified_ns(absolute), absolute));
}

struct debug_fault *debug_faults_add(struct debug_faults *faults, enum debug_fault_kind kind,
                                     const char *binary, const char *file) {
    struct debug_fault *fault = memory_new(struct debug_fault, 1);
    *fault = (struct debug_fault){kind, g_strdup(binary), g_canonicalize_filename(file, NULL),
                                  g_ptr_array_new_with_free_func(g_free)};
    debug_fault_await(fault, binary);
    debug_fault_await(fault, file);
    array_push(&faults->all, fault);
    return fault;
}

void debug_faults_free(struct debug_faults *faults) {
    for (size_t i = 0; i < faults->all.count; i++) {
        struct debug_fault *fault = faults->all.items[i];
        g_free(fault->binary);
        g_free(fault->file);
        g_ptr_array_unref(fault->awaited);
        g_free(fault);
    }
    array_free(&faults->all);
}

static void list_file(GString *list, const struct debug_fault *fault) {
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", fault->file);
    if (!g_str_equal(text_basename(fault->file), text_basename(fault->binary)))
        g_string_append_printf(list, " (for %s)", text_basename(fault->binary));
}

static void report_kind(const GPtrArray *faults, enum debug_fault_kind kind, fact_list *facts) {
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) awaited = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < faults->len; i++) {
        const struct debug_fault *fault = faults->pdata[i];
        if (fault->kind != kind)
            continue;
        for (size_t j = 0; j < fault->awaited->len; j++)
            if (g_hash_table_add(awaited, fault->awaited->pdata[j]))
                facts_add(facts, FACT_AWAITED_FILE, "%s", (char *)fault->awaited->pdata[j]);
        if (!g_hash_table_add(files, fault->file))
            continue;
        facts_add(facts, FACT_UNUSABLE_DEBUG, "%s", fault->file);
        if (g_hash_table_size(files) <= MOST_LISTED)
            list_file(list, fault);
    }
    unsigned count = g_hash_table_size(files);
    if (count > MOST_LISTED)
        g_string_append_printf(list, " and %u more (see `tracekit info`)", count - MOST_LISTED);
    g_string_append_printf(list, ": %s", explanations[kind]);
    if (kind == DEBUG_NO_DWZ)
        g_string_append_printf(list, ", or give its folder with %s DIR",
                               setting_name(SETTING_DEBUG_DIR));
    if (count)
        facts_add(facts, FACT_WARNING, "%s", list->str);
}

void debug_faults_report(const GPtrArray *faults, fact_list *facts) {
    for (enum debug_fault_kind kind = 0; faults->len && kind < DEBUG_FAULT_KINDS; kind++)
        report_kind(faults, kind, facts);
}

bool debug_faults_may_be_mended(const fact_list *facts) {
    const char *awaited;
    for (size_t next = 0; (awaited = facts_next(facts, FACT_AWAITED_FILE, &next));) {
        char *path;
        int64_t modified_ns = g_ascii_strtoll(awaited, &path, 10);
        int64_t now_ns = locate_modified_ns(path + (*path != 0));
        if (now_ns && now_ns != modified_ns)
            return true;
    }
    return false;
}
