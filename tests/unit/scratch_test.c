/* Scratch files where they cannot be unnamed. */
#include "base/scratch.h"
#include "tests/support/unit.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Takes the place of the C library's, as on a system without /proc. */
int access(const char *name, int type) {
    return g_str_has_prefix(name, "/proc/") ? -1 : faccessat(AT_FDCWD, name, type, 0);
}

TEST(a_hidden_file_is_published_or_removed) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *target = g_build_filename(folder, "report", NULL);
    struct scratch first, second;
    struct error err;
    assert_true(scratch_open(&first, target, &err));
    assert_true(scratch_open(&second, target, &err));
    assert_true(g_file_test(first.hidden_path, G_FILE_TEST_IS_REGULAR));
    assert_int_equal(write(first.fd, "whole", 5), 5);
    assert_false(g_file_test(target, G_FILE_TEST_EXISTS));

    assert_true(scratch_publish(&first, false, &err));
    assert_false(scratch_publish(&second, false, &err));
    scratch_close(&first);
    scratch_close(&second);

    g_autofree char *content = NULL;
    assert_true(g_file_get_contents(target, &content, NULL, NULL));
    assert_string_equal(content, "whole");
    assert_int_equal(g_unlink(target), 0);
    assert_int_equal(g_rmdir(folder), 0); /* so nothing else is in it */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_hidden_file_is_published_or_removed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
