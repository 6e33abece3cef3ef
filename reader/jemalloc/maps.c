#include "reader/jemalloc/maps.h"

#include "reader/io/scan.h"

#include <inttypes.h>

#define DELETED " (deleted)"

static const char *after_field(const char *at) {
    at = scan_blanks(at);
    return at + strcspn(at, " \t");
}

/* The kernel splits a mapping of which a part was given other advice or protection for a time. */
static bool extend_last(struct native *native, const char *path, uint64_t bias,
                        struct native_segment more) {
    if (!native->images.count)
        return false;
    struct native_segment *last = &array_last(&native->segments);
    if (array_last(&native->images).bias != bias || last->address + last->size != more.address ||
        !g_str_equal(array_last(&native->images).path, path))
        return false;
    last->size += more.size;
    return true;
}

bool maps_take(struct maps *maps, struct capture *capture, const char *line) {
    uint64_t start, end, offset;
    if (!scan_number(&line, 16, &start) || !scan_word(&line, "-") ||
        !scan_number(&line, 16, &end) || end < start)
        return false;
    const char *access = scan_blanks(line);
    line = after_field(access);
    if (line - access != 4 || !scan_number(&line, 16, &offset))
        return false;
    g_autofree char *path = g_strchomp(g_strdup(scan_blanks(after_field(after_field(line)))));
    if (g_str_equal(path, "[vdso]"))
        maps->vdso_start = start;
    if (access[2] != 'x' || !*path || *path == '[')
        return true;
    if (g_str_has_suffix(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    struct native_segment code = {offset, end - start};
    if (!extend_last(&capture->native, path, start - offset, code)) {
        native_add_image(&capture->native, path, start - offset);
        native_add_segment(&capture->native, code.address, code.size);
        capture->text_bytes += strlen(path);
    }
    if (!maps->program) {
        maps->program = g_steal_pointer(&path);
        maps->program_start = start;
    }
    return true;
}

void maps_finish(struct maps *maps, struct capture *capture) {
    if (!maps->program)
        return;
    g_autoptr(GString) space = g_string_new(NULL);
    g_string_printf(space, "program at 0x%" PRIx64, maps->program_start);
    if (maps->vdso_start)
        g_string_append_printf(space, ", vDSO at 0x%" PRIx64, maps->vdso_start);
    facts_add(&capture->facts, FACT_COMMAND, "%s", maps->program);
    facts_add(&capture->facts, FACT_ADDRESS_SPACE, "%s", space->str);
    g_clear_pointer(&maps->program, g_free);
}
