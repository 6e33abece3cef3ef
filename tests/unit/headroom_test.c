/* What control groups leave a process, from files as the kernel writes them. */
#include "tests/support/unit.h"
#include "tracer/collector/headroom.h"

#include <ftw.h>
#include <stdio.h>

static char *root;

static void put(const char *name, const char *text) {
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

TEST(the_tightest_group_decides_and_its_idle_files_count_as_free) {
    put("pods/memory.max", "1000\n");
    put("pods/memory.current", "900\n");
    put("pods/memory.stat", "anon 800\nactive_file 70\ninactive_file 30\n");
    put("pods/app/memory.max", "max\n");
    assert_int_equal(headroom_in_groups(root, "0::/pods/app\n"), 130);
    assert_int_equal(headroom_in_groups(root, "0::/other\n"), INT64_MAX);
}

TEST(version_1_is_read_too) {
    put("memory/job/memory.limit_in_bytes", "5000\n");
    put("memory/job/memory.usage_in_bytes", "4500\n");
    assert_int_equal(headroom_in_groups(root, "5:cpu:/other\n4:memory:/job\n"), 500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_group_decides_and_its_idle_files_count_as_free),
        cmocka_unit_test(version_1_is_read_too),
    };
    root = g_dir_make_tmp(NULL, NULL);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    g_free(root);
    return failed;
}
