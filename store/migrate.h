/* Everything that is particular to stores of earlier versions. A migration happens in memory, as
 * the store is opened; the file is never written to. */
#pragma once

#include "model/facts.h"
#include "store/sql.h"

/* Version 1 has the tables of a packed store, and lacks some facts. This adds them. */
void migrate_from_version_1(struct sql *sql, fact_list *facts);
