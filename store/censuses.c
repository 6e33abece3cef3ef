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
        struct census census = {
            .time_ns = stored_census_figure(&query, 1, LIMIT_TIME_NS - 1),
            .pause_ns = stored_census_figure(&query, 2, LIMIT_TIME_NS - 1),
            .flags = (uint32_t)stmt_int(&query, 3),
            .program = (uint32_t)stmt_int(&query, 4),
            .held = {stored_census_figure(&query, 5, most), stored_census_figure(&query, 6, most)},
            .lost_bytes = stored_census_figure(&query, 7, most)};
        if (process->censuses.count && census.time_ns < array_last(&process->censuses).time_ns)
            sql_corrupt(query.sql, "its censuses are out of order");
        array_push(&process->censuses, census);
    }
    stmt_finish(&query);
}
