#include "render/csv.h"

#include "base/text.h"

#include <string.h>

void csv_write_text(FILE *out, const char *text) {
    g_autofree char *printable = text_printable(text);
    const char *first = printable + strspn(printable, " ");
    bool quoted = strpbrk(printable, ",\"") != NULL;
    if (quoted)
        fputc('"', out);
    if (*first && strchr("=+-@", *first))
        fputc('\'', out);
    for (const char *at = printable; *at; at++) {
        if (*at == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*at, out);
    }
    if (quoted)
        fputc('"', out);
}
