#include "store/store.h"

#include "store/format.h"
#include "store/migrate.h"
#include "store/vfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define APPLICATION_ID 0x544b4442 /* "TKDB" */
#define FORMAT_VERSION 2

/* 16 MB, which is also how much a sort holds before it goes to a file. */
#define QUERY_CACHE "PRAGMA cache_size = -16000;"

enum { LONGEST_VALUE_BYTES = 64 << 20 };

static const char packed_schema[] = {
#include "store/packed.sql.inc"
};

static const char plain_schema[] = {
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

static const char *plain_indexes(void) {
    return strstr(plain_schema, "CREATE INDEX");
}

static bool begin_packed(struct store *store, struct error *err) {
    /* auto_vacuum gives back the room that thinning frees. */
    sql_run(&store->sql, "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL;"
                         "PRAGMA secure_delete = OFF; PRAGMA journal_mode = OFF; BEGIN");
    sql_run(&store->sql, packed_schema);
    return sql_check(&store->sql, err);
}

static bool begin_plain(struct store *store, struct error *err) {
    g_autofree char *tables = g_strndup(plain_schema, (size_t)(plain_indexes() - plain_schema));
    store->layout = STORE_PLAIN;
    sql_run(&store->sql, "PRAGMA page_size = 4096; PRAGMA journal_mode = OFF;" QUERY_CACHE "BEGIN");
    sql_run(&store->sql, tables);
    sql_run(&store->sql, views);
    return sql_check(&store->sql, err);
}

static bool open_new(struct store *store, const char *path, struct error *err) {
    *store = (struct store){0};
    if (path && !scratch_open(&store->scratch, path, err))
        return false;
    if (path)
        open_empty(&store->sql, store->scratch.fd, path);
    else
        sql_open(&store->sql, "", SQLITE_OPEN_READWRITE, "the temporary store");
    return true;
}

bool store_create(struct store *store, const char *path, struct error *err) {
    return open_new(store, path, err) && begin_packed(store, err);
}

bool store_create_plain(struct store *store, const char *path, struct error *err) {
    return open_new(store, path, err) && begin_plain(store, err);
}

bool store_create_plain_in(struct store *store, const struct scratch *file, struct error *err) {
    *store = (struct store){0};
    open_empty(&store->sql, file->fd, file->target);
    return begin_plain(store, err);
}

void store_add_row(struct store *store, const char *table, const struct value *values,
                   size_t count) {
    g_autofree char *text = sql_insert_text(table, count, 1);
    struct stmt insert = stmt_borrow(&store->sql, text);
    for (size_t i = 0; i < count; i++)
        stmt_bind_value(&insert, values[i]);
    stmt_next(&insert);
    stmt_give_back(&insert);
}

static char *digest_of(const char *origin) {
    g_autofree char *text = g_strconcat(plain_schema, origin, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

void store_set_origin(struct store *store, const char *origin) {
    g_autofree char *digest = digest_of(origin);
    STORE_ADD_ROW(store, "origin", value_text(digest));
}

bool store_has_origin(struct store *store, const char *origin) {
    g_autofree char *digest = digest_of(origin);
    struct stmt query = stmt_prepare(&store->sql, "SELECT digest FROM origin");
    bool same = stmt_next(&query) && g_str_equal(stmt_text(&query, 0), digest);
    stmt_finish(&query);
    return same;
}

static void read_facts(struct store *store) {
    struct sql *sql = &store->sql;
    bool is_plain = store->layout == STORE_PLAIN;
    struct stmt query =
        stmt_prepare(sql, is_plain ? "SELECT id FROM process ORDER BY id" : "SELECT 0");
    while (stmt_next_id(&query, store->facts_by_process.count))
        array_push(&store->facts_by_process, (fact_list){0});
    stmt_finish(&query);
    if (store->facts_by_process.count == 0)
        sql_corrupt(sql, "it has no process");
    query = stmt_prepare(sql, is_plain ? "SELECT process_id, name, value FROM fact ORDER BY rowid"
                                       : "SELECT 0, name, value FROM fact ORDER BY rowid");
    while (stmt_next(&query)) {
        uint32_t process = sql_id(sql, stmt_int(&query, 0), store->facts_by_process.count);
        facts_add(&store->facts_by_process.items[process], stmt_text(&query, 1), "%s",
                  stmt_text(&query, 2));
    }
    stmt_finish(&query);
}

bool store_commit(struct store *store, struct error *err) {
    for (size_t i = 0; i < store->facts.count; i++)
        STORE_ADD_ROW(store, "fact", value_text(store->facts.items[i].name),
                      value_text(store->facts.items[i].value));
    if (store->layout == STORE_PLAIN)
        sql_run(&store->sql, plain_indexes());
    sql_run(&store->sql, "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID));
    sql_run(&store->sql, "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION));
    sql_run(&store->sql, "COMMIT");
    read_facts(store);
    bool ok = sql_check(&store->sql, err) &&
              (!store->scratch.target || scratch_publish(&store->scratch, true, err));
    if (ok && store->scratch.target)
        fstat(store->scratch.fd, &store->file);
    scratch_close(&store->scratch);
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
static void check_tables(struct sql *sql, const char *schema) {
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
    fstat(fd, &store->file);
    close(fd);
    distrust(sql);
    int64_t application = sql_int(sql, "PRAGMA application_id");
    int64_t version = sql_int(sql, "PRAGMA user_version");
    if (!sql->failed && application != APPLICATION_ID)
        return error_set(err, "%s: an SQLite database, but not a tracekit store", path);
    if (!sql->failed && (version < 1 || version > FORMAT_VERSION))
        return error_set(err,
                         "%s: store format version %" PRId64 " is not supported; this tracekit "
                         "reads versions up to %d",
                         path, version, FORMAT_VERSION);
    bool is_packed =
        version == 1 || sql_int(sql, "SELECT 1 FROM sqlite_schema WHERE name = 'packed'");
    store->layout = is_packed ? STORE_PACKED : STORE_PLAIN;
    check_tables(sql, is_packed ? packed_schema : plain_schema);
    read_facts(store);
    if (!sql->failed && version == 1)
        migrate_from_version_1(sql, &store->facts_by_process.items[0]);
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
    sql_run(&store->sql, QUERY_CACHE "PRAGMA query_only = ON");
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
    for (size_t i = 0; i < store->facts_by_process.count; i++)
        facts_free(&store->facts_by_process.items[i]);
    array_free(&store->facts_by_process);
    g_free(store->cache_path);
    *store = (struct store){0};
}
