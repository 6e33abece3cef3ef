/* Everything that is particular to stores of earlier versions. A migration happens in memory, as
 * the store is opened; the file is never written to. */
#pragma once

#include "model/facts.h"
#include "store/sql.h"

/* Version 1 has the tables of a packed store, and lacks some facts. This adds them. */
void migrate_from_version_1(struct sql *sql, fact_list *facts);

/* Version 1 has decimal text where version 2 has a column (column.h). This makes `count` numbers of
 * one width, which must not be 0 numbers, into the widest column. False if they are no such text.
 */
MUST_CHECK bool migrate_digits(const char *text, size_t size, size_t count, uint8_t *column);
