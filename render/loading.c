#include "render/loading.h"

#include "base/quantity.h"
#include "base/text.h"

enum { BAR_WIDTH = 24 };

char *loading_line(const struct loading *loading, size_t width) {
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
