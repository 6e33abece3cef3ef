#include "base/text.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "reader/detect.h"
#include "render/notices.h"
#include "store/store.h"

static enum status print_records(const char *path, struct error *err) {
    if (store_detect(path)) {
        error_format(err, "%s: is a store, which has no records; name the capture", path);
        return STATUS_ERROR;
    }
    struct source_progress progress = {0};
    struct stream stream;
    struct capture capture;
    capture_init(&capture);
    const struct format *format =
        stream_open(&stream, path, &progress, err) ? format_detect(&stream, err) : NULL;
    enum status status = STATUS_ERROR;
    if (format && format->print(&stream, &capture, stdout, err)) {
        g_autofree char *notice = notices_ending(stream.path, capture.ending, &capture.facts);
        if (notice && !ferror(stdout))
            text_print_line(stderr, "tracekit: warning: %s", notice);
        status = capture.ending == ENDING_DAMAGED ? STATUS_PARTIAL : STATUS_DONE;
    }
    stream_close(&stream);
    capture_free(&capture);
    return status;
}

static int run(void *settings, const text_array *operands, struct error *err) {
    (void)settings;
    struct inputs inputs;
    enum status worst = inputs_find(&inputs, operands, 0, err) ? STATUS_DONE : STATUS_ERROR;
    for (size_t i = 0; i < inputs.paths.count && worst != STATUS_ERROR; i++) {
        enum status status = print_records(inputs.paths.items[i], err);
        worst = status == STATUS_DONE ? worst : status;
    }
    inputs_free(&inputs);
    return worst;
}

const struct command parse_command = {
    .name = "parse",
    .operands = "[CAPTURE...]",
    .summary = "Print every record as a line of text",
    .description =
        "Prints every record of a capture as a line of text, in the file's order. It is for\n"
        "looking into a file, and makes no store.",
    .examples = "tracekit parse out.bin | less\ntracekit parse out.bin | grep -c ^SNAPSHOT",
    .options = (const struct option_group *const[]){NULL},
    .run = run,
};
