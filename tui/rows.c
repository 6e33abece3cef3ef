#include "tui/rows.h"

static const struct leak_line *line_of(const struct leak_lines *lines, uint32_t frame) {
    const struct leak_line *line = lines->ranked.items;
    while (line->frame != frame)
        line++;
    return line;
}

void leak_rows_build(leak_row_array *rows, const struct leak_report *report) {
    const struct leak_lines *lines = &report->lines;
    const struct outcome *outcome = &report->compared.outcome;
    for (uint32_t i = 0; i < report->findings.ranked.count; i++) {
        uint32_t frame = finding_frame(&report->findings.ranked.items[i], lines);
        array_push(rows, (struct leak_row){ROW_FINDING, i, frame, NULL});
    }
    for (uint32_t i = 0; i < outcome->causes.count; i++) {
        const struct cause *cause = &outcome->causes.items[i];
        if (cause_latest(cause) == BEFORE)
            array_push(rows, (struct leak_row){ROW_FORMER, i, cause->sides[BEFORE].frame, NULL});
    }
    for (uint32_t i = 0; i < report->lost.lines.count; i++) {
        uint32_t frame = report->lost.lines.items[i].frame;
        array_push(rows, (struct leak_row){ROW_LOST, i, frame, line_of(lines, frame)});
    }
    for (size_t i = lines->growing_count; i < lines->ranked.count; i++) {
        const struct leak_line *line = &lines->ranked.items[i];
        array_push(rows, (struct leak_row){ROW_LINE, (uint32_t)i, line->frame, line});
    }
}

bool leak_row_has_site(const struct leak_row *row, const struct leak_report *report, size_t site) {
    if (row->kind == ROW_FINDING)
        return report->findings.by_site[site] == row->index;
    return row->line && report->lines.by_site[site] == row->line - report->lines.ranked.items;
}

static void add_highs(struct worker_row *row, const struct process *process, struct range ticks) {
    size_t end = MIN(ticks_epoch(process, ticks.last) + 1, process->epochs.count);
    for (size_t i = ticks_epoch(process, ticks.first); process->first_tick <= ticks.last && i < end;
         i++) {
        row->peak_bytes = MAX(row->peak_bytes, process->epochs.items[i].peak_bytes);
        row->rss_bytes = MAX(row->rss_bytes, process->epochs.items[i].rss_bytes);
    }
}

void worker_rows_build(worker_row_array *rows, const struct leak_report *report,
                       const struct selection *selection) {
    const struct profile *profile = selection->profile;
    g_autofree struct worker_row *all = memory_new(struct worker_row, profile->processes.count);
    for (size_t rank = 0; rank < report->findings.ranked.count; rank++) {
        const struct finding *finding = &report->findings.ranked.items[rank];
        for (size_t i = 0; i < finding->shares.count; i++) {
            struct worker_row *row = &all[finding->shares.items[i].process];
            row->growth_bytes += finding->shares.items[i].growth_bytes;
            row->frame = row->frame ? row->frame : finding_frame(finding, &report->lines);
        }
    }
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        if (!filter_has_process(&selection->filter, i))
            continue;
        all[i].process = i;
        all[i].left_bytes = report->lines.by_process[i].left_bytes;
        all[i].is_judged = doubts_allow_verdicts(selection, profile->processes.items[i]);
        add_highs(&all[i], profile->processes.items[i], selection->range);
        array_push(rows, all[i]);
    }
}
