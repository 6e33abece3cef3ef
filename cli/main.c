#include "base/memory.h"
#include "base/scratch.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/help.h"
#include "cli/spellings.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

static void end_by_signal(int number) {
    scratch_remove_all();
    raise(number);
}

/* The next file to be opened would take a closed stream's number, and get what is printed. What
 * holds the number instead can be neither read nor written, and is closed again by exec, so a
 * program that is started from here finds the stream as it was. */
static bool reserve_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
            return false;
    return true;
}

static void do_nothing(int number) {
    (void)number;
}

static void prepare_process(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND}, old;
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
    }
    /* A size limit is then an error like a full disk. Unlike SIG_IGN, a handler is not passed on
     * to a program that this one runs. */
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
    setlocale(LC_CTYPE, "");
    atexit(scratch_remove_all);
    memory_prepare();
}

static int run_command(int argc, char **argv, struct error *err) {
    const struct command *command = command_find(argv[0], err);
    if (!command)
        return STATUS_ERROR;
    g_autofree void *settings = memory_zeroed(command->settings_size, 1);
    struct parsed_options parsed = {.stops_at_operand = command->runs_program};
    int status = STATUS_DONE;
    if (!options_parse(command->options, argc, argv, settings, &parsed, err))
        status = STATUS_ERROR;
    else if (parsed.wants_help)
        help_print_command(command, stdout);
    else
        status = command->run(settings, &parsed.operands, err);
    options_free(command->options, settings);
    array_free(&parsed.operands);
    return status;
}

static bool is_either(const char *word, const char *letter, const char *name) {
    return g_str_equal(word, letter) || g_str_equal(word, name);
}

int main(int argc, char **argv) {
    if (!reserve_closed_streams())
        return STATUS_ERROR;
    prepare_process();
    setting_use_names(setting_spellings);
    struct error err = {0};
    int status = STATUS_DONE, first = 1;
    while (first < argc && is_either(argv[first], "-v", "--verbose")) /* memray has it */
        first++;
    if (first == argc) {
        help_print_overview(stderr);
        status = STATUS_ERROR;
    } else if (is_either(argv[first], "-h", "--help")) {
        help_print_overview(stdout);
    } else if (is_either(argv[first], "-V", "--version")) {
        puts("tracekit " TRACEKIT_VERSION);
    } else {
        status = run_command(argc - first, argv + first, &err);
    }
    if (status != STATUS_ERROR && (fflush(stdout) != 0 || ferror(stdout))) {
        error_format_errno(&err, "standard output", "cannot write");
        status = STATUS_ERROR;
    }
    if (*err.message)
        text_print_line(stderr, "tracekit: %s", err.message);
    return status;
}
