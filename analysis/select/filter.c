#include "analysis/select/filter.h"

#include "analysis/select/pattern.h"
#include "base/setting.h"

#include <inttypes.h>

enum { MOST_LISTED = 12 };

/* One way of choosing among contexts. */
struct criterion {
    enum setting setting;
    const char *plural;
    bool (*matches)(const struct profile *profile, const struct context *context,
                    const char *wanted);
    char *(*describe)(const struct profile *profile, const struct context *context);
};

static bool is_number(const char *text, uint64_t number) {
    guint64 parsed;
    bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, UINT64_MAX, &parsed,
                                      NULL) &&
           parsed == number;
}

static bool thread_matches(const struct profile *profile, const struct context *context,
                           const char *wanted) {
    const struct profile_thread *thread = &profile->threads.items[context->thread];
    return is_number(wanted, thread->id) ||
           (thread->name && g_str_equal(wanted, profile_name(profile, thread->name)));
}

static char *thread_describe(const struct profile *profile, const struct context *context) {
    const struct profile_thread *thread = &profile->threads.items[context->thread];
    return thread->id || thread->name ? profile_thread_label(profile, context->thread) : NULL;
}

static bool label_matches(const struct profile *profile, const struct context *context,
                          const char *wanted) {
    for (uint32_t id = context->labels; id; id = profile->labels.items[id].parent) {
        const struct label *label = &profile->labels.items[id];
        const char *key = profile_name(profile, label->key);
        size_t length = strlen(key);
        if (strncmp(wanted, key, length) == 0 && wanted[length] == '=' &&
            g_str_equal(wanted + length + 1, profile_name(profile, label->value)))
            return true;
    }
    return false;
}

static char *label_describe(const struct profile *profile, const struct context *context) {
    const struct label *label = &profile->labels.items[context->labels];
    return context->labels ? g_strdup_printf("%s=%s", profile_name(profile, label->key),
                                             profile_name(profile, label->value))
                           : NULL;
}

static bool allocator_matches(const struct profile *profile, const struct context *context,
                              const char *wanted) {
    (void)profile;
    return context->allocator &&
           g_str_equal(wanted, allocator_family_names[allocator_family(context->allocator)]);
}

static bool complain(const struct profile *profile, const struct criterion *criterion,
                     const char *wanted, struct error *err) {
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < profile->contexts.count && known->len < MOST_LISTED; i++) {
        char *text = criterion->describe(profile, &profile->contexts.items[i]);
        if (text && !g_ptr_array_find_with_equal_func(known, text, g_str_equal, NULL))
            g_ptr_array_add(known, text);
        else
            g_free(text);
    }
    if (known->len == 0)
        return error_set(err, "%s %s: this profile has no %s", setting_name(criterion->setting),
                         wanted, criterion->plural);
    g_ptr_array_add(known, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)known->pdata);
    return error_set(err, "%s %s: nothing matches; the %s include %s",
                     setting_name(criterion->setting), wanted, criterion->plural, list);
}

static bool narrow(const struct profile *profile, const struct criterion *criterion,
                   const text_array *wanted, bool *rejected, struct error *err) {
    g_autofree bool *matched = memory_new(bool, profile->contexts.count);
    for (size_t w = 0; w < wanted->count; w++) {
        bool any = false;
        for (size_t i = 0; i < profile->contexts.count; i++)
            if (criterion->matches(profile, &profile->contexts.items[i], wanted->items[w]))
                any = matched[i] = true;
        if (!any && criterion->describe)
            return complain(profile, criterion, wanted->items[w], err);
    }
    for (size_t i = 0; wanted->count && i < profile->contexts.count; i++)
        rejected[i] = rejected[i] || !matched[i];
    return true;
}

static bool choose_processes(struct filter *filter, const struct profile *profile,
                             const text_array *wanted, struct error *err) {
    if (wanted->count)
        filter->processes = memory_new(bool, profile->processes.count);
    for (size_t w = 0; w < wanted->count; w++) {
        g_autoptr(GString) known = g_string_new(NULL);
        bool any = false;
        for (size_t i = 0; i < profile->processes.count; i++) {
            int64_t pid = profile->processes.items[i]->pid;
            if (is_number(wanted->items[w], (uint64_t)pid))
                any = filter->processes[i] = true;
            if (i < MOST_LISTED)
                g_string_append_printf(known, "%s%" PRId64, i ? ", " : "", pid);
        }
        if (!any)
            return error_set(err, "%s %s: nothing matches; the processes include %s",
                             setting_name(SETTING_PROCESS), wanted->items[w], known->str);
    }
    return true;
}

/* For each stack, whether any of its frames matches; NULL without a pattern. */
static bool mark_stacks(const struct catalog *catalog, enum setting setting,
                        const text_array *texts, bool **marked, struct error *err) {
    struct pattern pattern;
    if (!pattern_compile(&pattern, setting_name(setting), texts, err))
        return false;
    bool ok = pattern_scan(&pattern, catalog, err);
    *marked = texts->count ? memory_new(bool, catalog->stacks.count) : NULL;
    for (size_t i = 1; texts->count && i < catalog->stacks.count; i++) {
        struct stack stack = catalog->stacks.items[i];
        (*marked)[i] = (*marked)[stack.parent] || pattern_matches(&pattern, catalog, stack.frame);
    }
    pattern_free(&pattern);
    return ok;
}

static bool find_unmatched_focus(struct filter *filter, const struct catalog *catalog,
                                 const text_array *texts, bool by_path, struct error *err) {
    for (size_t i = 0; i < texts->count && !filter->unmatched_focus; i++) {
        struct pattern pattern;
        if (!pattern_compile(&pattern, setting_name(SETTING_FOCUS),
                             &(text_array){.items = &texts->items[i], .count = 1}, err))
            return false;
        bool ok = pattern_scan(&pattern, catalog, err);
        size_t stack = 1;
        while (stack < catalog->stacks.count &&
               (census_is_path(catalog, (uint32_t)stack) != by_path ||
                !pattern_matches(&pattern, catalog, catalog->stacks.items[stack].frame)))
            stack++;
        filter->unmatched_focus = stack < catalog->stacks.count ? NULL : texts->items[i];
        pattern_free(&pattern);
        if (!ok)
            return false;
    }
    return true;
}

bool filter_build(struct filter *filter, const struct profile *profile,
                  const struct filter_options *options, bool by_path, struct error *err) {
    static const struct criterion threads = {SETTING_THREAD, "threads", thread_matches,
                                             thread_describe};
    static const struct criterion labels = {SETTING_LABEL, "labels", label_matches, label_describe};
    static const struct criterion allocators = {.matches = allocator_matches};
    *filter = (struct filter){0};
    if (!options->processes.count && !options->threads.count && !options->labels.count &&
        !options->allocators.count && !options->focus.count && !options->ignore.count)
        return true;
    g_autofree bool *rejected = memory_new(bool, profile->contexts.count);
    g_autofree bool *focused = NULL, *ignored = NULL;
    if (!choose_processes(filter, profile, &options->processes, err) ||
        !narrow(profile, &threads, &options->threads, rejected, err) ||
        !narrow(profile, &labels, &options->labels, rejected, err) ||
        !narrow(profile, &allocators, &options->allocators, rejected, err) ||
        !mark_stacks(&profile->catalog, SETTING_FOCUS, &options->focus, &focused, err) ||
        !find_unmatched_focus(filter, &profile->catalog, &options->focus, by_path, err) ||
        !mark_stacks(&profile->catalog, SETTING_IGNORE, &options->ignore, &ignored, err))
        return false;
    filter->sites = memory_new(bool, profile->sites.count);
    for (uint32_t i = 0; i < profile->sites.count; i++) {
        struct site site = profile->sites.items[i];
        uint32_t process = profile->threads.items[profile_context(profile, i)->thread].process;
        filter->sites[i] = !rejected[site.context] && filter_has_process(filter, process) &&
                           (!focused || focused[site.stack]) && !(ignored && ignored[site.stack]);
    }
    return true;
}

void filter_free(struct filter *filter) {
    g_free(filter->processes);
    g_free(filter->sites);
    *filter = (struct filter){0};
}
