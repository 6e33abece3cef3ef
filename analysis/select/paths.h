/* Whose code a file holds, going by its path alone, and the short name to show for it. */
#pragma once

#include "model/profile.h"

enum origin {
    ORIGIN_MINE,    /* the user's own */
    ORIGIN_PACKAGE, /* a third party's */
    ORIGIN_STDLIB,  /* the language's */
    ORIGIN_SYSTEM,  /* native libraries and headers of the system, and the interpreter */
    ORIGIN_NONE,    /* not code: a thread, a remainder */
    ORIGINS
};
extern const char *const origin_names[ORIGINS];

struct paths {
    text_array mine; /* folders or files that the user named; its items are borrowed */
    text_array stdlibs, site_packages;
    GPtrArray *installations; /* prefixes under which an interpreter was found */
    char *project;            /* the folder that all the user's files share, with its slash */
};

struct path_class {
    enum origin origin;
    const char *below; /* the path below its package folder, library or project; into the path */
};

void paths_init(struct paths *paths, const struct profile *profile, const text_array *mine);
void paths_free(struct paths *paths);

struct path_class paths_classify(const struct paths *paths, const char *path);
