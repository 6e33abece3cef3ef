#include "reader/io/source.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct file_source {
    struct source source;
    int fd;
    XXH3_state_t *hash;
    struct source_progress *progress;
};

static size_t file_read(struct source *source, uint8_t *buffer, size_t size) {
    struct file_source *file = (struct file_source *)source;
    size_t filled = 0;
    while (filled < size && !file->progress->cancelled && !source->failed) {
        ssize_t count = read(file->fd, buffer + filled, size - filled);
        if (count == 0)
            break;
        if (count > 0) {
            filled += (size_t)count;
        } else if (errno != EINTR) {
            source->failed = true;
            error_format(&source->failure, "cannot read: %s", g_strerror(errno));
        }
    }
    XXH3_64bits_update(file->hash, buffer, filled);
    file->progress->read_bytes += (int64_t)filled;
    return filled;
}

static void file_close(struct source *source) {
    struct file_source *file = (struct file_source *)source;
    XXH3_freeState(file->hash);
    close(file->fd);
}

struct source *source_open_file(const char *path, struct source_progress *progress,
                                struct error *err) {
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_format_errno(err, path, "cannot open");
        return NULL;
    }
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        progress->total_bytes = status.st_size;
    struct file_source *file = memory_new(struct file_source, 1);
    *file = (struct file_source){
        .source = {.read = file_read, .close = file_close},
        .fd = fd,
        .hash = XXH3_createState(),
        .progress = progress,
    };
    if (XXH3_64bits_reset(file->hash) != XXH_OK)
        memory_exhausted();
    return &file->source;
}

uint64_t source_file_hash(const struct source *source) {
    while (source->below)
        source = source->below;
    return XXH3_64bits_digest(((const struct file_source *)source)->hash);
}

size_t source_read(struct source *source, uint8_t *buffer, size_t size) {
    size_t early = MIN(size, source->peeked_count);
    memcpy(buffer, source->peeked, early);
    source->peeked_count -= early;
    memmove(source->peeked, source->peeked + early, source->peeked_count);
    if (early == size || source->failed)
        return early;
    size_t delivered = early + source->read(source, buffer + early, size - early);
    source->delivered_bytes += delivered;
    return delivered;
}

void source_peek(struct source *source) {
    source->peeked_count = source->read(source, source->peeked, SOURCE_PEEK_BYTES);
}

const struct source *source_failure(const struct source *source) {
    const struct source *lowest = NULL;
    for (; source; source = source->below)
        if (source->failed)
            lowest = source;
    return lowest;
}

void source_close(struct source *source) {
    while (source) {
        struct source *below = source->below;
        source->close(source);
        g_free(source);
        source = below;
    }
}
