#include "tracer/hooks/libraries.h"

#include "tracer/process.h"
#include "tracer/sampler/wall.h"
#include "tracer/self.h"
#include "tracer/stacks/images.h"
#include "tracer/transport/ring.h"

#include <limits.h>

/* From glibc 2.35 on, the debugger's interface has version 2 once there is a second namespace. An
 * auditing library has one too, whose heap is not the program's. */
static bool has_other_namespace(void) {
    return _r_debug.r_version >= 2 && !getenv("LD_AUDIT");
}

void libraries_note_loader_free(const void *block) {
    static bool has_told;
    ring_with_lock(images_forget_unloaded, block);
    if (!has_told && !process.period_ns && has_other_namespace()) {
        has_told = true;
        ring_count_gap(TRACE_GAP_NAMESPACE, 1);
    }
}

/* Forgetting here matters only where the program has a free() of its own, which the loader then
 * calls. */
EXPORT int dlclose(void *handle) {
    wall_hold();
    int result = NEXT(dlclose)(handle);
    wall_release();
    ring_with_lock(images_forget_unloaded, NULL);
    return result;
}

static int remember_each(struct dl_phdr_info *loaded, size_t size, void *unused) {
    (void)size, (void)unused;
    ring_with_lock(images_remember, loaded);
    return 0;
}

/* What is loaded keeps the path that it has, and what is loaded later is inside the new root. */
EXPORT int chroot(const char *path) {
    if (self.busy || !ring_get())
        return NEXT(chroot)(path);
    int saved = errno;
    char folder[PATH_MAX];
    dl_iterate_phdr(remember_each, NULL);
    bool is_found = realpath(path, folder);
    errno = saved;
    int result = next.chroot(path);
    if (result == 0 && is_found)
        ring_with_lock(images_extend_root, folder);
    return result;
}
