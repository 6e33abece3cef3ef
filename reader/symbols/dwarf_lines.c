#include "reader/symbols/dwarf_lines.h"

#include <dwarf.h>
#include <gelf.h>

/* Reads past the end of a section give zeros, and leave it at its end. */
static const uint8_t *skip(struct section *in, uint64_t size) {
    const uint8_t *start = size <= (size_t)(in->end - in->at) ? in->at : NULL;
    in->at = start ? start + size : in->end;
    return start;
}

static uint64_t fixed(struct section *in, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = skip(in, size);
    if (bytes)
        memcpy(&value, bytes, MIN(size, sizeof value));
    return GUINT64_FROM_LE(value);
}

static ALWAYS_INLINE uint64_t leb128(struct section *in, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; in->at < in->end && shift < 64;) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    return value;
}

static const char *string(struct section *in) {
    const uint8_t *end = in->at < in->end ? memchr(in->at, 0, (size_t)(in->end - in->at)) : NULL;
    const char *text = (const char *)skip(in, end ? (size_t)(end - in->at) + 1 : UINT64_MAX);
    return text ? text : "";
}

static const char *string_at(struct section in, uint64_t offset) {
    skip(&in, offset);
    return string(&in);
}

struct line_sections line_sections_find(Dwarf *dwarf) {
    struct line_sections found = {0};
    Elf *elf = dwarf_getelf(dwarf); /* libdw has decompressed its sections */
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return found;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const char *kind = name ? strstr(name, "debug_") : NULL;
        Elf_Data *data = kind && kind - name <= 2 ? elf_getdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            continue;
        struct section bytes = {data->d_buf, (const uint8_t *)data->d_buf + data->d_size};
        if (g_str_equal(kind, "debug_line"))
            found.lines = bytes;
        else if (g_str_equal(kind, "debug_line_str"))
            found.line_strings = bytes;
        else if (g_str_equal(kind, "debug_str"))
            found.strings = bytes;
    }
    return found;
}

struct header {
    struct section rest;
    size_t offset_size;
    const struct line_sections *sections;
};

static void read_field(struct header *header, uint64_t content, uint64_t form,
                       struct line_file *entry) {
    struct section *in = &header->rest;
    const char *text = "";
    uint64_t number = 0;
    if (form == DW_FORM_string)
        text = string(in);
    else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        text = string_at(form == DW_FORM_strp ? header->sections->strings
                                              : header->sections->line_strings,
                         fixed(in, header->offset_size));
    else if (form == DW_FORM_udata)
        number = leb128(in, false);
    else if (form == DW_FORM_data1 || form == DW_FORM_data2)
        number = fixed(in, form == DW_FORM_data1 ? 1 : 2);
    else if (form == DW_FORM_data4 || form == DW_FORM_data8)
        skip(in, form == DW_FORM_data4 ? 4 : 8);
    else
        skip(in, form == DW_FORM_data16 ? 16 : UINT64_MAX);
    if (content == DW_LNCT_path)
        entry->name = text;
    else if (content == DW_LNCT_directory_index)
        entry->folder = number;
}

/* Version 5 describes the fields of an entry, and then has the entries. */
static void read_described(struct header *header, line_files *entries) {
    uint64_t contents[UINT8_MAX], forms[UINT8_MAX];
    size_t fields = (uint8_t)fixed(&header->rest, 1);
    for (size_t i = 0; i < fields; i++) {
        contents[i] = leb128(&header->rest, false);
        forms[i] = leb128(&header->rest, false);
    }
    for (uint64_t count = leb128(&header->rest, false);
         count > 0 && fields > 0 && header->rest.at < header->rest.end; count--) {
        struct line_file entry = {.name = ""};
        for (size_t i = 0; i < fields; i++)
            read_field(header, contents[i], forms[i], &entry);
        array_push(entries, entry);
    }
}

/* Before that, entries count from 1 and end with an empty name. */
static void read_listed(struct section *in, line_files *entries, bool are_files) {
    array_push(entries, (struct line_file){.name = ""});
    for (struct line_file entry = {0}; *(entry.name = string(in)); array_push(entries, entry)) {
        if (are_files) {
            entry.folder = leb128(in, false);
            leb128(in, false); /* its time */
            leb128(in, false); /* its size */
        }
    }
}

void line_table_open(struct line_table *table, const struct line_sections *sections,
                     Dwarf_Die *unit, struct lookups *lookups) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    *table = (struct line_table){
        .lookups = lookups,
        .unit_folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute))};
    struct header header = {sections->lines, 4, sections};
    struct section *in = &header.rest;
    if (!in->at || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
        return;
    skip(in, offset);
    uint64_t length = fixed(in, 4);
    if (length == UINT32_MAX)
        length = fixed(in, header.offset_size = 8);
    in->end = in->at + MIN(length, (size_t)(in->end - in->at));
    uint64_t version = fixed(in, 2);
    skip(in, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    uint64_t header_length = fixed(in, header.offset_size);
    struct section program = *in;
    skip(&program, header_length);
    table->instruction_size = (uint8_t)fixed(in, 1);
    skip(in, version >= 4 ? 2 : 1); /* operations per instruction; whether rows begin statements */
    table->line_base = (int8_t)fixed(in, 1);
    table->line_range = (uint8_t)fixed(in, 1);
    table->opcode_base = (uint8_t)fixed(in, 1);
    table->operand_counts = skip(in, table->opcode_base - UINT64_C(1));
    if (version < 2 || version > 5 || !table->line_range || !table->operand_counts)
        return;
    table->program = program;
    if (version == 5) {
        read_described(&header, &table->folders);
        read_described(&header, &table->files);
    } else {
        read_listed(in, &table->folders, false);
        read_listed(in, &table->files, true);
    }
}

void line_table_close(struct line_table *table) {
    array_free(&table->folders);
    array_free(&table->files);
}

const char *line_table_path(struct line_table *table, uint64_t file) {
    struct line_file *entry = file < table->files.count ? &table->files.items[file] : NULL;
    if (!entry || entry->path || !*entry->name)
        return entry ? entry->path : NULL;
    bool has_folder = *entry->name != '/' && entry->folder < table->folders.count;
    g_autofree char *joined = g_build_filename(
        has_folder ? table->folders.items[entry->folder].name : "", entry->name, NULL);
    const char *base = *joined == '/' ? "/" : table->unit_folder;
    g_autofree char *whole = base && *base == '/' ? g_canonicalize_filename(joined, base) : NULL;
    return entry->path =
               g_string_chunk_insert_const(table->lookups->strings, whole ? whole : joined);
}

/* A stretch takes some microseconds to run, and 2% of its size to remember. */
enum { STRETCH_BYTES = 4096 };

struct machine {
    struct line_table *table;
    uint64_t bias;
    struct line_state state;
    struct lookup *next; /* the first lookup at or above the last row */
    uint64_t low, high;  /* of the rows of this stretch */
};

static void find_next(struct machine *machine) {
    const struct lookups *lookups = machine->table->lookups;
    uint64_t address = machine->state.last.address + machine->bias;
    machine->next =
        machine->state.dropped ? lookups->items + lookups->count : lookups_from(lookups, address);
    if (!machine->state.dropped)
        machine->low = MIN(machine->low, address);
}

/* The last row holds up to the address of this one. */
static ALWAYS_INLINE void emit_row(struct machine *machine) {
    const struct lookups *lookups = machine->table->lookups;
    struct line_state *state = &machine->state;
    struct lookup *end = lookups->items + lookups->count;
    uint64_t address = state->row.address + machine->bias;
    if (!state->in_sequence) {
        *state = (struct line_state){state->row, state->row, true, state->row.address == 0};
        find_next(machine);
    }
    for (; machine->next < end && machine->next->address < address; machine->next++) {
        machine->next->file = line_table_path(machine->table, state->last.file);
        machine->next->line = (int)state->last.line;
    }
    machine->high = MAX(machine->high, address);
    state->last = state->row;
}

static void run_extended(struct machine *machine, struct section *in) {
    uint64_t length = leb128(in, false);
    const uint8_t *bytes = skip(in, length);
    if (!bytes || length == 0)
        return;
    if (*bytes == DW_LNE_set_address) {
        machine->state.row.address = fixed(&(struct section){bytes + 1, in->at}, length - 1);
    } else if (*bytes == DW_LNE_end_sequence) {
        emit_row(machine);
        machine->state = (struct line_state){.row = {.file = 1, .line = 1}};
    }
}

/* Finds the stretch's bounds, and returns the one that follows it. */
static struct line_stretch run_stretch(struct line_table *table, uint64_t bias,
                                       struct line_stretch *stretch) {
    struct machine machine = {
        .table = table, .bias = bias, .state = stretch->state, .low = UINT64_MAX};
    if (machine.state.in_sequence)
        find_next(&machine);
    struct line_row *row = &machine.state.row;
    struct section in = {stretch->at, table->program.end};
    for (const uint8_t *end = in.at + MIN(STRETCH_BYTES, in.end - in.at); in.at < end;) {
        uint8_t opcode = *in.at++;
        if (opcode >= table->opcode_base || opcode == DW_LNS_const_add_pc) {
            bool special = opcode >= table->opcode_base;
            unsigned code = (special ? opcode : UINT8_MAX) - table->opcode_base;
            row->address += code / table->line_range * table->instruction_size;
            if (special) {
                row->line += (uint64_t)(table->line_base + (int)(code % table->line_range));
                emit_row(&machine);
            }
        } else if (opcode == 0) {
            run_extended(&machine, &in);
        } else if (opcode == DW_LNS_copy) {
            emit_row(&machine);
        } else if (opcode == DW_LNS_advance_pc) {
            row->address += leb128(&in, false) * table->instruction_size;
        } else if (opcode == DW_LNS_fixed_advance_pc) {
            row->address += fixed(&in, 2);
        } else if (opcode == DW_LNS_advance_line) {
            row->line += leb128(&in, true);
        } else if (opcode == DW_LNS_set_file) {
            row->file = leb128(&in, false);
        } else {
            for (uint8_t i = 0; i < table->operand_counts[opcode - 1]; i++)
                leb128(&in, false);
        }
    }
    stretch->low = machine.low;
    stretch->high = machine.high;
    return (struct line_stretch){.at = in.at, .state = machine.state};
}

void line_table_run(struct line_table *table, uint64_t bias, line_stretches *stretches) {
    const struct lookup *end = table->lookups->items + table->lookups->count;
    for (size_t i = 0; i < stretches->count; i++) {
        const struct lookup *first = lookups_from(table->lookups, stretches->items[i].low);
        if (first < end && first->address < stretches->items[i].high)
            run_stretch(table, bias, &stretches->items[i]);
    }
    if (stretches->count)
        return;
    struct line_stretch next = {.at = table->program.at, .state.row = {.file = 1, .line = 1}};
    while (next.at < table->program.end) {
        array_push(stretches, next);
        next = run_stretch(table, bias, &array_last(stretches));
    }
}
