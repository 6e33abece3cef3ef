#include "aggregate/pass/mappings.h"

enum { SHELF_PIECES = 64 };

struct piece {
    uint64_t start, end;
    uint32_t site, born;
    size_t *sharers; /* how many pieces its mapping is in; NULL until it has been split */
};

/* Never empty. */
struct shelf {
    size_t count;
    struct piece pieces[SHELF_PIECES];
};

struct position {
    size_t shelf, index;
};

static void leave_mapping(const struct piece *piece) {
    if (piece->sharers && --*piece->sharers == 0)
        g_free(piece->sharers);
}

void mappings_free(struct mappings *mappings) {
    for (size_t i = 0; i < mappings->shelves.count; i++) {
        struct shelf *shelf = mappings->shelves.items[i].shelf;
        for (size_t index = 0; index < shelf->count; index++)
            leave_mapping(&shelf->pieces[index]);
        g_free(shelf);
    }
    array_free(&mappings->shelves);
}

/* Of the first piece that ends after the address; past the last piece, if none does. */
static struct position find(struct mappings *mappings, uint64_t address) {
    const struct shelf_entry *entries = mappings->shelves.items;
    struct position at = {mappings->last_shelf, 0};
    if (at.shelf >= mappings->shelves.count || entries[at.shelf].end <= address ||
        (at.shelf && entries[at.shelf - 1].end > address)) {
        at.shelf = 0;
        for (size_t left = mappings->shelves.count; left > 1; left -= left / 2)
            at.shelf += entries[at.shelf + left / 2 - 1].end <= address ? left / 2 : 0;
        mappings->last_shelf = at.shelf;
    }
    const struct shelf *shelf = entries[at.shelf].shelf;
    for (size_t left = shelf->count + 1; left > 1; left -= left / 2)
        at.index += shelf->pieces[at.index + left / 2 - 1].end <= address ? left / 2 : 0;
    return at;
}

static void note_end(struct shelf_entry *entry) {
    entry->end = entry->shelf->pieces[entry->shelf->count - 1].end;
}

static struct shelf_entry *add_shelf(struct mappings *mappings, size_t index) {
    array_push(&mappings->shelves, (struct shelf_entry){0});
    struct shelf_entry *entry = &mappings->shelves.items[index];
    memmove(entry + 1, entry, (mappings->shelves.count - 1 - index) * sizeof *entry);
    entry->shelf = memory_new(struct shelf, 1);
    return entry;
}

static void insert(struct mappings *mappings, struct piece piece) {
    struct position at =
        mappings->shelves.count ? find(mappings, piece.start) : (struct position){0};
    struct shelf_entry *entry =
        mappings->shelves.count ? &mappings->shelves.items[at.shelf] : add_shelf(mappings, 0);
    struct shelf *shelf = entry->shelf;
    memmove(&shelf->pieces[at.index + 1], &shelf->pieces[at.index],
            (shelf->count++ - at.index) * sizeof piece);
    shelf->pieces[at.index] = piece;
    if (shelf->count == SHELF_PIECES) {
        entry = add_shelf(mappings, at.shelf + 1);
        entry->shelf->count = shelf->count = SHELF_PIECES / 2;
        memcpy(entry->shelf->pieces, &shelf->pieces[shelf->count], shelf->count * sizeof piece);
        note_end(entry - 1);
    }
    note_end(entry);
}

static void erase(struct mappings *mappings, struct position at) {
    struct shelf_entry *entry = &mappings->shelves.items[at.shelf];
    struct piece *piece = &entry->shelf->pieces[at.index];
    leave_mapping(piece);
    memmove(piece, piece + 1, (--entry->shelf->count - at.index) * sizeof *piece);
    if (entry->shelf->count) {
        note_end(entry);
        return;
    }
    g_free(entry->shelf);
    memmove(entry, entry + 1, (--mappings->shelves.count - at.shelf) * sizeof *entry);
}

static uint64_t end_of(uint64_t address, uint64_t size) {
    return address + MIN(size, UINT64_MAX - address);
}

void mappings_add(struct mappings *mappings, uint64_t address, int64_t size, uint32_t site,
                  uint32_t born) {
    insert(mappings, (struct piece){address, end_of(address, (uint64_t)size), site, born, NULL});
}

/* Takes the range out of the piece at that position, which it overlaps. */
static struct mapping_part cut(struct mappings *mappings, struct position at, uint64_t start,
                               uint64_t end) {
    struct shelf_entry *entry = &mappings->shelves.items[at.shelf];
    struct piece *piece = &entry->shelf->pieces[at.index], was = *piece;
    bool keeps_head = start > was.start, keeps_tail = was.end > end;
    struct mapping_part part = {
        .site = was.site,
        .born = was.born,
        .address = MAX(was.start, start),
        .size = (int64_t)(MIN(was.end, end) - MAX(was.start, start)),
        .pieces_change = keeps_head + keeps_tail - 1,
        .is_last = !keeps_head && !keeps_tail && (!was.sharers || *was.sharers == 1),
    };
    if (keeps_head) {
        piece->end = start;
        note_end(entry);
    } else if (keeps_tail) {
        piece->start = end;
    } else {
        erase(mappings, at);
    }
    if (keeps_head && keeps_tail) {
        piece->sharers = was.sharers ? was.sharers : g_memdup2(&(size_t){1}, sizeof(size_t));
        ++*piece->sharers;
        insert(mappings, (struct piece){end, was.end, was.site, was.born, piece->sharers});
    }
    return part;
}

void mappings_remove(struct mappings *mappings, uint64_t address, uint64_t size,
                     mapping_visitor *visit, void *context) {
    for (uint64_t end = end_of(address, size); address < end && mappings->shelves.count;) {
        struct position at = find(mappings, address);
        const struct shelf *shelf = mappings->shelves.items[at.shelf].shelf;
        if (at.index == shelf->count || shelf->pieces[at.index].start >= end)
            return;
        uint64_t next = shelf->pieces[at.index].end;
        struct mapping_part part = cut(mappings, at, address, end);
        visit(context, &part);
        address = next;
    }
}
