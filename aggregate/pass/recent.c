#include "aggregate/pass/recent.h"

static void enter(struct recent *recent, uint32_t index) {
    if (index >= recent->threads.count)
        array_resize(&recent->threads, (size_t)index + 1);
    struct recent_thread *thread = recent->thread = &recent->threads.items[index];
    if (recent->threshold > 1 && !thread->earlier)
        thread->earlier = memory_new(struct event, recent->mask + 1);
    recent->newer = &thread->newer;
    recent->older = &thread->older;
}

void recent_init(struct recent *recent, size_t threshold) {
    *recent = (struct recent){.threshold = threshold,
                              .mask = ((size_t)1 << g_bit_storage(threshold)) - 1};
    enter(recent, 0);
}

void recent_free(struct recent *recent) {
    for (size_t i = 0; i < recent->threads.count; i++)
        g_free(recent->threads.items[i].earlier);
    array_free(&recent->threads);
}

void recent_keep(struct recent *recent) {
    struct recent_thread *thread = recent->thread;
    thread->older = *recent->older; /* first: it may be what `newer` holds */
    thread->newer = *recent->newer;
    recent->older = &thread->older;
    recent->newer = &thread->newer;
}

void recent_switch(struct recent *recent, uint32_t thread) {
    recent_keep(recent);
    enter(recent, thread);
}
