/* The user's settings that a message may name. Only cli/ knows how each is spelt as a flag:
 *
 *     error_set(err, "%s is before %s", setting_name(SETTING_TO), setting_name(SETTING_FROM));
 *
 * A new one is a constant here and a row in cli/spellings.c. */
#pragma once

enum setting {
    SETTING_ALL,
    SETTING_ALL_FRAMES,
    SETTING_ALLOW_INCOMPLETE,
    SETTING_BASELINE,
    SETTING_BIGGEST_ALLOCS,
    SETTING_DEBUG_DIR,
    SETTING_DEBUGINFOD,
    SETTING_EACH,
    SETTING_FAIL_ON_GROWTH,
    SETTING_FAIL_ON_INCREASE,
    SETTING_FAIL_ON_LEAKED,
    SETTING_FAIL_ON_LOST,
    SETTING_FAIL_ON_PEAK,
    SETTING_FOCUS,
    SETTING_FOLLOW_FORK,
    SETTING_FORCE,
    SETTING_FROM,
    SETTING_HIDE,
    SETTING_IGNORE,
    SETTING_IGNORE_SECCOMP,
    SETTING_JSON,
    SETTING_LABEL,
    SETTING_LAST,
    SETTING_MAX_MEMORY_RECORDS,
    SETTING_MAX_PAGE_SIZE,
    SETTING_MAX_ROWS,
    SETTING_MEMRAY_AGGREGATE,
    SETTING_MEMRAY_PYTHON_ALLOCATORS,
    SETTING_METRIC,
    SETTING_NO_CENSUS,
    SETTING_PROCESS,
    SETTING_SNAPSHOTS,
    SETTING_SORT_COLUMN,
    SETTING_STACKS,
    SETTING_SYSROOT,
    SETTING_TEMPORARY_ALLOCATION_THRESHOLD,
    SETTING_THREAD,
    SETTING_TO,
    SETTING_WORKERS,
    SETTINGS
};

/* To be called once, before any thread starts. The table is borrowed for good. */
void setting_use_names(const char *const names[SETTINGS]);

/* As the user types it; "the setting" in a program that gave no names. */
const char *setting_name(enum setting setting);
