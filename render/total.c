#include "render/total.h"

#include "analysis/select/amounts.h"
#include "render/wording.h"

static int64_t jit_samples(const struct selection *selection) {
    struct selection in_jit = *selection;
    const char *part = selection->metric->jit_part;
    in_jit.metric = part ? profile_metric(selection->profile, part) : NULL;
    if (!in_jit.metric)
        return 0;
    g_autofree struct amount *amounts = selection_amounts(&in_jit);
    return amounts_sum(amounts, selection->profile->sites.count).value;
}

/* What the negative values of a profile of differences add up to. */
static int64_t falls(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    g_autofree struct amount *amounts =
        profile_is_signed(profile, selection->metric) ? selection_amounts(selection) : NULL;
    int64_t sum = 0;
    for (size_t site = 0; amounts && site < profile->sites.count; site++)
        sum += MIN(amounts[site].value, 0);
    return sum;
}

struct quantity total_share(const struct selection *selection, int64_t value, int64_t total) {
    return profile_is_signed(selection->profile, selection->metric) ? (struct quantity){""}
                                                                    : quantity_share(value, total);
}

char *total_sentence(const struct selection *selection, int64_t total) {
    g_autofree char *what = wording_selection(selection);
    const char *unit = selection->metric->unit;
    int64_t in_jit = jit_samples(selection), down = falls(selection);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s", quantity_in(unit, total).text, what);
    if (in_jit)
        g_string_append_printf(text, ", at least %s of them in JIT code",
                               quantity_share(in_jit, total).text);
    if (down)
        g_string_append_printf(text, ": %s up and %s down", quantity_in(unit, total - down).text,
                               quantity_in(unit, -down).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}
