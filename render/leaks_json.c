#include "render/leaks_json.h"

#include "aggregate/leaks/owners.h"
#include "render/json.h"

static int by_bytes(const void *a, const void *b, void *amounts) {
    const struct amount *left = amounts;
    uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
    return left[i].value != left[j].value ? ORDER(left[j].value, left[i].value) : ORDER(i, j);
}

void leaks_json_print(struct analysis *analysis, FILE *out) {
    const struct profile *profile = &analysis->profile;
    struct owners owners;
    owners_init(&owners, &analysis->traits);
    g_autofree struct amount *by_site = selection_amounts(&analysis->selection);
    g_autofree struct amount *by_frame = memory_new(struct amount, profile->catalog.frames.count);
    for (size_t i = 0; i < profile->sites.count; i++)
        amount_add(&by_frame[owners_frame(&owners, profile->sites.items[i].stack)], by_site[i]);
    id_array order = {0};
    for (uint32_t frame = 0; frame < profile->catalog.frames.count; frame++)
        if (by_frame[frame].value)
            array_push(&order, frame);
    array_sort(&order, by_bytes, by_frame);

    json_t *report = json_report(profile), *sites = json_array();
    json_set_int(report, "peak_bytes", profile->peak_bytes);
    json_set_int(report, "leaked_bytes", amounts_sum(by_site, profile->sites.count).value);
    for (size_t i = 0; i < order.count; i++) {
        json_t *site = json_frame(&profile->catalog, order.items[i]);
        json_set_text(site, "verdict", "unjudged");
        json_set_int(site, "bytes", by_frame[order.items[i]].value);
        json_set_int(site, "count", by_frame[order.items[i]].count);
        json_array_append_new(sites, site);
    }
    json_object_set_new(report, "sites", sites);
    json_print(out, report);
    array_free(&order);
    owners_free(&owners);
}
