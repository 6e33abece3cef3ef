#include "tui/tui.h"

#include "aggregate/open.h"
#include "cli/live.h"
#include "cli/report.h"

#include <sys/stat.h>

struct settings {
    struct report_settings report;
    bool follow;
};

static const struct option_group own_options = {
    "Following",
    (const struct option_spec[]){
        {"follow", 0, OPTION_FLAG, offsetof(struct settings, follow),
         .help = "Keep up with a capture that is still being written"},
        {0},
    },
};

/* One reading of the inputs, with everything that its analysis points at. */
struct session {
    struct reading reading;
    struct report_settings settings;
    struct report report;
    char *page_path;
};

struct request_to_read {
    const struct report_settings *settings;
    const text_array *operands;
};

static bool session_open(struct session *session, const text_array *operands, struct error *err) {
    struct report *report = &session->report;
    struct report_settings *settings = &session->settings;
    if (!report_begin(report, settings, operands, &(struct report_plan){0}, err))
        return false;
    session->page_path = inputs_report_path(&report->inputs, "flamegraph", "html", false);
    session->reading =
        (struct reading){&report->analysis,
                         {.baseline = report_baseline(report),
                          .suppressions = &report->suppressions,
                          .source_policy = settings_source_policy(&settings->source),
                          .page_path = session->page_path,
                          .names_metric = settings->analysis.options.selection.metric != NULL}};
    return true;
}

static enum status session_close(struct session *session, bool ok, struct error *err) {
    g_free(session->page_path);
    return report_finish(&session->report, ok, err);
}

static void release(struct reading *reading) {
    struct session *session = (struct session *)reading;
    struct error ignored;
    session_close(session, false, &ignored);
    g_free(session);
}

static struct reading *read_again(void *context, const atomic_bool *cancelled, struct error *err) {
    const struct request_to_read *request = context;
    const struct loading_observer observer = {.cancelled = cancelled};
    struct session *session = memory_new(struct session, 1);
    session->settings = *request->settings;
    session->settings.analysis.background = &observer;
    bool ok = session_open(session, request->operands, err);
    session->settings.analysis.background = NULL;
    if (!ok) {
        release(&session->reading);
        return NULL;
    }
    live_mark(&session->report.analysis.profile);
    return &session->reading;
}

static bool check_files(const text_array *paths, struct error *err) {
    for (size_t i = 0; i < paths->count; i++) {
        struct stat status;
        if (g_str_equal(paths->items[i], "-") ||
            (stat(paths->items[i], &status) == 0 && !S_ISREG(status.st_mode)))
            return error_set(err,
                             "%s: is not a file, and --follow reads its inputs again and again",
                             paths->items[i]);
    }
    return true;
}

static bool follow(const struct report_settings *settings, const text_array *operands,
                   struct error *err) {
    struct request_to_read request = {settings, operands};
    return check_files(operands, err) && check_files(&settings->baselines, err) &&
           check_files(&settings->suppressions, err) && terminal_check(err) &&
           tui_follow(&(struct feed){read_again, release, live_is_outdated, &request}, err);
}

static int run(void *data, const text_array *operands, struct error *err) {
    const struct settings *settings = data;
    if (settings->follow)
        return follow(&settings->report, operands, err) ? STATUS_DONE : STATUS_ERROR;
    struct session session = {.settings = settings->report};
    bool ok = terminal_check(err) && session_open(&session, operands, err) &&
              tui_run(&session.reading, err);
    return session_close(&session, ok, err);
}

const struct command tui_command = {
    .name = "tui",
    .operands = "[CAPTURE...]",
    .summary = "Explore a capture in the terminal",
    .description =
        "Shows the findings with their holders, the peak, a flame graph, the functions and\n"
        "the workers, at full detail, under a timeline that they all follow. Press ? there\n"
        "for the keys.",
    .examples = "tracekit tui out.bin\n"
                "tracekit tui --follow out.bin      # while it is being recorded\n"
                "tracekit tui fixed.bin --baseline out.bin",
    .options = (const struct option_group *const[]){&own_options, &suppressions_option,
                                                    &baseline_option, &source_options,
                                                    &selection_options, &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
