/* SQLite, for statements of our own. A connection remembers its first failure and ignores later
 * calls, so a run of statements reads straight down and is checked once, by sql_check(). */
#pragma once

#include "base/error.h"
#include "model/value.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>

struct sql {
    sqlite3 *db;
    char *name;           /* of the file, for messages */
    pthread_mutex_t lock; /* for those who share it; nothing here takes it */
    atomic_bool failed;
    bool is_damaged;         /* the failure is the content's fault */
    sqlite3_stmt *spares[8]; /* see stmt_borrow() */
    struct error failure;
};

struct stmt {
    struct sql *sql;
    sqlite3_stmt *handle;
    int bound; /* parameters so far */
};

/* Comes before any other use of SQLite; sql_open() calls it. */
void sql_initialize(void);

void sql_open(struct sql *sql, const char *uri, int flags, const char *name);
void sql_close(struct sql *sql);
void sql_run(struct sql *sql, const char *statements);

/* Replaces the content of `sql` with that of `from`. */
void sql_copy(struct sql *sql, struct sql *from);

/* The first column of the first row, or 0. */
int64_t sql_int(struct sql *sql, const char *query);

/* The statement that inserts so many rows, with a parameter for each value. */
MUST_CHECK char *sql_insert_text(const char *table, size_t columns, size_t rows);

/* Records that the content makes no sense. Always false. */
bool sql_corrupt(struct sql *sql, const char *what);

/* An id that must lie in [0, count). Anything else marks the store corrupt and gives 0. */
static inline uint32_t sql_id(struct sql *sql, int64_t id, size_t count) {
    return (uint64_t)id < count ? (uint32_t)id
                                : sql_corrupt(sql, "a row refers to one that is missing");
}

MUST_CHECK bool sql_check(const struct sql *sql, struct error *err);

struct stmt stmt_prepare(struct sql *sql, const char *text);

/* Each binds the next parameter. Text is borrowed until the statement has run. */
void stmt_bind_int(struct stmt *stmt, int64_t value);
void stmt_bind_text(struct stmt *stmt, const char *text);
void stmt_bind_blob(struct stmt *stmt, const void *bytes, size_t size);
void stmt_bind_null(struct stmt *stmt);
void stmt_bind_value(struct stmt *stmt, struct value value);

/* True while there is a row. After the last, the statement can be bound and run again. */
bool stmt_next(struct stmt *stmt);

static inline int64_t stmt_int(struct stmt *stmt, int column) {
    return sqlite3_column_int64(stmt->handle, column);
}

/* Like stmt_next(), for rows whose first column counts up: any id but `expected` is damage. */
static inline bool stmt_next_id(struct stmt *stmt, size_t expected) {
    return stmt_next(stmt) &&
           (stmt_int(stmt, 0) == (int64_t)expected || sql_corrupt(stmt->sql, "a row is missing"));
}

/* Valid until the next row; "" for NULL. */
const char *stmt_text(struct stmt *stmt, int column);

/* The same, as bytes without a NUL, which saves a copy. */
const void *stmt_bytes(struct stmt *stmt, int column, size_t *size);
bool stmt_is_text(struct stmt *stmt, int column);

void stmt_finish(struct stmt *stmt);

/* In place of stmt_prepare() and stmt_finish(), for a statement that is needed hundreds of times.
 */
struct stmt stmt_borrow(struct sql *sql, const char *text);
void stmt_give_back(struct stmt *stmt);
