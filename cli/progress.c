#include "cli/progress.h"

#include "base/quantity.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 24 };

static char *loading_line(const struct loading *loading, size_t width) {
    g_autoptr(GString) line = g_string_new(NULL);
    if (loading->stage > INGEST_READING) {
        g_string_printf(line, "%s...",
                        loading->stage == INGEST_NAMING ? "Naming native frames"
                                                        : "Writing the store");
    } else if (loading->total_bytes > 0) {
        double done = CLAMP((double)loading->read_bytes / (double)loading->total_bytes, 0.001, 1);
        g_string_append(line, "Reading [");
        for (int i = 0; i < BAR_WIDTH; i++)
            g_string_append_c(line, i < (int)(done * BAR_WIDTH) ? '#' : '-');
        double left_ns = (double)loading->elapsed_ns * (1 - done) / done;
        g_string_append_printf(line, "] %2.0f%% of %s, %s left", 100 * done,
                               quantity_size(loading->total_bytes).text,
                               quantity_time((int64_t)left_ns).text);
    } else {
        g_string_printf(line, "Reading: %s so far", quantity_size(loading->read_bytes).text);
    }
    return text_fit(line->str, width, TEXT_KEEP_START);
}

static void show(void *context, const struct loading *loading) {
    struct progress_bar *bar = context;
    if (loading->elapsed_ns < 250 * NS_PER_MS)
        return;
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autofree char *line = loading_line(loading, size.ws_col ? size.ws_col - 1U : 79);
    fprintf(stderr, ERASE_LINE "%s", line);
    bar->shown = true;
}

const struct loading_observer *progress_bar_start(struct progress_bar *bar) {
    *bar = (struct progress_bar){.observer = {.show = show, .context = bar}};
    bool drawable = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return drawable ? &bar->observer : NULL;
}

void progress_bar_erase(struct progress_bar *bar) {
    if (bar->shown)
        fputs(ERASE_LINE, stderr);
    bar->shown = false;
}
