#include "render/holder.h"

#include "base/quantity.h"

enum { MOST_TYPES = 3 };

static char *with_arrows(const char *text, bool unicode) {
    GString *copy = g_string_new(text);
    if (!unicode)
        g_string_replace(copy, "→", "->", 0);
    return g_string_free(copy, FALSE);
}

char *holder_path(const struct holder *holder, bool unicode) {
    return with_arrows(holder->path, unicode);
}

static void append_container(GString *text, const struct holder *holder) {
    const char *type = holder->container;
    if (holder->kind == HOLDER_CHAIN)
        g_string_append_printf(text, "a chain of %s, ", type);
    else if (holder->kind == HOLDER_BUFFER && holder->containers > 1)
        g_string_append_printf(text, "%s objects that get larger, ",
                               quantity_count(holder->containers).text);
    else if (holder->containers > 1)
        g_string_append_printf(text, "%s of %s, ", quantity_count(holder->containers).text, type);
    else
        g_string_append_printf(text, "%s %s, ", strchr("aeioAEIO", *type) ? "an" : "a", type);
}

/* A census counts the objects that it first reaches there, so a dict's keys count too. */
static const char *counted(const struct holder *holder) {
    if (holder->kind == HOLDER_CONTAINER && *holder->container) {
        bool has_keys =
            g_str_has_suffix(holder->path, "{*}") && !g_str_has_suffix(holder->container, "set");
        return has_keys ? "keys and values" : "items";
    }
    return holder->types.count && holder->kind != HOLDER_LOST ? "objects" : "blocks";
}

char *holder_growth(const struct holder *holder, bool unicode) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (*holder->container)
        append_container(text, holder);
    if (holder->kind == HOLDER_BUFFER || !holder->last.count)
        g_string_append_printf(text, "%s → %s", quantity_size(holder->first.value).text,
                               quantity_size(holder->last.value).text);
    else
        g_string_append_printf(text, "%s → %s %s", quantity_count(holder->first.count).text,
                               quantity_count(holder->last.count).text, counted(holder));
    return with_arrows(text->str, unicode);
}

char *holder_types(const struct holder *holder) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0, shown = 0; i < holder->types.count && shown < MOST_TYPES; i++) {
        const struct holder_type *type = &holder->types.items[i];
        if (!g_str_equal(type->name, TYPE_STORAGE))
            g_string_append_printf(text, "%s%s %s (%s)", shown++ ? ", " : "",
                                   quantity_count(type->amount.count).text,
                                   g_str_equal(type->name, TYPE_BUFFER) ? "buffers" : type->name,
                                   quantity_size(type->amount.value).text);
    }
    if (text->len && g_str_equal(holder->types.items[0].name, TYPE_STORAGE))
        g_string_append_printf(text, ", with %s of storage",
                               quantity_size(holder->types.items[0].amount.value).text);
    return g_string_free(text, FALSE);
}

const char *holder_advice(const struct finding *finding) {
    if (finding->holder.kind == HOLDER_LOST)
        return "nothing points to these blocks, so they can never be freed. Look for a path that "
               "drops or overwrites the pointer without freeing it, or for a cycle of counted "
               "pointers";
    if (finding->holder.kind == HOLDER_CYCLES)
        return "these objects only keep each other, and the collector is not freeing them. Look "
               "for gc.disable() or gc.freeze(), or break the cycle with a weak reference";
    if (finding->holder.is_reused)
        return "probably nothing: these are dead objects that Python keeps for reuse, up to a few "
               "megabytes. A longer run should show them level off";
    if (finding->holder.kind && !finding->kept_at.count)
        return "the census does not show which line stores there. Look for the code that adds to "
               "that path, and for what should remove from it";
    return "";
}
