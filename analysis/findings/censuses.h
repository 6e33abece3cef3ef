/* One process's censuses, read so that a path's rows and a part's can be looked up. */
#pragma once

#include "analysis/findings/parts.h"

struct taken_census {
    const struct census *census;
    census_rows rows; /* by path */
};

struct part_row {
    size_t census;
    const struct census_row *row;
};

typedef ARRAY(struct part_row) part_rows;

struct censuses {
    const struct parts *parts;
    const struct catalog *catalog;
    ARRAY(struct taken_census) list; /* in order; of the last program, and within the range */
    struct names types;
    part_rows *by_part;
    uint32_t *site_by_stack; /* one that is chosen, plus 1 */
};

struct row_span {
    const struct census_row *begin, *end;
};

#define NO_CENSUS SIZE_MAX /* stands for the start of the run, when nothing was held */

void censuses_read(struct censuses *censuses, const struct parts *parts,
                   const struct selection *selection);
void censuses_free(struct censuses *censuses);

/* The rows of that very path, without those below it. */
struct row_span censuses_at(const struct censuses *censuses, size_t census, uint32_t path);

/* The objects there, without what they own outside their blocks. */
int64_t censuses_count(const struct censuses *censuses, size_t census, uint32_t path);

/* The type of most of those objects; "" if that is unknown. */
const char *censuses_type_at(const struct censuses *censuses, size_t census, uint32_t path);

/* Whether the row is of what an object owns outside its block. */
bool censuses_is_storage(const struct censuses *censuses, const struct census_row *row);

/* The leak line that allocated the row's blocks, or NO_GROUP. */
uint32_t censuses_line(const struct censuses *censuses, const struct census_row *row);

static inline uint32_t path_parent(const struct censuses *censuses, uint32_t path) {
    return censuses->catalog->stacks.items[path].parent;
}

static inline const char *path_step(const struct censuses *censuses, uint32_t path) {
    return catalog_function(censuses->catalog, censuses->catalog->stacks.items[path].frame);
}

/* A path is within itself. */
bool path_is_within(const struct censuses *censuses, uint32_t path, uint32_t outer);
