#include "cli/recording.h"

#include "base/output.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/gap_wording.h"

enum { USUAL_RATE_HZ = 250 };
#define USUAL_PATH "out.bin"

#define FIELD(member) offsetof(struct record_settings, member)

const struct option_group record_options = {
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

bool recording_check(struct record_settings *settings, struct error *err) {
    settings->path = settings->path ? settings->path : USUAL_PATH;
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

void recording_report(const struct record_settings *settings, const struct collector *collector,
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
static bool open_control(const struct record_settings *settings, struct collector *collector,
                         struct error *err) {
    struct shared_control *control = channel_create(sizeof *control, &collector->control_id);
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
    collector->control = control;
    return true;
}

bool recording_open(const struct record_settings *settings, struct collector *collector,
                    struct error *err) {
    *collector = (struct collector){.path = settings->path,
                                    .replace = settings->force,
                                    .census_every_ns = option_or(settings->census_every_ns, 0),
                                    .delay_ns = option_or(settings->delay_ns, 0),
                                    .duration_ns = option_or(settings->duration_ns, 0),
                                    .ignores_seccomp = settings->ignore_seccomp,
                                    .describe_gap = gap_describe};
    return open_control(settings, collector, err) &&
           writer_open(&collector->first, settings->path, settings->force, err);
}
