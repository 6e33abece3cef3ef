#include "tracer/collector/attach.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/recording.h"
#include "tracer/collector/proc.h"
#include "tracer/collector/program.h"
#include "tracer/collector/remote/access.h"

static const struct option_group attach_options = {
    "Attaching",
    (const struct option_spec[]){
        {"ignore-seccomp", 0, OPTION_FLAG, offsetof(struct record_settings, ignore_seccomp),
         .help = "Attach although the process has a seccomp filter, which may kill it"},
        {0},
    },
};

static bool parse_pid(const text_array *operands, pid_t *pid, struct error *err) {
    int64_t number = 0;
    if (operands->count != 1 ||
        !g_ascii_string_to_signed(operands->items[0], 10, 1, INT32_MAX, &number, NULL))
        return error_set(err, "attach needs the id of one process: tracekit attach 4121");
    *pid = (pid_t)number;
    return true;
}

static void announce(const struct record_settings *settings, pid_t pid) {
    if (settings->quiet)
        return;
    text_print_line(stderr, "tracekit: recording process %d %s%s", pid,
                    settings->duration_ns > 0 ? "for " : "until Ctrl-C",
                    settings->duration_ns > 0 ? quantity_time(settings->duration_ns).text : "");
    g_autofree char *name = g_strdup_printf("task/%d/children", pid);
    char children[64] = "";
    if (proc_read(pid, name, children, sizeof children - 1))
        text_print_line(
            stderr,
            "tracekit: note: the children that it has already, such as process %" G_GINT64_FORMAT
            ", are not recorded; attach to each",
            g_ascii_strtoll(children, NULL, 10));
    if (!access_shares_namespace(pid, "mnt"))
        text_print_line(stderr,
                        "tracekit: note: it has its own mounts; to name its functions, give "
                        "reports --sysroot /proc/%d/root",
                        pid);
}

static int run(void *untyped, const text_array *operands, struct error *err) {
    struct record_settings *settings = untyped;
    pid_t pid = 0;
    if (!parse_pid(operands, &pid, err) || !recording_check(settings, err))
        return STATUS_ERROR;
    if (settings->wall) {
        error_format(err, "--wall needs to see each thread start; use it with `tracekit record`");
        return STATUS_ERROR;
    }
    g_autofree char *library = program_find_library(err);
    struct collector collector;
    if (!library || !attach_prepare(pid, library, settings->ignore_seccomp, err) ||
        !recording_open(settings, &collector, err))
        return STATUS_ERROR;
    bool is_attached = attach_begin(&collector, pid, library, err);
    if (is_attached) {
        announce(settings, pid);
        attach_run(&collector);
        recording_report(settings, &collector, operands->items[0]);
    }
    writer_close(&collector.first);
    return is_attached ? STATUS_DONE : STATUS_ERROR;
}

const struct command attach_command = {
    .name = "attach",
    .operands = "[OPTION...] PID",
    .summary = "Record a process that is already running",
    .description =
        "As record, for a running Python or native process, until --duration has passed,\n"
        "Ctrl-C, or its end. It then goes on as before. Only what it allocates meanwhile\n"
        "is recorded. This needs x86-64, and the permission to use ptrace on it.",
    .examples = "tracekit attach 4121 --duration 1m && tracekit leaks\n"
                "tracekit attach 4121 --sample 512KiB --duration 30m\n"
                "tracekit attach 4121 --cpu --duration 10s -o cpu.bin",
    .options = (const struct option_group *const[]){&record_options, &attach_options, NULL},
    .settings_size = sizeof(struct record_settings),
    .run = run,
};
