#include "store/vfs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define VFS_NAME "tracekit"

enum { SECTOR_BYTES = 4096, FAULT_AROUND_BYTES = 64 << 10 /* what Linux maps at one fault */ };

struct file {
    sqlite3_file base;
    int fd;           /* -1 once it is mapped */
    uint8_t *mapping; /* of the whole file */
    size_t mapped_bytes;
};

static int file_close(sqlite3_file *base) {
    struct file *file = (struct file *)base;
    if (file->mapping)
        munmap(file->mapping, file->mapped_bytes);
    else
        close(file->fd);
    return SQLITE_OK;
}

/* The pages are unmapped again, or every store that was ever read would count as resident. */
static ssize_t read_mapped(const struct file *file, void *bytes, size_t size, size_t offset) {
    if (offset >= file->mapped_bytes)
        return 0;
    size = MIN(size, file->mapped_bytes - offset);
    memcpy(bytes, file->mapping + offset, size);
    size_t first = offset / FAULT_AROUND_BYTES * FAULT_AROUND_BYTES;
    first -= MIN(first, FAULT_AROUND_BYTES);
    size_t end = MIN(offset + size + FAULT_AROUND_BYTES, file->mapped_bytes);
    madvise(file->mapping + first, end - first, MADV_DONTNEED);
    return (ssize_t)size;
}

static int file_read(sqlite3_file *base, void *bytes, int size, sqlite3_int64 offset) {
    const struct file *file = (struct file *)base;
    ssize_t got = file->mapping ? read_mapped(file, bytes, (size_t)size, (size_t)offset)
                                : TEMP_FAILURE_RETRY(pread(file->fd, bytes, (size_t)size, offset));
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset((char *)bytes + got, 0, (size_t)(size - got));
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int file_write(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset) {
    const struct file *file = (struct file *)base;
    for (ssize_t done = 0, put; done < size; done += put) {
        put = TEMP_FAILURE_RETRY(
            pwrite(file->fd, (const char *)bytes + done, (size_t)(size - done), offset + done));
        if (put <= 0)
            return put == 0 || errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    }
    return SQLITE_OK;
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 size) {
    return ftruncate(((struct file *)base)->fd, size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size) {
    const struct file *file = (struct file *)base;
    struct stat status = {.st_size = (off_t)file->mapped_bytes};
    if (!file->mapping && fstat(file->fd, &status) != 0)
        return SQLITE_IOERR_FSTAT;
    *size = status.st_size;
    return SQLITE_OK;
}

/* For locking, unlocking and syncing. */
static int file_ignore(sqlite3_file *base G_GNUC_UNUSED, int how G_GNUC_UNUSED) {
    return SQLITE_OK;
}

static int file_is_locked(sqlite3_file *base G_GNUC_UNUSED, int *is_locked) {
    *is_locked = false;
    return SQLITE_OK;
}

static int file_control(sqlite3_file *base G_GNUC_UNUSED, int operation G_GNUC_UNUSED,
                        void *argument G_GNUC_UNUSED) {
    return SQLITE_NOTFOUND;
}

static int file_sector_size(sqlite3_file *base G_GNUC_UNUSED) {
    return SECTOR_BYTES;
}

static int file_characteristics(sqlite3_file *base G_GNUC_UNUSED) {
    return 0;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = file_close,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_ignore,
    .xFileSize = file_size,
    .xLock = file_ignore,
    .xUnlock = file_ignore,
    .xCheckReservedLock = file_is_locked,
    .xFileControl = file_control,
    .xSectorSize = file_sector_size,
    .xDeviceCharacteristics = file_characteristics,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags,
                     int *granted) {
    sqlite3_vfs *usual = vfs->pAppData;
    if (!name) /* a temporary file, as for sorting */
        return usual->xOpen(usual, name, base, flags, granted);
    int given = flags & SQLITE_OPEN_MAIN_DB ? (int)sqlite3_uri_int64(name, "fd", -1) : -1;
    int fd = fcntl(given, F_DUPFD_CLOEXEC, 0);
    *(struct file *)base = (struct file){.base.pMethods = fd < 0 ? NULL : &methods, .fd = fd};
    if (granted)
        *granted = flags;
    return fd < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

/* A database's name means nothing, so no file that is named after it is looked for or deleted. */
static int find_nothing(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                        int flags G_GNUC_UNUSED, int *exists) {
    *exists = false;
    return SQLITE_OK;
}

static int delete_nothing(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                          int sync G_GNUC_UNUSED) {
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, int size, char *full) {
    g_strlcpy(full, name, (size_t)size);
    return SQLITE_OK;
}

static void register_vfs(void) {
    static sqlite3_vfs vfs;
    sql_initialize();
    sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    vfs = *usual;
    vfs.zName = VFS_NAME;
    vfs.pAppData = usual;
    vfs.szOsFile = MAX(usual->szOsFile, (int)sizeof(struct file));
    vfs.xOpen = open_file;
    vfs.xAccess = find_nothing;
    vfs.xDelete = delete_nothing;
    vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&vfs, false);
}

void vfs_open(struct sql *sql, int fd, bool writable, const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    g_autofree char *uri =
        g_strdup_printf("file:store?vfs=" VFS_NAME "&fd=%d&immutable=%d", fd, !writable);
    sql_open(sql, uri, writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, name);
}

bool vfs_release_descriptor(struct sql *sql) {
    struct file *file = NULL;
    sqlite3_file_control(sql->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (!file || file->base.pMethods != &methods)
        return false;
    struct stat status;
    void *mapping = fstat(file->fd, &status) == 0
                        ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file->fd, 0)
                        : MAP_FAILED;
    if (mapping != MAP_FAILED) {
        close(file->fd);
        *file = (struct file){file->base, -1, mapping, (size_t)status.st_size};
    }
    return true;
}
