#include "analysis/leaks/turnover.h"

enum {
    /* Of the epochs: if fewer leave the heap as it was, they cannot bend a curve. */
    LEVEL_SHARE = 10,
    /* Of an epoch's usual change: a program that replaces less only waits, or keeps a timer. */
    USUAL_SHARE = 4,
    /* In epochs: a younger block was only in flight at a snapshot. */
    LEAST_AGE = 2,
};

static int ascending(const void *left, const void *right, void *unused) {
    (void)unused;
    return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

/* The median of the heap's changes; 0 if it has none, or is hardly ever level. */
static int64_t usual_change(const struct epoch *epochs, int64_t first, int64_t last) {
    ARRAY(int64_t) changes = {0};
    for (int64_t i = first + 1; i <= last; i++) {
        int64_t change = epochs[i].heap_bytes - epochs[i - 1].heap_bytes;
        if (change)
            array_push(&changes, ABS(change));
    }
    int64_t usual = 0;
    if (changes.count && last - first - (int64_t)changes.count > (last - first) / LEVEL_SHARE) {
        array_sort(&changes, ascending, NULL);
        usual = changes.items[changes.count / 2];
    }
    array_free(&changes);
    return usual;
}

static struct entry_reader open_rows(const struct process *process, enum entry_kind kind,
                                     int64_t first, int64_t last) {
    return entries_open(&process->entries, (struct entry_key){kind, METRIC_ID_HEAP, first}, last);
}

/* The heap is level through these epochs, which is not yet to say that every site is. */
static void search_level(const struct process *process, int64_t first, int64_t last, int64_t least,
                         id_array *found) {
    g_autofree int64_t *replaced = memory_new(int64_t, (size_t)(last + 1 - first));
    struct entry_reader rows = open_rows(process, ENTRY_LIFETIME, first, last);
    while (entries_next(&rows))
        for (size_t i = 0; i < rows.count; i++)
            if (rows.epoch - rows.items[i].born >= LEAST_AGE)
                replaced[CLAMP(rows.epoch, first, last) - first] += rows.items[i].amount.value;
    entries_close(&rows);
    for (rows = open_rows(process, ENTRY_CHANGE, first, last); entries_next(&rows);)
        replaced[CLAMP(rows.epoch, first, last) - first] = 0;
    entries_close(&rows);
    for (int64_t epoch = first; epoch <= last; epoch++)
        if (replaced[epoch - first] > least)
            array_push(found, (uint32_t)epoch);
}

id_array turnover_epochs(const struct process *process, int64_t first, int64_t last) {
    const struct epoch *epochs = process->epochs.items;
    id_array found = {0};
    int64_t usual = usual_change(epochs, first, last);
    for (int64_t start = MAX(first, 1), end; usual && start <= last; start = end + 1) {
        for (end = start; end <= last && epochs[end].heap_bytes == epochs[end - 1].heap_bytes;)
            end++;
        if (end > start)
            search_level(process, start, end - 1, usual / USUAL_SHARE, &found);
    }
    return found;
}
