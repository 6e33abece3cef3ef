#include "tracer/collector/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LIBRARY "libtracekit.so"

#ifdef __GLIBC__
#define HAS_GLIBC true
#else
#define HAS_GLIBC false
#endif

char *program_find(const char *name, struct error *err) {
    bool is_path = strchr(name, '/') != NULL;
    char *path = is_path ? g_strdup(name) : g_find_program_in_path(name);
    if (path && access(path, F_OK) == 0)
        return path;
    if (is_path)
        error_format_errno(err, name, "cannot run");
    else if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        error_format(err, "%s: no such command; for the file in this folder, say ./%s", name, name);
    else
        error_format(err, "%s: no such command", name);
    g_free(path);
    return NULL;
}

char *program_find_library(struct error *err) {
    static const char *const places[] = {LIBRARY, "../lib/tracekit/" LIBRARY};
    if (!HAS_GLIBC) {
        error_format(err, "recording is unsupported on musl, or any C library but glibc. "
                          "This tracekit still reads captures that were recorded elsewhere");
        return NULL;
    }
    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    if (!executable) {
        error_format(err, "recording needs /proc, which is not mounted");
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(executable);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    error_format(err, "%s is neither in %s nor in %s/../lib/tracekit; `make install` puts it there",
                 LIBRARY, folder, folder);
    return NULL;
}

struct binary {
    bool is_elf, has_loader, is_library, uses_musl;
    int class, machine;
};

static bool has_soname(Elf *elf, const GElf_Phdr *dynamic) {
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_SONAME)
            return true;
    return false;
}

static bool is_musl_loader(Elf *elf, const GElf_Phdr *loader) {
    Elf_Data *path =
        elf_getdata_rawchunk(elf, (int64_t)loader->p_offset, loader->p_filesz, ELF_T_BYTE);
    return path && path->d_size && g_strstr_len(path->d_buf, (gssize)path->d_size, "ld-musl-");
}

static struct binary examine(const char *path) {
    struct binary binary = {0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return binary;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (elf && gelf_getehdr(elf, &header) && header.e_phnum) {
        binary = (struct binary){true, .class = gelf_getclass(elf), .machine = header.e_machine};
        for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
            binary.has_loader |= segment.p_type == PT_INTERP;
            binary.uses_musl |= segment.p_type == PT_INTERP && is_musl_loader(elf, &segment);
            binary.is_library |= segment.p_type == PT_DYNAMIC && has_soname(elf, &segment);
        }
    }
    elf_end(elf);
    close(fd);
    return binary;
}

/* How running it would raise the caller's privileges, or NULL. */
static const char *privilege_of(const char *path) {
    struct stat status;
    struct statvfs volume;
    if (stat(path, &status) != 0 || (statvfs(path, &volume) == 0 && volume.f_flag & ST_NOSUID))
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is setuid";
    if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid())
        return "is setgid";
    return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ? "has file capabilities"
                                                                          : NULL;
}

static bool can_load(const char *path, const char *name, const char *library, struct error *err) {
    struct binary program = examine(path), ours = examine(library);
    if (!program.is_elf)
        return true;
    if (!program.has_loader && !program.is_library) /* the loader itself can be run, too */
        return error_set(err,
                         "%s: is statically linked, so the recorder cannot be loaded into it. "
                         "Link it dynamically",
                         name);
    if (ours.is_elf && (program.class != ours.class || program.machine != ours.machine))
        return error_set(err, "%s: is built for another architecture than tracekit", name);
    if (program.uses_musl)
        return error_set(err,
                         "%s: is linked with musl, on which recording is unsupported. "
                         "Build it with glibc",
                         name);
    return true;
}

bool program_accepts_running(pid_t pid, const char *library, struct error *err) {
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *name = g_strdup_printf("process %d", pid);
    return can_load(path, name, library, err);
}

bool program_accepts(const char *path, const char *library, struct error *err) {
    if (!can_load(path, path, library, err))
        return false;
    const char *privilege = examine(path).is_elf ? privilege_of(path) : NULL;
    return !privilege || error_set(err,
                                   "%s: %s, so the system will not load the recorder into it. "
                                   "Record a plain copy of it",
                                   path, privilege);
}
