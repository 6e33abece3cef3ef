#include "cli/progress.h"

#include "base/quantity.h"
#include "render/loading.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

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
    *bar = (struct progress_bar){.observer = {show, bar}};
    bool drawable = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return drawable ? &bar->observer : NULL;
}

void progress_bar_erase(struct progress_bar *bar) {
    if (bar->shown)
        fputs(ERASE_LINE, stderr);
    bar->shown = false;
}
