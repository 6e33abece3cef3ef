#include "tests/support/unit.h"

#include "reader/io/stream.h"

#include <sys/mman.h>
#include <unistd.h>

const char *file_of(const void *bytes, size_t size) {
    static char path[32];
    static int fd = -1;
    if (fd < 0)
        fd = memfd_create("capture", 0);
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_int_equal(pwrite(fd, bytes, size, 0), size);
    g_snprintf(path, sizeof path, "/dev/fd/%d", fd);
    return path;
}

GString *fixture(const char *name, enum fixture_form form) {
    g_autofree char *path = g_build_filename("tests/fixtures", name, NULL);
    g_autofree char *content = NULL;
    gsize size;
    assert_true(g_file_get_contents(path, &content, &size, NULL));
    if (form == FIXTURE_AS_IT_IS)
        return g_string_new_len(content, (gssize)size);
    struct source_progress progress = {0};
    struct stream stream;
    struct error err;
    assert_true(stream_open(&stream, path, &progress, &err));
    if (form == FIXTURE_TRIMMED)
        stream_trim_padding(&stream);
    GString *bytes = g_string_new(NULL);
    for (; stream_prepare(&stream); stream.at = stream.end)
        g_string_append_len(bytes, (const char *)stream.at, (gssize)stream_available(&stream));
    stream_close(&stream);
    return bytes;
}

char *rows_of(struct sql *sql, const char *query) {
    GString *rows = g_string_new(NULL);
    struct stmt stmt = stmt_prepare(sql, query);
    while (stmt_next(&stmt)) {
        g_string_append(rows, rows->len ? " (" : "(");
        for (int i = 0; i < sqlite3_column_count(stmt.handle); i++) {
            bool null = sqlite3_column_type(stmt.handle, i) == SQLITE_NULL;
            g_string_append_printf(rows, "%s%s", i ? ", " : "",
                                   null ? "never" : stmt_text(&stmt, i));
        }
        g_string_append_c(rows, ')');
    }
    stmt_finish(&stmt);
    if (sql->failed)
        fail_msg("%s", sql->failure.message);
    return g_string_free(rows, FALSE);
}
