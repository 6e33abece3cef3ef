#include "reader/decompress.h"

#include "base/memory.h"
#include "base/quantity.h"
#include "reader/limits.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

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

static void *zstd_create(void) {
    return ZSTD_createDCtx();
}

static const char *zstd_step(void *state, struct step *step) {
    ZSTD_inBuffer in = {.src = step->in, .size = step->in_size};
    ZSTD_outBuffer out = {.dst = step->out, .size = step->out_size};
    size_t hint = ZSTD_decompressStream(state, &out, &in);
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
    {"zstd", "\x50\x2a\x4d\x18", zstd_create, zstd_step, zstd_destroy}, /* as pzstd begins */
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

static const struct codec *detect_codec(struct source *source) {
    source_peek(source);
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
        size_t length = strlen(codecs[i].magic);
        if (source->peeked_count >= length && !memcmp(source->peeked, codecs[i].magic, length))
            return &codecs[i];
    }
    return NULL;
}

struct source *decompress_wrap(struct source *source) {
    const struct codec *codec;
    for (int layer = 0; layer < LIMIT_WRAPPERS && (codec = detect_codec(source)); layer++) {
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
