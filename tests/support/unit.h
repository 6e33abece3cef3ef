/* cmocka, with the headers that it needs first, and helpers that any test may use. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "store/sql.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Puts the bytes in a file that lives in memory, and gives its path. The next call replaces it. */
const char *file_of(const void *bytes, size_t size);

/* A trimmed one is decompressed too, and lacks the zeros at its end. */
enum fixture_form { FIXTURE_AS_IT_IS, FIXTURE_DECOMPRESSED, FIXTURE_TRIMMED };

/* The content of tests/fixtures/NAME. */
GString *fixture(const char *name, enum fixture_form form);

/* The rows of a query, as "(1, 2, never) (3, 4, 5)": NULL is spelled `never`. */
char *rows_of(struct sql *sql, const char *query);

#define assert_rows(sql, query, expected)                                                          \
    do {                                                                                           \
        g_autofree char *rows_ = rows_of(sql, query);                                              \
        assert_string_equal(rows_, expected);                                                      \
    } while (0)

#define assert_owned_string(actual, expected)                                                      \
    do {                                                                                           \
        g_autofree char *owned_ = (actual);                                                        \
        assert_string_equal(owned_, expected);                                                     \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("'%s' is not in '%s'", part, text);                                           \
    } while (0)
