#include "analysis/findings/holder.h"

#include "analysis/findings/holds.h"

const char *const holder_kind_names[HOLDER_KINDS] = {
    [HOLDER_NONE] = "none",     [HOLDER_CONTAINER] = "container", [HOLDER_CHAIN] = "chain",
    [HOLDER_BUFFER] = "buffer", [HOLDER_LOST] = "lost",           [HOLDER_CYCLES] = "cycles"};

static enum holder_kind kind_of(const struct hold *hold) {
    if (hold_is_rootless(hold))
        return hold->flags & PATH_LOST ? HOLDER_LOST : HOLDER_CYCLES;
    if (hold->items == STACK_EMPTY)
        return HOLDER_BUFFER;
    return hold->items == hold->container ? HOLDER_CHAIN : HOLDER_CONTAINER;
}

static void add_row(const struct censuses *censuses, const struct hold *hold,
                    const struct census_row *row, struct amount *sum, struct amount *by_type) {
    if (!path_is_within(censuses, row->path, hold->container))
        return;
    sum->value += row->amount.value;
    if ((row->path == hold->items || hold_is_rootless(hold)) && !censuses_is_storage(censuses, row))
        sum->count += row->amount.count;
    bool is_container = row->path == hold->container && kind_of(hold) == HOLDER_CONTAINER;
    if (by_type && !is_container)
        amount_add(&by_type[row->type], row->amount);
}

/* Unrelated blocks share a root without a name, so only the parts' own count there. */
static struct amount sum_up(const struct censuses *censuses, const struct hold *hold,
                            const id_array *parts, size_t census, struct amount *by_type) {
    struct amount sum = {0};
    bool is_own = hold->is_named || hold->is_python;
    const census_rows *all = &censuses->list.items[census].rows;
    for (size_t i = 0; is_own && i < all->count; i++)
        add_row(censuses, hold, &all->items[i], &sum, by_type);
    for (size_t i = 0; !is_own && i < parts->count; i++) {
        const part_rows *rows = &censuses->by_part[parts->items[i]];
        for (size_t j = 0; j < rows->count; j++)
            if (rows->items[j].census == census)
                add_row(censuses, hold, rows->items[j].row, &sum, by_type);
    }
    return sum;
}

static int largest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct holder_type *a = left, *b = right;
    int order = ORDER(b->amount.value, a->amount.value);
    return order ? order : strcmp(a->name, b->name);
}

struct holder holder_describe(const struct censuses *censuses, const struct hold *hold,
                              const id_array *parts) {
    if (hold->container == STACK_EMPTY)
        return (struct holder){0};
    size_t type_count = censuses->types.texts.count;
    g_autofree struct amount *by_type = memory_new(struct amount, type_count);
    uint32_t path = hold->items ? hold->items : hold->container;
    struct holder holder = {
        .kind = kind_of(hold),
        .path = census_path_text(censuses->catalog, path),
        .step = censuses->catalog->stacks.items[path].frame,
        .container = g_strdup(hold_is_rootless(hold) || !(hold->is_named || hold->is_python)
                                  ? ""
                                  : censuses_type_at(censuses, hold->census, hold->container)),
        .containers = censuses_count(censuses, hold->census, hold->container),
        .last = sum_up(censuses, hold, parts, hold->census, by_type),
        .is_reused = hold->is_reused,
        .is_partial = !hold->is_whole,
        .tells_lost = censuses->list.items[hold->census].census->flags & CENSUS_TELLS_LOST ||
                      hold->is_named || hold_is_rootless(hold)};
    if (hold->census)
        holder.first = sum_up(censuses, hold, parts, 0, NULL);
    for (uint32_t type = 1; type < type_count; type++)
        if (!amount_is_zero(by_type[type]))
            array_push(
                &holder.types,
                (struct holder_type){g_strdup(names_text(&censuses->types, type)), by_type[type]});
    array_sort(&holder.types, largest_first, NULL);
    return holder;
}

void holder_free(struct holder *holder) {
    for (size_t i = 0; i < holder->types.count; i++)
        g_free(holder->types.items[i].name);
    array_free(&holder->types);
    g_free(holder->path);
    g_free(holder->container);
    *holder = (struct holder){0};
}
