#include "store/store.h"

#include "store/format.h"
#include "store/vfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define APPLICATION_ID 0x544b4442 /* "TKDB" */
#define FORMAT_VERSION 1

enum { LONGEST_VALUE_BYTES = 64 << 20 };

static const char schema[] = {
#include "store/schema.sql.inc"
};

static const char views[] = {
#include "store/views.sql.inc"
};

bool store_detect(const char *path) {
    uint8_t start[64] = {0};
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool matches = read(fd, start, sizeof start) > 0 && format_is_store(start, sizeof start);
    close(fd);
    return matches;
}

/* Nobody else sees the file until it is whole, so it needs neither a journal nor locks, and
 * SQLite need not look before each query whether it has changed. Pages are written once, so a
 * larger cache would only leave more of them for the commit. */
static void open_empty(struct sql *sql, int fd, const char *name) {
    vfs_open(sql, fd, true, name);
    sql_run(sql, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                 "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = 48");
}

bool store_create(struct store *store, const char *path, struct error *err) {
    *store = (struct store){0};
    if (path && !scratch_open(&store->scratch, path, err))
        return false;
    if (path)
        open_empty(&store->sql, store->scratch.fd, path);
    else
        sql_open(&store->sql, "", SQLITE_OPEN_READWRITE, "the temporary store");
    /* auto_vacuum gives back the room that thinning frees. */
    sql_run(&store->sql, "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL;"
                         "PRAGMA secure_delete = OFF; PRAGMA journal_mode = OFF; BEGIN");
    sql_run(&store->sql, schema);
    sql_run(&store->sql, views);
    return sql_check(&store->sql, err);
}

bool store_commit(struct store *store, struct error *err) {
    struct stmt insert = stmt_prepare(&store->sql, "INSERT INTO fact VALUES (?, ?)");
    for (size_t i = 0; i < store->facts.count; i++) {
        stmt_bind_text(&insert, store->facts.items[i].name);
        stmt_bind_text(&insert, store->facts.items[i].value);
        stmt_next(&insert);
    }
    stmt_finish(&insert);
    sql_run(&store->sql, "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID));
    sql_run(&store->sql, "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION));
    sql_run(&store->sql, "COMMIT");
    bool ok = sql_check(&store->sql, err) &&
              (!store->scratch.target || scratch_publish(&store->scratch, true, err));
    scratch_close(&store->scratch);
    return ok;
}

bool store_copy(struct store *store, const struct scratch *scratch, struct error *err) {
    struct sql copy;
    open_empty(&copy, scratch->fd, scratch->target);
    sql_copy(&copy, &store->sql);
    bool ok = sql_check(&copy, err) &&
              (fsync(scratch->fd) == 0 || error_errno(err, scratch->target, "cannot write"));
    sql_close(&copy);
    return ok;
}

/* Views stay off: in a crafted file, one that takes a table's name could run for ever. */
static void distrust(struct sql *sql) {
    if (sql->failed)
        return;
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(sql->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_limit(sql->db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES);
    sql_run(sql, "PRAGMA cell_size_check = ON");
}

/* A table of another shape could run SQL of its own, in generated columns. */
static void check_tables(struct sql *sql) {
    struct stmt query = stmt_prepare(sql, "SELECT 1 FROM sqlite_schema WHERE lower(type) = 'table'"
                                          " AND instr(?1, 'TABLE ' || lower(name) || ' (')"
                                          " AND NOT instr(?1, sql || ';')");
    stmt_bind_text(&query, schema);
    if (stmt_next(&query))
        sql_corrupt(sql, "a table has been altered");
    stmt_finish(&query);
}

bool store_open(struct store *store, const char *path, struct error *err) {
    *store = (struct store){0};
    struct sql *sql = &store->sql;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, path, "cannot open");
    vfs_open(sql, fd, false, path);
    close(fd);
    distrust(sql);
    int64_t application = sql_int(sql, "PRAGMA application_id");
    int64_t version = sql_int(sql, "PRAGMA user_version");
    if (!sql->failed && application != APPLICATION_ID)
        return error_set(err, "%s: an SQLite database, but not a tracekit store", path);
    if (!sql->failed && version != FORMAT_VERSION)
        return error_set(err,
                         "%s: store format version %" PRId64 " is not supported; this tracekit "
                         "reads version %d",
                         path, version, FORMAT_VERSION);
    check_tables(sql);
    struct stmt query = stmt_prepare(sql, "SELECT name, value FROM fact ORDER BY rowid");
    while (stmt_next(&query))
        facts_add(&store->facts, stmt_text(&query, 0), "%s", stmt_text(&query, 1));
    stmt_finish(&query);
    return sql_check(sql, err);
}

/* A temporary store is in memory, or in a file of SQLite's own. Where it cannot be moved out of
 * there, it stays. */
static void move_to_unnamed_file(struct store *store) {
    const char *folder = g_getenv("SQLITE_TMPDIR");
    int fd = open(folder ? folder : g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    struct sql copy;
    open_empty(&copy, fd, store->sql.name);
    close(fd);
    sql_copy(&copy, &store->sql);
    if (copy.failed) {
        sql_close(&copy);
        return;
    }
    sql_close(&store->sql);
    store->sql = copy;
    vfs_release_descriptor(&store->sql);
}

void store_set_aside(struct store *store) {
    if (!vfs_release_descriptor(&store->sql))
        move_to_unnamed_file(store);
    /* Enough for the path through an index and its table. */
    sql_run(&store->sql, "PRAGMA cache_size = 4; PRAGMA shrink_memory");
}

void store_use_own_views(struct store *store) {
    g_autoptr(GString) temporary = g_string_new(views);
    g_string_replace(temporary, "CREATE VIEW", "CREATE TEMP VIEW", 0);
    sql_run(&store->sql, temporary->str);
    sql_run(&store->sql, "PRAGMA query_only = ON");
}

bool store_check(struct store *store, struct error *err) {
    if (sql_check(&store->sql, err))
        return true;
    if (store->cache_path && unlink(store->cache_path) == 0)
        error_format(err, "%s; it has been removed, so run the command again", err->message);
    return false;
}

void store_close(struct store *store) {
    sql_close(&store->sql);
    scratch_close(&store->scratch);
    facts_free(&store->facts);
    g_free(store->cache_path);
    *store = (struct store){0};
}
