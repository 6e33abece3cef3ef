#include "model/census.h"

uint32_t census_step(struct catalog *catalog, uint32_t from, uint32_t name) {
    g_autofree char *before = census_step_text(catalog, from);
    return catalog_frame(catalog, (struct frame){.function = name,
                                                 .module = names_intern(&catalog->names, before),
                                                 .kind = FRAME_REFERENCE});
}

char *census_step_text(const struct catalog *catalog, uint32_t frame) {
    const char *before = catalog_module(catalog, frame), *step = catalog_function(catalog, frame);
    return g_strconcat(before, !*before || strchr(".[{", *step) ? "" : CENSUS_ARROW, step, NULL);
}
