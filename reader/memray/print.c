#include "reader/memray/print.h"

#include "base/text.h"

#include <inttypes.h>

#define HEX "0x%" PRIx64
#define U "%" PRIu64
#define D "%" PRId64

static const char *allocator_name(unsigned allocator) {
    static const char *const releases[] = {"free", "pymalloc_free", "munmap"};
    return allocator < ALLOCATORS ? allocator_names[allocator] : releases[allocator - MEMRAY_FREE];
}

static void print_totals(const struct memray_totals *totals, FILE *out) {
    fprintf(out,
            "TOTALS tid=" U " allocator=%s native_node=" U " stack_node=" U " generation=" U
            " peak_count=" U " peak_bytes=" U " leaked_count=" U " leaked_bytes=" U "\n",
            totals->thread, allocator_name(totals->allocator), totals->native_node,
            totals->stack_node, totals->generation, totals->peak_count, totals->peak_bytes,
            totals->leaked_count, totals->leaked_bytes);
}

static void print_record(const struct memray_decoder *decoder, const struct memray_record *r,
                         FILE *out) {
    const char *name = decoder->name->str, *file = decoder->file->str;
    switch (r->type) {
    case MEMRAY_ALLOCATION:
        fprintf(out, "ALLOCATION address=" HEX " size=" U " allocator=%s native_node=" U "\n",
                r->address, r->size, allocator_name(r->allocator), r->node);
        break;
    case MEMRAY_PUSH:
        if (decoder->layout >= MEMRAY_CACHED)
            fprintf(out, "PUSH code=" U " offset=" D " entry=%d\n", r->id, r->offset, r->is_entry);
        else
            fprintf(out, "PUSH frame=" U "\n", r->id);
        break;
    case MEMRAY_POP:
        fprintf(out, "POP count=" U "\n", r->count);
        break;
    case MEMRAY_THREAD_SWITCH:
        fprintf(out, "THREAD_SWITCH tid=" U "\n", r->id);
        break;
    case MEMRAY_THREAD_NAME:
        text_print_line(out, "THREAD_NAME name=%s", name);
        break;
    case MEMRAY_SNAPSHOT:
        fprintf(out, "SNAPSHOT ms=" D " rss=" U, r->time_ms, r->size);
        if (decoder->header.aggregated)
            fprintf(out, " heap=" U, r->heap);
        fputc('\n', out);
        break;
    case MEMRAY_FRAME:
        text_print_line(out, "FRAME id=" U " line=" D " entry=%d function=%s file=%s", r->id,
                        r->line, r->is_entry, name, file);
        break;
    case MEMRAY_CODE:
        text_print_line(out, "CODE id=" U " first_line=" D " table_bytes=%zu function=%s file=%s",
                        r->id, r->line, decoder->line_table->len, name, file);
        break;
    case MEMRAY_NATIVE_NODE:
        fprintf(out, "NATIVE_NODE ip=" HEX " parent=" U "\n", r->address, r->node);
        break;
    case MEMRAY_MAP_START:
        fputs("MAP_START\n", out);
        break;
    case MEMRAY_IMAGE:
        text_print_line(out, "IMAGE bias=" HEX " segments=" U " path=%s", r->address, r->count,
                        file);
        break;
    case MEMRAY_SEGMENT:
        fprintf(out, "SEGMENT address=" HEX " size=" U "\n", r->address, r->size);
        break;
    case MEMRAY_OBJECT_NEW:
        fprintf(out, "OBJECT_CREATED address=" HEX " native_node=" U "\n", r->address, r->node);
        break;
    case MEMRAY_OBJECT_END:
        fprintf(out, "OBJECT_DESTROYED address=" HEX "\n", r->address);
        break;
    case MEMRAY_CODE_FRAME:
        fprintf(out, "FRAME id=" U " code=" U " offset=" D " entry=%d\n", r->id, r->code, r->offset,
                r->is_entry);
        break;
    case MEMRAY_STACK_NODE:
        fprintf(out, "STACK_NODE frame=" U " parent=" U "\n", r->id, r->node);
        break;
    case MEMRAY_TOTALS:
        print_totals(&decoder->totals, out);
        break;
    case MEMRAY_SURVIVOR:
        fprintf(out, "SURVIVOR address=" HEX " native_node=" U "\n", r->address, r->node);
        break;
    case MEMRAY_TRAILER:
        fputs("TRAILER\n", out);
    }
}

void memray_print(struct memray_decoder *decoder, struct capture *capture, FILE *out) {
    const struct memray_header *header = &decoder->header;
    fprintf(out, "HEADER events=" U " frames=" U " end_ms=" D " skipped_frames=" U "\n",
            header->event_count, header->frame_count, header->end_ms, header->skipped_frames);
    for (size_t i = 0; i < capture->facts.count; i++)
        text_print_line(out, "HEADER %s=%s", capture->facts.items[i].name,
                        capture->facts.items[i].value);
    struct memray_record record = {0};
    uint64_t offset, events = 0;
    do {
        offset = stream_offset(decoder->stream);
        if (!memray_next(decoder, &record))
            break;
        print_record(decoder, &record, out);
        events += record.type == MEMRAY_ALLOCATION;
    } while (record.type != MEMRAY_TRAILER && !ferror(out));
    memray_decoder_finish(decoder, capture, offset, record.type == MEMRAY_TRAILER, events);
}
