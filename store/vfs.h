/* SQLite on a descriptor instead of a path. A database can then be a file that has no name yet,
 * and can give its descriptor up and stay readable, whatever becomes of the name. There are no
 * locks and no journal: a store is written once, before anyone else can see it. */
#pragma once

#include "store/sql.h"

/* The connection gets a descriptor of its own. `name` is for messages. */
void vfs_open(struct sql *sql, int fd, bool writable, const char *name);

/* Closes the descriptor, and keeps the file through a mapping. Nothing can be written afterwards.
 * False if the connection is not from vfs_open(). A file that cannot be mapped stays as it is. */
bool vfs_release_descriptor(struct sql *sql);
