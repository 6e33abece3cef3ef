#include "reader/native.h"

void native_init(struct native *native) {
    *native = (struct native){0};
    array_resize(&native->nodes, 1);
    array_resize(&native->stacks, 1);
    native_begin_generation(native);
}

void native_free(struct native *native) {
    for (size_t i = 0; i < native->images.count; i++) {
        g_free(native->images.items[i].path);
        g_clear_pointer(&native->images.items[i].build_id, g_bytes_unref);
    }
    array_free(&native->nodes);
    table_free(&native->stacks);
    array_free(&native->images);
    array_free(&native->segments);
    array_free(&native->generations);
}

void native_begin_generation(struct native *native) {
    array_push(&native->generations, native->images.count);
}

void native_add_image(struct native *native, const char *path, uint64_t bias) {
    struct native_image image = {
        .path = g_strdup(path), .bias = bias, .first_segment = native->segments.count};
    array_push(&native->images, image);
}

void native_add_segment(struct native *native, uint64_t address, uint64_t size) {
    array_push(&native->segments, (struct native_segment){address, size});
    array_last(&native->images).segment_count++;
}
