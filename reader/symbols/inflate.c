#include "reader/symbols/inflate.h"

#include "base/array.h"

#include <gelf.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_EXPANSION = 1032 /* of deflate */, ALIGNMENT = 16 };

struct section {
    size_t index;
    Elf64_Shdr header; /* as it will be */
    const uint8_t *deflated;
    size_t deflated_size;
};

struct plan {
    const char *file;
    size_t file_size, size, headers_offset;
    ARRAY(struct section) sections;
};

static bool is_unread(const char *name) {
    return name && (g_str_has_prefix(name, ".debug_loc") || g_str_has_prefix(name, ".debug_mac"));
}

static bool plan_section(struct plan *plan, Elf_Scn *section, const char *name) {
    Elf64_Shdr header = *elf64_getshdr(section);
    const Elf64_Chdr *compression = elf64_getchdr(section);
    Elf_Data *raw = elf_rawdata(section, NULL);
    if (!compression || !raw || compression->ch_type != ELFCOMPRESS_ZLIB ||
        compression->ch_size / MOST_EXPANSION > raw->d_size)
        return false;
    header.sh_flags &= ~(Elf64_Xword)SHF_COMPRESSED;
    header.sh_type = is_unread(name) ? SHT_NOBITS : header.sh_type;
    header.sh_size = is_unread(name) ? 0 : compression->ch_size;
    header.sh_offset = (plan->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    header.sh_addralign = compression->ch_addralign;
    plan->size = header.sh_offset + header.sh_size;
    array_push(&plan->sections, (struct section){elf_ndxscn(section), header,
                                                 (const uint8_t *)raw->d_buf + sizeof *compression,
                                                 raw->d_size - sizeof *compression});
    return true;
}

static bool make_plan(struct plan *plan, Elf *elf) {
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    size_t names, count;
    plan->file = elf_rawfile(elf, &plan->file_size);
    if (!header || !plan->file || elf_getshdrstrndx(elf, &names) || elf_getshdrnum(elf, &count) ||
        header->e_ident[EI_DATA] != (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB) ||
        header->e_shoff > plan->file_size ||
        count > (plan->file_size - header->e_shoff) / sizeof(Elf64_Shdr))
        return false;
    plan->size = plan->file_size;
    plan->headers_offset = header->e_shoff;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *found = elf64_getshdr(section);
        if (!found || (found->sh_flags & SHF_COMPRESSED &&
                       !plan_section(plan, section, elf_strptr(elf, names, found->sh_name))))
            return false;
    }
    return plan->sections.count > 0;
}

static bool carry_out(const struct plan *plan, int copy) {
    char *bytes = ftruncate(copy, (off_t)plan->size) == 0 &&
                          write(copy, plan->file, plan->file_size) == (ssize_t)plan->file_size
                      ? mmap(NULL, plan->size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return false;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater;
    for (size_t i = 0; ok && i < plan->sections.count; i++) {
        const struct section *section = &plan->sections.items[i];
        const Elf64_Shdr *header = &section->header;
        memcpy(bytes + plan->headers_offset + section->index * sizeof *header, header,
               sizeof *header);
        ok = header->sh_type == SHT_NOBITS ||
             libdeflate_zlib_decompress(inflater, section->deflated, section->deflated_size,
                                        bytes + header->sh_offset, header->sh_size,
                                        NULL) == LIBDEFLATE_SUCCESS;
    }
    libdeflate_free_decompressor(inflater);
    munmap(bytes, plan->size);
    return ok;
}

int inflate_debug_file(int fd) {
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    struct plan plan = {0};
    int copy = elf && make_plan(&plan, elf) ? memfd_create("debug", MFD_CLOEXEC) : -1;
    bool ok = copy >= 0 && carry_out(&plan, copy);
    array_free(&plan.sections);
    elf_end(elf);
    if (copy >= 0)
        close(ok ? fd : copy);
    return ok ? copy : fd;
}
