#include "reader/symbols/naming.h"

#include "base/parallel.h"
#include "base/quantity.h"
#include "base/setting.h"
#include "base/text.h"
#include "reader/symbols/binaries.h"
#include "reader/symbols/locate.h"

#include <inttypes.h>

struct binary {
    const struct native_image *image; /* NULL for the places that are in none */
    char *path;
    enum image_state state;
    struct lookups lookups;
    bool has_names;
};

struct namer {
    struct naming *naming;
    struct capture *capture;
    const struct naming_context *context;
    struct binaries *known;
    id_array order;       /* of the places, by binary and offset */
    struct lookup *items; /* in that order */
    ARRAY(struct binary) binaries;
};

static int compare_places(const void *left, const void *right, void *places) {
    const struct place *a = (struct place *)places + *(const uint32_t *)left;
    const struct place *b = (struct place *)places + *(const uint32_t *)right;
    return a->binary != b->binary ? ORDER(a->binary, b->binary) : ORDER(a->offset, b->offset);
}

static void name_binary(void *context, size_t index) {
    struct namer *namer = context;
    struct binary *binary = &namer->binaries.items[index];
    const struct naming_context *where = namer->context;
    if (!binary->image)
        return;
    binary->path = locate_image(where->options, where->capture_folder, binary->image->path);
    binary->state =
        locate_judge(binary->path, &namer->capture->native, binary->image, where->ended_ns);
    if (binary->state > IMAGE_NEWER)
        return;
    const struct native *native = &namer->capture->native;
    uint64_t shift =
        native->by_file_offset
            ? locate_code_shift(binary->path, native->segments.items[binary->image->first_segment])
            : 0;
    for (size_t i = 0; i < binary->lookups.count; i++)
        binary->lookups.items[i].address += shift;
    binaries_look_up(namer->known, binary->path, where->options, &binary->lookups);
}

static void add_frames(struct namer *namer, struct binary *binary, const struct lookup *lookup) {
    struct catalog *catalog = &namer->capture->catalog;
    id_array *frames = &namer->naming->frames;
    const char *module = binary->image ? binary->image->path : "";
    struct frame frame = {.module = names_intern(&catalog->names, module),
                          .file = names_intern(&catalog->names, lookup->file ? lookup->file : ""),
                          .line = lookup->line,
                          .kind = FRAME_NATIVE};
    const struct scope *scopes = binary->lookups.scopes.items;
    struct frame_run run = {(uint32_t)frames->count, lookup->scope == 0};
    for (uint32_t at = lookup->scope; at; at = scopes[at].outer)
        run.count++;
    array_resize(frames, frames->count + run.count);
    namer->naming->runs[namer->order.items[lookup - namer->items]] = run;
    if (!lookup->scope) {
        uint64_t offset = lookup->function_start ? lookup->function_start : lookup->address;
        frame.function = names_printf(&catalog->names, "%s%s0x%" PRIx64, text_basename(module),
                                      *module ? "+" : "", offset);
        frames->items[run.first] = catalog_frame(catalog, frame);
    }
    for (uint32_t at = lookup->scope; at; at = scopes[at].outer) {
        frame.function = names_intern(&catalog->names, scopes[at].function);
        frame.flags = scopes[at].outer ? FRAME_INLINED : 0;
        frames->items[run.first + --run.count] = catalog_frame(catalog, frame);
        frame.file =
            names_intern(&catalog->names, scopes[at].call_file ? scopes[at].call_file : "");
        frame.line = scopes[at].call_line;
        binary->has_names = true;
    }
}

static void report_state(struct namer *namer, enum image_state state, const char *fact,
                         const char *trouble) {
    enum { MOST_LISTED = 3 };
    fact_list *facts = &namer->capture->facts;
    g_autoptr(GString) list = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < namer->binaries.count; i++) {
        const struct binary *binary = &namer->binaries.items[i];
        if (!binary->image || binary->state != state || (state == IMAGE_GOOD && binary->has_names))
            continue;
        facts_add(facts, fact, "%s", binary->image->path);
        if (!binary->has_names)
            facts_add(facts, FACT_AWAITED_IMAGE, "%" PRId64 " %s", locate_modified_ns(binary->path),
                      binary->image->path);
        if (count++ < MOST_LISTED)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                                   text_basename(binary->image->path));
    }
    if (count > MOST_LISTED)
        g_string_append_printf(list, " and %zu more (see `tracekit info`)", count - MOST_LISTED);
    if (count && trouble)
        facts_add(facts, FACT_WARNING, "%s: %s", list->str, trouble);
}

static void report_faults(struct namer *namer) {
    g_autoptr(GPtrArray) faults = g_ptr_array_new();
    const struct debug_fault *last = NULL;
    for (size_t i = 0; i < namer->order.count; i++) {
        const struct debug_fault *fault = namer->items[i].fault;
        if (fault && fault != last)
            g_ptr_array_add(faults, (void *)fault);
        last = fault;
    }
    debug_faults_report(faults, &namer->capture->facts);
}

static void report(struct namer *namer) {
    g_autofree char *missing =
        g_strdup_printf("not found, so frames there show as offsets. Give %s DIR, or run "
                        "`tracekit ingest` where the program ran and copy the store",
                        setting_name(SETTING_SYSROOT));
    report_state(namer, IMAGE_MISSING, FACT_MISSING_IMAGE, missing);
    report_state(namer, IMAGE_CHANGED, FACT_CHANGED_IMAGE,
                 "not the build that was recorded, so frames there show as offsets");
    report_state(namer, IMAGE_NEWER, FACT_NEWER_IMAGE,
                 "modified after the capture, so names and lines there may be wrong");
    report_state(namer, IMAGE_GOOD, FACT_STRIPPED_IMAGE, NULL);
    report_faults(namer);
}

void naming_run(struct naming *naming, struct capture *capture, const struct spaces *spaces,
                const struct place *places, size_t count, const struct naming_context *context) {
    *naming = (struct naming){.runs = memory_new(struct frame_run, count)};
    struct binaries *own = context->options->shared ? NULL : binaries_new(0);
    struct namer namer = {.naming = naming,
                          .known = own ? own : context->options->shared,
                          .capture = capture,
                          .context = context,
                          .items = memory_new(struct lookup, count)};
    for (uint32_t i = 0; i < count; i++)
        array_push(&namer.order, i);
    array_sort(&namer.order, compare_places, (void *)places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t binary = places[namer.order.items[first]].binary;
        for (; end < count && places[namer.order.items[end]].binary == binary; end++)
            namer.items[end].address = places[namer.order.items[end]].offset;
        struct binary found = {.state = IMAGE_MISSING,
                               .lookups = {.items = namer.items + first, .count = end - first}};
        if (binary != NO_BINARY)
            found.image = &capture->native.images.items[spaces->binaries.items[binary]];
        array_push(&namer.binaries, found);
    }
    parallel_for(namer.binaries.count, name_binary, &namer);
    for (size_t i = 0; i < namer.binaries.count; i++) {
        struct binary *binary = &namer.binaries.items[i];
        for (size_t j = 0; j < binary->lookups.count; j++)
            add_frames(&namer, binary, &binary->lookups.items[j]);
        array_free(&binary->lookups.scopes);
    }
    report(&namer);
    for (size_t i = 0; i < namer.binaries.count; i++)
        g_free(namer.binaries.items[i].path);
    array_free(&namer.binaries);
    array_free(&namer.order);
    g_free(namer.items);
    binaries_free(own);
}

void naming_free(struct naming *naming) {
    g_free(naming->runs);
    array_free(&naming->frames);
}

bool naming_could_improve(const fact_list *facts, const struct symbol_options *options,
                          const char *capture_folder) {
    const char *awaited;
    for (size_t next = 0; (awaited = facts_next(facts, FACT_AWAITED_IMAGE, &next));) {
        char *recorded;
        int64_t modified_ns = g_ascii_strtoll(awaited, &recorded, 10);
        g_autofree char *path = locate_image(options, capture_folder, recorded + (*recorded != 0));
        if (path && locate_modified_ns(path) != modified_ns)
            return true;
    }
    return debug_faults_may_be_mended(facts);
}
