#include "store/censuses.h"

#include "model/limits.h"

void censuses_write(struct store *store, int64_t id, int64_t process_id,
                    const struct census *census) {
    STORE_ADD_ROW(store, "census", value_integer(id), value_integer(process_id),
                  value_integer(census->time_ns), value_integer(census->pause_ns),
                  value_integer(census->flags), value_integer(census->program),
                  value_integer(census->held.value), value_integer(census->held.count),
                  value_integer(census->lost_bytes));
}

void censuses_write_row(struct store *store, int64_t census_id, const struct census_row *row,
                        const struct names *names) {
    STORE_ADD_ROW(store, "holding", value_integer(census_id), value_integer(row->site),
                  value_integer(row->flags), value_integer(row->stack),
                  value_text(names_text(names, row->type)), value_integer(row->amount.value),
                  value_integer(row->amount.count));
}

static int64_t bounded(struct stmt *query, int column, int64_t most) {
    int64_t value = stmt_int(query, column);
    return value >= 0 && value <= most ? value : sql_corrupt(query->sql, "a census is impossible");
}

void censuses_load(struct process *process) {
    struct stored_process *stored = stored_of(process);
    if (!facts_int(process->facts, FACT_CENSUSES)) /* a store of version 1 lacks the table */
        return;
    struct stmt query = stmt_prepare(&stored->store->sql,
                                     "SELECT id, time_ns, pause_ns, flags, program, bytes, count,"
                                     " lost_bytes FROM census WHERE process_id = ? ORDER BY id");
    stmt_bind_int(&query, stored->id);
    bool has_row = stmt_next(&query);
    stored->first_census = has_row ? sql_id(query.sql, stmt_int(&query, 0), UINT32_MAX) : 0;
    int64_t most = facts_int(process->facts, FACT_MAGNITUDE);
    for (size_t id = stored->first_census; has_row; has_row = stmt_next_id(&query, ++id)) {
        struct census census = {.time_ns = bounded(&query, 1, LIMIT_TIME_NS - 1),
                                .pause_ns = bounded(&query, 2, LIMIT_TIME_NS - 1),
                                .flags = (uint32_t)stmt_int(&query, 3),
                                .program = (uint32_t)stmt_int(&query, 4),
                                .held = {bounded(&query, 5, most), bounded(&query, 6, most)},
                                .lost_bytes = bounded(&query, 7, most)};
        if (process->censuses.count && census.time_ns < array_last(&process->censuses).time_ns)
            sql_corrupt(query.sql, "its censuses are out of order");
        array_push(&process->censuses, census);
    }
    stmt_finish(&query);
}

void censuses_read_rows(void *state, size_t index, struct names *names, census_rows *rows) {
    const struct stored_process *stored = state;
    const struct process *process = stored->process;
    struct sql *sql = &stored->store->sql;
    if (!stored->has_sites)
        return;
    pthread_mutex_lock(&sql->lock);
    struct stmt query = stmt_borrow(sql, "SELECT site_id, flags, stack_id, type, bytes, count"
                                         " FROM holding WHERE census_id = ? ORDER BY rowid");
    stmt_bind_int(&query, (int64_t)(stored->first_census + index));
    struct amount left = process->censuses.items[index].held;
    while (stmt_next(&query)) {
        uint32_t site = sql_id(sql, bounded(&query, 0, UINT32_MAX) - stored->plain.first_site,
                               process->site_count);
        uint32_t stack = sql_id(sql, stmt_int(&query, 2), stored->stack_count);
        struct census_row row = {
            .flags = (uint32_t)stmt_int(&query, 1),
            .site = process->first_site + site,
            .stack = stack ? stored->stack_base + stack : STACK_EMPTY,
            .type = names_intern(names, stmt_text(&query, 3)),
            .amount = {bounded(&query, 4, left.value), bounded(&query, 5, left.count)}};
        if (sql->failed)
            break;
        row.path = stored->profile->sites.items[row.site].stack;
        left = amount_minus(left, row.amount);
        array_push(rows, row);
    }
    stmt_give_back(&query);
    pthread_mutex_unlock(&sql->lock);
}
