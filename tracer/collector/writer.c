#include "tracer/collector/writer.h"

#include "base/setting.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Above the standard three, which may be closed, and which the recorder goes on to replace. */
static int open_high(const char *path, int flags) {
    int fd = open(path, flags | O_WRONLY | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

bool writer_open(struct writer *writer, const char *path, bool replace, struct error *err) {
    *writer = (struct writer){0};
    struct stat status;
    bool is_file = stat(path, &status) != 0 || S_ISREG(status.st_mode);
    int fd = open_high(path, O_CREAT | O_EXCL);
    bool created = fd >= 0;
    if (!created && errno == EEXIST) {
        if (is_file && !replace)
            return error_set(err, "%s: already exists; %s replaces it", path,
                             setting_name(SETTING_FORCE));
        fd = open_high(path, O_CREAT);
    }
    if (fd < 0)
        return error_errno(err, path, "cannot write");
    if (is_file && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(fd);
        return error_set(err, "%s: another recording is being written to it", path);
    }
    *writer = (struct writer){.path = g_strdup(path), .fd = fd, .created = created};
    return true;
}

void writer_close(struct writer *writer) {
    if (!writer->path)
        return;
    if (writer->created && !writer->size_bytes)
        unlink(writer->path);
    if (close(writer->fd) != 0 && !writer_has_failed(writer))
        error_format_errno(&writer->failure, writer->path, "cannot write");
    g_clear_pointer(&writer->path, g_free);
    array_free(&writer->pending);
}

void writer_add_bytes(struct writer *writer, const void *bytes, size_t size) {
    array_reserve(&writer->pending, writer->pending.count + size);
    memcpy(writer->pending.items + writer->pending.count, bytes, size);
    writer->pending.count += size;
}

void writer_add_record(struct writer *writer, const struct trace_record *record) {
    size_t room = TRACE_RECORD_BYTES + record->texts[0].size + record->texts[1].size;
    array_reserve(&writer->pending, writer->pending.count + room);
    uint8_t *end = trace_put_record(writer->pending.items + writer->pending.count, record);
    writer->pending.count = (size_t)(end - writer->pending.items);
}

bool writer_send(int fd, const uint8_t *bytes, size_t size) {
    while (size) {
        ssize_t count = write(fd, bytes, size);
        if (count < 0 && errno != EINTR)
            return false;
        bytes += MAX(count, 0);
        size -= (size_t)MAX(count, 0);
    }
    return true;
}

/* Drops an old capture, or half a frame. A pipe or a device has neither, and refuses. */
static bool cut_to_size(const struct writer *writer) {
    return ftruncate(writer->fd, writer->size_bytes) == 0 || errno == EINVAL;
}

/* One serves all the captures, since each frame stands alone. */
static ZSTD_CCtx *compressor(void) {
    static ZSTD_CCtx *context;
    if (!context && !(context = ZSTD_createCCtx()))
        memory_exhausted();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 3);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    return context;
}

void writer_flush(struct writer *writer) {
    size_t count = writer->pending.count;
    writer->pending.count = 0;
    if (!count || writer_has_failed(writer))
        return;
    size_t room = ZSTD_compressBound(count);
    g_autofree uint8_t *frame = g_malloc(room);
    size_t size = ZSTD_compress2(compressor(), frame, room, writer->pending.items, count);
    if (ZSTD_isError(size)) {
        error_format(&writer->failure, "%s: %s", writer->path, ZSTD_getErrorName(size));
    } else if ((writer->begun || cut_to_size(writer)) && writer_send(writer->fd, frame, size)) {
        writer->size_bytes += (int64_t)size;
    } else {
        error_format_errno(&writer->failure, writer->path, "cannot write");
        cut_to_size(writer);
    }
    writer->begun = true;
}
