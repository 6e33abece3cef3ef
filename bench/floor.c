/* floor CAPTURE: prints the seconds that decompressing takes, and then decompressing and decoding,
 * with the events thrown away. No report can be faster. */
#include "reader/detect.h"

static struct event events[16 * SINK_LEAST_ROOM];

static void discard(struct event_sink *sink, size_t site_count) {
    (void)site_count;
    sink->next = events;
}

static bool decode(struct stream *stream, struct error *err) {
    const struct format *format = format_detect(stream, err);
    struct capture capture;
    capture_init(&capture);
    capture.sink = &(struct event_sink){events, events + G_N_ELEMENTS(events), discard};
    bool ok = format && format_read(format, stream, &capture, err);
    capture_free(&capture);
    return ok;
}

int main(int argc, char **argv) {
    struct error err = {"usage: floor CAPTURE"};
    bool ok = argc == 2;
    for (int decodes = 0; ok && decodes < 2; decodes++) {
        struct source_progress progress = {0};
        struct stream stream;
        int64_t start_us = g_get_monotonic_time();
        ok = stream_open(&stream, argv[1], &progress, &err) && (!decodes || decode(&stream, &err));
        while (ok && stream_prepare(&stream))
            stream.at = stream.end;
        stream_close(&stream);
        printf("%f\n", (double)(g_get_monotonic_time() - start_us) / 1e6);
    }
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    return !ok;
}
