#include "aggregate/pass/mappings.h"

#include "base/array.h"

struct mapping {
    uint32_t site, born;
    size_t pieces;
};

/* Its own key in the tree. Pieces never overlap, so trimming one keeps the order. */
struct piece {
    uint64_t start, end;
    struct mapping *mapping;
};

static int compare_ends(const void *a, const void *b, void *unused) {
    (void)unused;
    return ORDER(((const struct piece *)a)->end, ((const struct piece *)b)->end);
}

static void piece_free(void *data) {
    struct piece *piece = data;
    if (--piece->mapping->pieces == 0)
        g_free(piece->mapping);
    g_free(piece);
}

void mappings_init(struct mappings *mappings) {
    mappings->pieces = g_tree_new_full(compare_ends, NULL, piece_free, NULL);
}

void mappings_free(struct mappings *mappings) {
    g_clear_pointer(&mappings->pieces, g_tree_destroy);
}

static void add_piece(struct mappings *mappings, struct piece range) {
    struct piece *piece = memory_new(struct piece, 1);
    *piece = range;
    piece->mapping->pieces++;
    g_tree_insert(mappings->pieces, piece, NULL);
}

static uint64_t end_of(uint64_t address, uint64_t size) {
    return address + MIN(size, UINT64_MAX - address);
}

void mappings_add(struct mappings *mappings, uint64_t address, int64_t size, uint32_t site,
                  uint32_t born) {
    struct mapping *mapping = memory_new(struct mapping, 1);
    *mapping = (struct mapping){.site = site, .born = born};
    add_piece(mappings, (struct piece){address, end_of(address, (uint64_t)size), mapping});
}

void mappings_remove(struct mappings *mappings, uint64_t address, uint64_t size,
                     mapping_visitor *visit, void *context) {
    for (uint64_t end = end_of(address, size); address < end;) {
        GTreeNode *node = g_tree_upper_bound(mappings->pieces, &(struct piece){.end = address});
        struct piece *piece = node ? g_tree_node_key(node) : NULL;
        if (!piece || piece->start >= end)
            return;
        const struct piece was = *piece;
        bool keeps_head = was.start<address, keeps_tail = was.end> end;
        struct mapping_part part = {
            .site = was.mapping->site,
            .born = was.mapping->born,
            .size = (int64_t)(MIN(was.end, end) - MAX(was.start, address)),
            .pieces_change = keeps_head + keeps_tail - 1,
            .is_last = !keeps_head && !keeps_tail && was.mapping->pieces == 1,
        };
        if (keeps_head)
            piece->end = address;
        else if (keeps_tail)
            piece->start = end;
        else
            g_tree_remove(mappings->pieces, piece);
        if (keeps_head && keeps_tail)
            add_piece(mappings, (struct piece){end, was.end, was.mapping});
        visit(context, &part);
        address = was.end;
    }
}
