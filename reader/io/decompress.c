#include "reader/io/decompress.h"

#include "base/memory.h"
#include "base/quantity.h"
#include "model/limits.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* One call of a library: the sizes go in as what there is, and come out as what was used. */
struct step {
    const uint8_t *in;
    uint8_t *out;
    size_t in_size, out_size;
    bool frame_ended;
};

struct codec {
    const char *name, *magic;
    void *(*create)(void);
    const char *(*step)(void *state, struct step *step); /* the library's complaint, or NULL */
    void (*destroy)(void *state);
};

static void *lz4_create(void) {
    LZ4F_dctx *context = NULL;
    return LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) ? NULL : context;
}

static const char *lz4_step(void *state, struct step *step) {
    size_t hint =
        LZ4F_decompress(state, step->out, &step->out_size, step->in, &step->in_size, NULL);
    step->frame_ended = hint == 0;
    return LZ4F_isError(hint) ? LZ4F_getErrorName(hint) : NULL;
}

static void lz4_destroy(void *state) {
    LZ4F_freeDecompressionContext(state);
}

static void *gzip_create(void) {
    z_stream *inflater = memory_new(z_stream, 1);
    if (inflateInit2(inflater, MAX_WBITS + 16) != Z_OK)
        memory_exhausted();
    return inflater;
}

static const char *gzip_step(void *state, struct step *step) {
    z_stream *inflater = state;
    inflater->next_in = step->in;
    inflater->avail_in = (uInt)step->in_size;
    inflater->next_out = step->out;
    inflater->avail_out = (uInt)step->out_size;
    int status = inflate(inflater, Z_NO_FLUSH);
    step->in_size -= inflater->avail_in;
    step->out_size -= inflater->avail_out;
    step->frame_ended = status == Z_STREAM_END;
    if (step->frame_ended)
        inflateReset(inflater);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        return inflater->msg ? inflater->msg : zError(status);
    return NULL;
}

static void gzip_destroy(void *state) {
    inflateEnd(state);
    g_free(state);
}

/* Allows the windows of up to 2 GiB that `zstd --long` asks for; the library's default is 128 MiB.
 * Only as much of a window is touched as there is data. */
static void *zstd_create(void) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return context;
}

static const char *zstd_step(void *state, struct step *step) {
    ZSTD_inBuffer in = {.src = step->in, .size = step->in_size};
    ZSTD_outBuffer out = {.dst = step->out, .size = step->out_size};
    size_t hint = ZSTD_decompressStream(state, &out, &in);
    if (ZSTD_getErrorCode(hint) == ZSTD_error_memory_allocation)
        memory_exhausted();
    step->in_size = in.pos;
    step->out_size = out.pos;
    step->frame_ended = hint == 0;
    return ZSTD_isError(hint) ? ZSTD_getErrorName(hint) : NULL;
}

static void zstd_destroy(void *state) {
    ZSTD_freeDCtx(state);
}

static const struct codec codecs[] = {
    {"LZ4", "\x04\x22\x4d\x18", lz4_create, lz4_step, lz4_destroy},
    {"gzip", "\x1f\x8b\x08", gzip_create, gzip_step, gzip_destroy},
    {"zstd", "\x28\xb5\x2f\xfd", zstd_create, zstd_step, zstd_destroy},
};

struct decompressor {
    struct source source;
    const struct codec *codec;
    void *state;
    bool between_frames;
    size_t at, end;
    uint8_t input[1 << 17];
};

static bool has_expanded_too_far(struct source *source) {
    const struct source *file = source;
    while (file->below)
        file = file->below;
    source->failed = source->delivered_bytes / LIMIT_EXPANSION > file->delivered_bytes;
    if (source->failed)
        error_format(&source->failure,
                     "the data expands past the limit of %s times the file's size",
                     quantity_count(LIMIT_EXPANSION).text);
    return source->failed;
}

static size_t decompressor_read(struct source *source, uint8_t *buffer, size_t size) {
    struct decompressor *self = (struct decompressor *)source;
    if (has_expanded_too_far(source))
        return 0;
    size_t filled = 0;
    while (filled < size) {
        if (self->at == self->end) {
            self->at = 0;
            self->end = source_read(source->below, self->input, sizeof self->input);
        }
        bool starved = self->end == 0;
        if (starved && self->between_frames)
            break;
        /* Skips the zeros that tapes and disks pad a file with. No frame begins with one. */
        while (self->between_frames && self->at < self->end && self->input[self->at] == 0)
            self->at++;
        if (!starved && self->at == self->end)
            continue;
        struct step step = {.in = self->input + self->at, .in_size = self->end - self->at};
        step.out = buffer + filled;
        step.out_size = size - filled;
        const char *complaint = self->codec->step(self->state, &step);
        self->at += step.in_size;
        filled += step.out_size;
        self->between_frames = step.frame_ended;
        source->cut_short = !complaint && starved && !step.frame_ended && step.out_size == 0;
        source->failed = complaint || source->cut_short;
        if (complaint)
            error_format(&source->failure, "the %s data is corrupt (%s)", source->name, complaint);
        else if (source->cut_short)
            error_format(&source->failure, "the %s data is cut short", source->name);
        if (source->failed)
            break;
    }
    return filled;
}

static void decompressor_close(struct source *source) {
    struct decompressor *self = (struct decompressor *)source;
    self->codec->destroy(self->state);
}

/* Makes a source that has delivered nothing yet fail, unless it already has. */
static void refuse(struct source *source, const char *cause) {
    if (!source->failed)
        error_format(&source->failure, "%s", cause);
    source->failed = true;
    source->peeked_count = 0;
}

static bool at_skippable_frame(const struct source *source) {
    uint32_t magic;
    memcpy(&magic, source->peeked, sizeof magic);
    return source->peeked_count >= sizeof magic &&
           (GUINT32_FROM_LE(magic) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* False if the data ends inside the frame. */
static bool skip_frame(struct source *source) {
    uint32_t header[2]; /* the magic, and the size of the rest */
    if (source_read(source, (uint8_t *)header, sizeof header) < sizeof header)
        return false;
    uint8_t ignored[1 << 14];
    for (size_t left = GUINT32_FROM_LE(header[1]), count; left > 0; left -= count) {
        count = MIN(left, sizeof ignored);
        if (source_read(source, ignored, count) < count)
            return false;
    }
    return !source->failed;
}

/* LZ4 and zstd have the same skippable frames, so the first frame of another kind decides. */
static const struct codec *detect_codec(struct source *source) {
    bool skipped = false;
    for (source_peek(source); at_skippable_frame(source); source_peek(source)) {
        skipped = true;
        if (!skip_frame(source)) {
            refuse(source, "the LZ4 or zstd data is cut short, in a skippable frame");
            return NULL;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
        size_t length = strlen(codecs[i].magic);
        if (source->peeked_count >= length && !memcmp(source->peeked, codecs[i].magic, length))
            return &codecs[i];
    }
    if (skipped && source->peeked_count > 0)
        refuse(source, "the data is corrupt: no LZ4 or zstd frame follows a skippable frame");
    return NULL;
}

struct source *decompress_wrap(struct source *source) {
    const struct codec *codec;
    for (int layers = 0; (codec = detect_codec(source)); layers++) {
        if (layers == LIMIT_WRAPPERS) {
            refuse(source, "more than the limit of " G_STRINGIFY(
                               LIMIT_WRAPPERS) " layers of compression, one inside another; "
                                               "decompress it first");
            break;
        }
        struct decompressor *self = memory_new(struct decompressor, 1);
        self->source = (struct source){.read = decompressor_read,
                                       .close = decompressor_close,
                                       .below = source,
                                       .name = codec->name};
        self->codec = codec;
        self->state = codec->create();
        if (!self->state)
            memory_exhausted();
        source = &self->source;
    }
    return source;
}
