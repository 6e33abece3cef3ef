#include "base/output.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/gap_wording.h"
#include "cli/inputs.h"
#include "tracer/collector/attach.h"
#include "tracer/collector/launch.h"
#include "tracer/collector/proc.h"
#include "tracer/collector/program.h"
#include "tracer/collector/remote/access.h"

enum { USUAL_RATE_HZ = 250 };
#define USUAL_PATH "out.bin"

struct record_settings {
    const char *path;
    bool force, cpu, wall, follow_fork, quiet, native, no_python_allocators, no_census;
    int64_t rate_hz, census_every_ns, delay_ns, duration_ns, sample_bytes;
    bool ignore_seccomp; /* of attach */
};

#define FIELD(member) offsetof(struct record_settings, member)

static const struct option_group record_options = {
    "Recording",
    (const struct option_spec[]){
        {"output", 'o', OPTION_TEXT, FIELD(path), "PATH",
         .help = "Write the capture to this file (default " USUAL_PATH ")"},
        {"force", 'f', OPTION_FLAG, FIELD(force), .help = "Replace the file if it exists"},
        {"native", 0, OPTION_FLAG, FIELD(native),
         .help = "Give Python's objects and samples native frames too"},
        {"no-python-allocators", 0, OPTION_FLAG, FIELD(no_python_allocators),
         .help = "Record the arenas of Python's small objects, and not each object"},
        {"sample", 0, OPTION_SIZE, FIELD(sample_bytes), "SIZE",
         .help = "Record about one allocation for each SIZE bytes, such as 512KiB, and estimate "
                 "the rest"},
        {"no-census", 0, OPTION_FLAG, FIELD(no_census),
         .help = "Do not find out what holds the memory"},
        {"census-every", 0, OPTION_TIME, FIELD(census_every_ns), "TIME",
         .help = "Take a census this often (default: early, then more and more rarely)"},
        {"cpu", 0, OPTION_FLAG, FIELD(cpu), .help = "Sample CPU time, instead of tracing the heap"},
        {"wall", 0, OPTION_FLAG, FIELD(wall),
         .help = "With --cpu, sample waiting threads too, as the metric wall-time"},
        {"rate", 0, OPTION_COUNT, FIELD(rate_hz), "HZ",
         .help = "With --cpu, samples for each second of CPU time (default 250)", .least = 1,
         .most = 10000},
        {"delay", 0, OPTION_TIME, FIELD(delay_ns), "TIME",
         .help = "Begin to record after this time"},
        {"duration", 0, OPTION_TIME, FIELD(duration_ns), "TIME",
         .help = "Record for this long; the program goes on afterwards"},
        {"follow-fork", 0, OPTION_FLAG, FIELD(follow_fork),
         .help = "Record child processes too, each in PATH.PID"},
        {"quiet", 'q', OPTION_FLAG, FIELD(quiet), .help = "Print only warnings and errors"},
        {0},
    },
};

static bool check_usage(const struct record_settings *settings, struct error *err) {
    if (settings->rate_hz != OPTION_UNSET && !settings->cpu)
        return error_set(err, "--rate is the rate of CPU samples; add --cpu");
    if (settings->wall && !settings->cpu)
        return error_set(err, "--wall adds waiting threads to CPU samples; add --cpu");
    if (settings->census_every_ns != OPTION_UNSET &&
        (settings->cpu || settings->no_census || !settings->census_every_ns))
        return error_set(err,
                         "--census-every takes a time above 0, and neither --cpu nor --no-census");
    if (!settings->duration_ns)
        return error_set(err, "--duration takes a time above 0");
    if (settings->sample_bytes != OPTION_UNSET && settings->cpu)
        return error_set(err,
                         "--sample is for the heap; with --cpu, --rate sets how often to sample");
    if (settings->sample_bytes != OPTION_UNSET &&
        (settings->sample_bytes < TRACE_LEAST_SAMPLE_BYTES ||
         settings->sample_bytes > TRACE_MOST_SAMPLE_BYTES))
        return error_set(err, "--sample takes a size from 64 bytes to 1GiB, such as 512KiB");
    return output_open_stream(settings->path) != stdout ||
           error_set(err, "standard output is the program's; give -o a file or a named pipe");
}

static void report(const struct record_settings *settings, const struct collector *collector,
                   const char *program) {
    const char *path = settings->path;
    if (!collector->program_joined)
        text_print_line(stderr,
                        "tracekit: warning: %s: nothing was recorded, because the program never "
                        "ran the recorder's library. It, or its interpreter, may be static or "
                        "setuid, or lack a library of its own",
                        program);
    if (collector->missed_window)
        text_print_line(stderr,
                        "tracekit: warning: %s: nothing was recorded, because the program "
                        "ended before --delay had passed",
                        program);
    if (settings->quiet || !collector->size_bytes)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "tracekit: wrote %s (%s)", path,
                    quantity_size(collector->size_bytes).text);
    if (collector->children)
        g_string_append_printf(line, " and %s of children",
                               quantity_counted(collector->children, "capture").text);
    g_string_append_printf(line, ". Next: tracekit %s %s", settings->cpu ? "summary" : "leaks",
                           path);
    if (collector->children)
        g_string_append(line, " --workers");
    text_print_line(stderr, "%s", line->str);
}

/* The kernel marks a robust mutex when its holder dies, which other processes can see. */
static void hold_for_life(pthread_mutex_t *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(mutex);
}

/* The segment stays attached to the end, since signal handlers wake the recorder through it. */
static bool open_control(const struct record_settings *settings, struct launch *launch,
                         struct error *err) {
    struct shared_control *control = channel_create(sizeof *control, &launch->control_id);
    if (!control)
        return error_errno(err, "System V shared memory", "cannot create a segment");
    control->magic = CHANNEL_MAGIC;
    control->recorder = getpid();
    hold_for_life(&control->recorder_alive);
    control->follows_forks = settings->follow_fork;
    control->traces_python_allocators = !settings->no_python_allocators;
    control->takes_censuses = !settings->cpu && !settings->no_census;
    control->starts_late = settings->delay_ns > 0;
    control->samples_waits = settings->wall;
    control->sample_bytes = (uint64_t)option_or(settings->sample_bytes, 0);
    control->is_all_native = settings->native;
    if (settings->cpu)
        control->period_ns = NS_PER_SECOND / option_or(settings->rate_hz, USUAL_RATE_HZ);
    launch->control = control;
    return true;
}

static int run(void *untyped, const text_array *operands, struct error *err) {
    struct record_settings *settings = untyped;
    settings->path = settings->path ? settings->path : USUAL_PATH;
    if (operands->count == 0) {
        error_format(err, "record needs a program to run: tracekit record -- ./app ARGUMENT...");
        return STATUS_ERROR;
    }
    if (!check_usage(settings, err))
        return STATUS_ERROR;
    g_autofree char *program = program_find(operands->items[0], err);
    if (!program)
        return PROGRAM_NOT_FOUND;
    g_autofree char *library = program_find_library(err);
    g_autofree char **arguments = memory_new(char *, operands->count + 1);
    memcpy(arguments, operands->items, operands->count * sizeof *arguments);
    struct launch launch = {.path = program, .library = library, .arguments = arguments};
    struct collector collector = {.path = settings->path,
                                  .replace = settings->force,
                                  .census_every_ns = option_or(settings->census_every_ns, 0),
                                  .delay_ns = option_or(settings->delay_ns, 0),
                                  .duration_ns = option_or(settings->duration_ns, 0),
                                  .describe_gap = gap_describe};
    if (!library || !program_accepts(program, library, err) ||
        !open_control(settings, &launch, err) ||
        !writer_open(&collector.first, settings->path, settings->force, err))
        return STATUS_ERROR;

    collector.control = launch.control;
    collector.control_id = launch.control_id;
    int failure = launch_start(&launch, err);
    if (!failure)
        collector_run(&collector);
    writer_close(&collector.first);
    if (failure)
        return failure;
    report(settings, &collector, program);
    return launch_mirror(collector_await_program(&collector));
}

const struct command record_command = {
    .name = "record",
    .operands = "[OPTION...] -- PROGRAM [ARGUMENT...]",
    .summary = "Record a Python or native program's heap or CPU time",
    .description = "Runs Python 3.10 to 3.14, or any dynamically linked program, and records each\n"
                   "allocation with its stack, or with --cpu where its CPU time goes. Its output,\n"
                   "signals and exit status pass through. Build C with -g to get files and lines.",
    .examples = "tracekit record -- python app.py && tracekit leaks\n"
                "tracekit record -- ./app --port 8080 && tracekit leaks\n"
                "tracekit record --sample 512KiB -- ./server\n"
                "tracekit record --cpu -o cpu.bin -- ./app && tracekit flamegraph cpu.bin\n"
                "tracekit record --follow-fork -- make && tracekit summary --workers out.bin",
    .options = (const struct option_group *const[]){&record_options, NULL},
    .settings_size = sizeof(struct record_settings),
    .runs_program = true,
    .run = run,
};

static const struct option_group attach_options = {
    "Attaching",
    (const struct option_spec[]){
        {"ignore-seccomp", 0, OPTION_FLAG, FIELD(ignore_seccomp),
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

static int run_attach(void *untyped, const text_array *operands, struct error *err) {
    struct record_settings *settings = untyped;
    settings->path = settings->path ? settings->path : USUAL_PATH;
    pid_t pid = 0;
    if (!parse_pid(operands, &pid, err) || !check_usage(settings, err))
        return STATUS_ERROR;
    if (settings->wall) {
        error_format(err, "--wall needs to see each thread start; use it with `tracekit record`");
        return STATUS_ERROR;
    }
    g_autofree char *library = program_find_library(err);
    struct launch launch = {0};
    struct collector collector = {.path = settings->path,
                                  .replace = settings->force,
                                  .census_every_ns = option_or(settings->census_every_ns, 0),
                                  .delay_ns = option_or(settings->delay_ns, 0),
                                  .duration_ns = option_or(settings->duration_ns, 0),
                                  .ignores_seccomp = settings->ignore_seccomp,
                                  .describe_gap = gap_describe};
    if (!library || !attach_prepare(pid, library, settings->ignore_seccomp, err) ||
        !open_control(settings, &launch, err) ||
        !writer_open(&collector.first, settings->path, settings->force, err))
        return STATUS_ERROR;
    collector.control = launch.control;
    collector.control_id = launch.control_id;
    bool is_attached = attach_begin(&collector, pid, library, err);
    if (is_attached) {
        announce(settings, pid);
        attach_run(&collector);
        report(settings, &collector, operands->items[0]);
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
                "tracekit attach 4121 --cpu --duration 10s -o cpu.bin",
    .options = (const struct option_group *const[]){&record_options, &attach_options, NULL},
    .settings_size = sizeof(struct record_settings),
    .run = run_attach,
};
