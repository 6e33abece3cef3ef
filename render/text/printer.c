#include "render/text/printer.h"

#include "base/text.h"
#include "render/total.h"
#include "render/wording.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 50 };

struct printer printer_for(FILE *out) {
    struct winsize size = {0};
    bool terminal = isatty(fileno(out));
    if (terminal)
        ioctl(fileno(out), TIOCGWINSZ, &size);
    const char *no_colour = g_getenv("NO_COLOR");
    return (struct printer){.out = out,
                            .width = size.ws_col ? MAX(size.ws_col, LEAST_WIDTH) : USUAL_WIDTH,
                            .colour = terminal && !(no_colour && *no_colour) &&
                                      g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                            .unicode = g_get_charset(NULL)};
}

static void write_text(struct printer *printer, enum ink ink, const char *printable) {
    static const char *const codes[] = {
        [INK_BOLD] = "1", [INK_DIM] = "2", [INK_ALERT] = "1;31", [INK_GOOD] = "32"};
    if (printer->colour && ink != INK_PLAIN && *printable)
        fprintf(printer->out, "\033[%sm%s\033[m", codes[ink], printable);
    else
        fputs(printable, printer->out);
    printer->column += text_width(printable);
}

static size_t room_left(const struct printer *printer) {
    return printer->width - MIN(printer->column, printer->width);
}

void printer_put(struct printer *printer, enum ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *fitted = text_fit(text, room_left(printer), TEXT_KEEP_START);
    write_text(printer, ink, fitted);
}

void printer_end_line(struct printer *printer) {
    fputc('\n', printer->out);
    printer->after_blank_line = printer->column == 0;
    printer->column = 0;
}

void printer_label(struct printer *printer, struct classifier *classifier, uint32_t frame,
                   size_t reserve) {
    size_t room = room_left(printer), name_bytes;
    g_autofree char *label =
        wording_label(classifier, frame, room - MIN(reserve, room / 2), &name_bytes);
    g_autofree char *name = g_strndup(label, name_bytes);
    write_text(printer, classify(classifier, frame).origin == ORIGIN_MINE ? INK_BOLD : INK_PLAIN,
               name);
    write_text(printer, INK_DIM, label + name_bytes);
}

void printer_paragraph(struct printer *printer, enum ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    size_t indent = MIN(printer->column, printer->width / 2);
    g_auto(GStrv) lines = text_wrap(text, printer->width - indent);
    for (char **line = lines; *line; line++) {
        if (line != lines)
            printer_put(printer, INK_PLAIN, "%*s", (int)indent, "");
        write_text(printer, ink, *line);
        printer_end_line(printer);
    }
}

void printer_heading(struct printer *printer, const struct selection *selection, int64_t total) {
    g_autofree char *run = wording_capture(selection->profile);
    g_autofree char *sentence = total_sentence(selection, total);
    printer_paragraph(printer, INK_PLAIN, "%s %s", run, sentence);
    printer_end_line(printer);
}
