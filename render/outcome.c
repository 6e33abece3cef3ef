#include "render/outcome.h"

#include "render/doubts.h"
#include "render/wording.h"

static const char *const run_names[SIDES] = {"the baseline", "the later run"};

static enum side lacking_side(const struct cause *cause) {
    return cause_latest(cause) == AFTER ? BEFORE : AFTER;
}

/* The causes of one kind: those with a fate from `first` to `last` that were last seen in `side`.
 */
struct clause {
    enum fate first, last;
    enum side side;
    const char *one, *several;
};

static void add_clause(GString *text, const struct outcome *outcome, const struct catalog *catalog,
                       const struct clause *clause) {
    const struct cause *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < outcome->causes.count; i++) {
        const struct cause *cause = &outcome->causes.items[i];
        if (cause->fate >= clause->first && cause->fate <= clause->last &&
            cause_latest(cause) == clause->side && count++ == 0)
            first = cause;
    }
    if (!first)
        return;
    if (text->len)
        g_string_append_printf(text, ", %s", quantity_count((int64_t)count).text);
    else
        g_string_append(text, quantity_counted((int64_t)count, "leak").text);
    g_autofree char *name =
        wording_short_name(catalog_function(catalog, first->sides[clause->side].frame));
    bool bracketed = name[0] == '(' && count == 1;
    g_string_append_printf(text, bracketed ? " %s %s%s" : " %s (%s%s)",
                           count == 1 ? clause->one : clause->several, name,
                           count > 1 ? ", ..." : "");
}

/* Returns whether any line of a leak that remains grows only in that run. */
static bool add_own_lines(GString *text, const struct outcome *outcome,
                          const struct catalog *catalog, enum side side) {
    uint32_t first = FRAME_NONE;
    size_t count = 0;
    for (size_t i = 0; i < outcome->causes.count; i++) {
        const id_array *lines = &outcome->causes.items[i].sides[side].own_lines;
        first = first || !lines->count ? first : lines->items[0];
        count += lines->count;
    }
    if (!count)
        return false;
    g_autofree char *name = wording_short_name(catalog_function(catalog, first));
    g_string_append_printf(text, ", %s %s growing (%s%s)",
                           quantity_counted((int64_t)count, "line").text,
                           side == BEFORE ? "stopped" : "began", name, count > 1 ? ", ..." : "");
    return true;
}

char *outcome_headline(const struct outcome *outcome, const struct catalog *catalog) {
    static const struct clause clauses[] = {
        {FATE_FIXED, FATE_FIXED, BEFORE, "fixed", "fixed"},
        {FATE_NEW, FATE_NEW, AFTER, "is new", "are new"},
        {FATE_WORSE, FATE_WORSE, AFTER, "is worse", "are worse"},
        {FATE_REMAINS, FATE_REMAINS, AFTER, "remains", "remain"},
        {FATE_BETTER, FATE_BETTER, AFTER, "is better but remains", "are better but remain"},
        {FATE_UNCONFIRMED, FATE_UNCONFIRMED, AFTER, "may be new", "may be new"},
        {FATE_UNCONFIRMED, FATE_UNCONFIRMED, BEFORE, "may remain", "may remain"},
    };
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++)
        add_clause(text, outcome, catalog, &clauses[i]);
    add_own_lines(text, outcome, catalog, BEFORE);
    bool has_new_lines = add_own_lines(text, outcome, catalog, AFTER);
    const struct outcome_run *runs = outcome->runs;
    if (outcome_is_judged(outcome)) {
        bool none_new =
            !has_new_lines && !outcome->counts[FATE_NEW] && !outcome->counts[FATE_UNCONFIRMED];
        g_string_append(text, !text->len ? "No leak in either run."
                              : none_new ? ", none new."
                                         : ".");
        return g_string_free(text, FALSE);
    }
    if (!text->len)
        g_string_append(text, runs[AFTER].doubt.kind ? "No verdict" : "No leak now");
    g_string_append_printf(text, ": %s be judged. Left at the end: %s before, %s now.",
                           !runs[AFTER].doubt.kind   ? "the baseline cannot"
                           : runs[BEFORE].doubt.kind ? "neither run can"
                                                     : "the later run cannot",
                           quantity_size(runs[BEFORE].left_bytes).text,
                           quantity_size(runs[AFTER].left_bytes).text);
    return g_string_free(text, FALSE);
}

char *outcome_figures(const struct cause *cause) {
    static const char *const when[SIDES] = {"before", "now"};
    GString *text = g_string_new(NULL);
    for (int side = BEFORE; side < SIDES; side++)
        if (cause->sides[side].ranks.count)
            g_string_append_printf(
                text, "%s%s/s %s", text->len ? ", " : "",
                quantity_change("bytes", cause->sides[side].bytes_per_second).text, when[side]);
    g_string_append_printf(text, "; left %s before, %s now",
                           quantity_size(cause->sides[BEFORE].left_bytes).text,
                           quantity_size(cause->sides[AFTER].left_bytes).text);
    return g_string_free(text, FALSE);
}

char *outcome_objection(const struct outcome *outcome, const struct cause *cause) {
    static const char *const fixed_words[OBJECTIONS] = {
        [OBJECTION_RECORDED_OTHERWISE] =
            "the runs did not record Python's allocator alike; record both in one way",
        [OBJECTION_NOT_RUN] = "neither its function nor its caller shows in the later run; unless "
                              "you removed them, give both runs the same work",
        [OBJECTION_STILL_RISING] =
            "its lines still rise in the later run; a longer one will show whether they level off",
        [OBJECTION_HOLDS_AS_MUCH] = "its lines hold about as much as before; a run twice as long "
                                    "will show whether that is a limit",
        [OBJECTION_SAMPLED] = "the other run's sample is too sparse to show a leak of this size",
    };
    enum side lacking = lacking_side(cause);
    if (cause->objection == OBJECTION_UNJUDGED)
        return g_strdup_printf("%s cannot be judged", run_names[lacking]);
    if (cause->objection == OBJECTION_SHORTER)
        return g_strdup_printf("%s is much shorter (%s against %s); record both for as long",
                               run_names[lacking],
                               quantity_time(outcome->runs[lacking].duration_ns).text,
                               quantity_time(outcome->runs[cause_latest(cause)].duration_ns).text);
    return g_strdup(fixed_words[cause->objection]);
}

char *outcome_doubt(const struct outcome *outcome, enum side side) {
    g_autofree char *doubt = doubt_sentence(outcome->runs[side].doubt);
    return doubt ? g_strdup_printf("The %s's growth cannot be judged, as %s.",
                                   side == BEFORE ? "baseline" : "later run", doubt)
                 : NULL;
}

static bool moved(struct classifier *classifier, uint32_t before, uint32_t after) {
    const struct catalog *catalog = &classifier->profile->catalog;
    g_autofree char *was = classifier_place(classifier, before),
                    *is = classifier_place(classifier, after);
    return !g_str_equal(was, is) ||
           !g_str_equal(catalog_function(catalog, before), catalog_function(catalog, after));
}

struct outcome_places outcome_places(struct classifier *classifier, const struct cause *cause) {
    const struct cause_side *latest = &cause->sides[cause_latest(cause)];
    uint32_t before = cause->sides[BEFORE].frame;
    struct outcome_places places = {0};
    bool has_own_lines =
        cause->sides[BEFORE].own_lines.count || cause->sides[AFTER].own_lines.count;
    if (before && !has_own_lines && moved(classifier, before, latest->frame))
        places.items[places.count++] = (struct outcome_place){"was", before};
    if (latest->kept && latest->kept != latest->frame)
        places.items[places.count++] = (struct outcome_place){
            latest->kept_by_census ? "kept at" : "probably kept at", latest->kept};
    for (int side = BEFORE; side < SIDES; side++)
        for (size_t i = 0; i < MIN(cause->sides[side].own_lines.count, OUTCOME_MOST_OWN_LINES); i++)
            places.items[places.count++] =
                (struct outcome_place){side == BEFORE ? "stopped growing at" : "began growing at",
                                       cause->sides[side].own_lines.items[i]};
    return places;
}
