#include "render/text/tree.h"

#include "analysis/views/biggest.h"
#include "analysis/views/calltree.h"
#include "base/quantity.h"
#include "base/setting.h"
#include "render/json.h"
#include "render/text/printer.h"
#include "render/total.h"

struct walk {
    struct analysis *analysis;
    const struct calltree *tree;
    struct json_stream stream;
    struct printer printer;
    uint32_t *forks;  /* by node: how many of it and its callers have siblings */
    bool *repeated;   /* by node: already shown, as part of a run of one frame */
    ARRAY(bool) open; /* by fork: whether more siblings follow */
};

static void add_json(void *context, uint32_t node) {
    struct walk *walk = context;
    json_t *item = json_pack("{sI sI}", "id", (json_int_t)node, "parent",
                             (json_int_t)walk->tree->stacks[node].parent);
    json_object_update_new(
        item, json_frame(&walk->analysis->profile.catalog, walk->tree->stacks[node].frame));
    json_object_set_new(item, "own", json_amount(walk->tree->own[node]));
    json_object_set_new(item, "total", json_amount(walk->tree->total[node]));
    json_stream_item(&walk->stream, item);
}

static uint32_t child_count(const struct calltree *tree, uint32_t node) {
    return tree->first_child[node + 1] - tree->first_child[node];
}

/* Only forks indent, so that a long chain of calls does not use up the line. */
static void print_branches(struct walk *walk, uint32_t node) {
    static const char *const pieces[2][4] = {{"  ", "| ", "`-", "|-"}, {"  ", "│ ", "└ ", "├ "}};
    const struct calltree *tree = walk->tree;
    uint32_t parent = tree->stacks[node].parent;
    bool forks = child_count(tree, parent) > 1;
    size_t depth = walk->forks[node] = walk->forks[parent] + forks;
    array_resize(&walk->open, depth);
    if (forks)
        array_last(&walk->open) = tree->children[tree->first_child[parent + 1] - 1] != node;
    size_t most = walk->printer.width / 8, first = depth > most ? depth - most + 2 : 0;
    if (first)
        printer_put(&walk->printer, INK_DIM, "+%-3zu", first);
    for (size_t i = first; i < depth; i++)
        printer_put(
            &walk->printer, INK_DIM, "%s",
            pieces[walk->printer.unicode][walk->open.items[i] + 2 * (forks && i + 1 == depth)]);
}

static void print_node(void *context, uint32_t node) {
    struct walk *walk = context;
    const struct calltree *tree = walk->tree;
    if (walk->repeated[node]) {
        walk->forks[node] = walk->forks[tree->stacks[node].parent];
        return;
    }
    int64_t times = 1;
    for (uint32_t at = node; child_count(tree, at) == 1 && amount_is_zero(tree->own[at]); times++) {
        at = tree->children[tree->first_child[at]];
        if (tree->stacks[at].frame != tree->stacks[node].frame)
            break;
        walk->repeated[at] = true;
    }
    printer_put(&walk->printer, INK_PLAIN, "%9s %5s  ",
                quantity_in(walk->analysis->selection.metric->unit, tree->total[node].value).text,
                total_share(&walk->analysis->selection, tree->total[node].value,
                            tree->total[STACK_EMPTY].value)
                    .text);
    print_branches(walk, node);
    printer_label(&walk->printer, &walk->analysis->classifier, tree->stacks[node].frame,
                  times > 1 ? 10 : 0);
    if (times > 1)
        printer_put(&walk->printer, INK_PLAIN, "  x%s", quantity_count(times).text);
    printer_end_line(&walk->printer);
}

static void print_text(struct walk *walk, bool inverted, FILE *out) {
    static const char *const verbs[2][2] = {{"calls", "is called by"}, {"holds", "is held by"}};
    walk->printer = printer_for(out);
    walk->forks = memory_new(uint32_t, walk->tree->count);
    walk->repeated = memory_new(bool, walk->tree->count);
    printer_heading(&walk->printer, &walk->analysis->selection,
                    walk->tree->total[STACK_EMPTY].value);
    calltree_walk(walk->tree, print_node, walk);
    printer_end_line(&walk->printer);
    printer_paragraph(&walk->printer, INK_DIM,
                      "Each line %s the one below. %s N shows more stacks.",
                      verbs[walk->analysis->selection.metric->is_by_path][inverted],
                      setting_name(SETTING_BIGGEST_ALLOCS));
    g_free(walk->forks);
    g_free(walk->repeated);
    array_free(&walk->open);
}

void tree_print(struct analysis *analysis, const struct tree_options *options, FILE *out) {
    struct outline outline;
    g_autofree struct amount *own = analysis_outline(analysis, options->grouping, &outline);
    struct biggest_options cut = {
        options->most_stacks, options->inverted,
        classifier_placeholder(&analysis->classifier, "(smaller stacks)")};
    stack_table kept;
    struct calltree tree;
    calltree_build(&tree, &kept, biggest_keep(&outline.stacks, own, &cut, &kept));
    struct walk walk = {.analysis = analysis, .tree = &tree};
    if (options->json) {
        walk.stream = json_stream_begin(out, json_selection(&analysis->selection, tree.total[0]));
        json_stream_array(&walk.stream, "nodes");
        calltree_walk(&tree, add_json, &walk);
        json_stream_end(&walk.stream);
    } else {
        print_text(&walk, options->inverted, out);
    }
    calltree_free(&tree);
    stacks_free(&kept);
    outline_free(&outline);
}
