#include "store/sql.h"

static void note_status(struct sql *sql, int status) {
    if (G_LIKELY(status == SQLITE_OK) || sql->failed)
        return;
    int reason = sqlite3_system_errno(sql->db);
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        sql_corrupt(sql, sqlite3_errmsg(sql->db));
    else if (status == SQLITE_NOMEM) /* SQLite believes the sizes that a damaged file gives */
        error_format(&sql->failure, "%s: out of memory, or the store is damaged", sql->name);
    else if ((status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && reason)
        error_format(&sql->failure, "%s: %s: %s", sql->name, sqlite3_errmsg(sql->db),
                     g_strerror(reason));
    else
        error_format(&sql->failure, "%s: %s", sql->name, sqlite3_errmsg(sql->db));
    sql->failed = true;
}

static void configure(void) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* Thousands of stores may be open, so none sets memory aside before it needs it. */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
    sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
    sqlite3_initialize();
}

void sql_initialize(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
}

void sql_open(struct sql *sql, const char *uri, int flags, const char *name) {
    *sql = (struct sql){.name = g_strdup(name), .lock = PTHREAD_MUTEX_INITIALIZER};
    sql_initialize();
    flags |= SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    note_status(sql, sqlite3_open_v2(uri, &sql->db, flags, NULL));
}

void sql_close(struct sql *sql) {
    for (size_t i = 0; i < G_N_ELEMENTS(sql->spares); i++)
        sqlite3_finalize(sql->spares[i]);
    sqlite3_close(sql->db);
    g_free(sql->name);
    *sql = (struct sql){0};
}

void sql_run(struct sql *sql, const char *statements) {
    if (!sql->failed)
        note_status(sql, sqlite3_exec(sql->db, statements, NULL, NULL, NULL));
}

void sql_copy(struct sql *sql, struct sql *from) {
    if (sql->failed)
        return;
    sqlite3_backup *backup = sqlite3_backup_init(sql->db, "main", from->db, "main");
    if (backup)
        sqlite3_backup_step(backup, -1);
    note_status(sql, backup ? sqlite3_backup_finish(backup) : sqlite3_errcode(sql->db));
}

int64_t sql_int(struct sql *sql, const char *query) {
    struct stmt stmt = stmt_prepare(sql, query);
    int64_t value = stmt_next(&stmt) ? stmt_int(&stmt, 0) : 0;
    stmt_finish(&stmt);
    return value;
}

/* OR FAIL saves SQLite from keeping what it would need to undo half a statement. */
char *sql_insert_text(const char *table, size_t columns, size_t rows) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "INSERT OR FAIL INTO %s VALUES (?", table);
    for (size_t i = 1; i < columns * rows; i++)
        g_string_append(text, i % columns ? ", ?" : "), (?");
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

bool sql_corrupt(struct sql *sql, const char *what) {
    if (!sql->failed)
        error_format(&sql->failure, "%s: the store is damaged (%s)", sql->name, what);
    sql->is_damaged = sql->is_damaged || !sql->failed;
    sql->failed = true;
    return false;
}

bool sql_check(const struct sql *sql, struct error *err) {
    bool failed = sql->failed;
    if (failed)
        *err = sql->failure;
    return !failed;
}

struct stmt stmt_prepare(struct sql *sql, const char *text) {
    struct stmt stmt = {.sql = sql};
    if (!sql->failed)
        note_status(sql, sqlite3_prepare_v2(sql->db, text, -1, &stmt.handle, NULL));
    return stmt;
}

void stmt_bind_int(struct stmt *stmt, int64_t value) {
    if (stmt->handle)
        note_status(stmt->sql, sqlite3_bind_int64(stmt->handle, ++stmt->bound, value));
}

void stmt_bind_blob(struct stmt *stmt, const void *bytes, size_t size) {
    if (stmt->handle)
        note_status(stmt->sql,
                    sqlite3_bind_blob64(stmt->handle, ++stmt->bound, bytes, size, SQLITE_STATIC));
}

static void bind_sized_text(struct stmt *stmt, const char *text, size_t size) {
    if (stmt->handle)
        note_status(stmt->sql, sqlite3_bind_text64(stmt->handle, ++stmt->bound, text, size,
                                                   SQLITE_STATIC, SQLITE_UTF8));
}

void stmt_bind_text(struct stmt *stmt, const char *text) {
    bind_sized_text(stmt, text, strlen(text));
}

void stmt_bind_null(struct stmt *stmt) {
    if (stmt->handle)
        note_status(stmt->sql, sqlite3_bind_null(stmt->handle, ++stmt->bound));
}

void stmt_bind_value(struct stmt *stmt, struct value value) {
    if (value.type == VALUE_INTEGER)
        stmt_bind_int(stmt, value.integer);
    else if (value.type == VALUE_TEXT)
        bind_sized_text(stmt, value.bytes, value.size);
    else /* no answer has a real number or a blob */
        stmt_bind_null(stmt);
}

bool stmt_next(struct stmt *stmt) {
    if (stmt->sql->failed)
        return false;
    int status = sqlite3_step(stmt->handle);
    if (status == SQLITE_ROW)
        return true;
    note_status(stmt->sql, status == SQLITE_DONE ? SQLITE_OK : status);
    sqlite3_reset(stmt->handle);
    stmt->bound = 0;
    return false;
}

const char *stmt_text(struct stmt *stmt, int column) {
    const unsigned char *text = sqlite3_column_text(stmt->handle, column);
    return text ? (const char *)text : "";
}

const void *stmt_bytes(struct stmt *stmt, int column, size_t *size) {
    const void *bytes = sqlite3_column_blob(stmt->handle, column);
    *size = bytes ? (size_t)sqlite3_column_bytes(stmt->handle, column) : 0;
    return bytes ? bytes : "";
}

bool stmt_is_text(struct stmt *stmt, int column) {
    return sqlite3_column_type(stmt->handle, column) == SQLITE_TEXT;
}

void stmt_finish(struct stmt *stmt) {
    sqlite3_finalize(stmt->handle);
    stmt->handle = NULL;
}

struct stmt stmt_borrow(struct sql *sql, const char *text) {
    for (size_t i = 0; i < G_N_ELEMENTS(sql->spares); i++)
        if (sql->spares[i] && g_str_equal(sqlite3_sql(sql->spares[i]), text))
            return (struct stmt){.sql = sql, .handle = g_steal_pointer(&sql->spares[i])};
    return stmt_prepare(sql, text);
}

void stmt_give_back(struct stmt *stmt) {
    sqlite3_reset(stmt->handle);
    for (size_t i = 0; i < G_N_ELEMENTS(stmt->sql->spares); i++)
        if (!stmt->sql->spares[i])
            stmt->sql->spares[i] = g_steal_pointer(&stmt->handle);
    stmt_finish(stmt);
}
