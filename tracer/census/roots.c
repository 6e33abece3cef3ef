#include "tracer/census/roots.h"

#include "tracer/allocators/libraries.h"
#include "tracer/census/guard.h"
#include "tracer/census/scan.h"
#include "tracer/stacks/images.h"
#include "tracer/thread.h"
#include "tracer/unwind/bounds.h"
#include "tracer/unwind/machine.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>

/* A thread's descriptor is smaller than this, and begins on such a boundary. */
enum { MOST_DESCRIPTOR_BYTES = 4096, DESCRIPTOR_ALIGNMENT = 64 };

#define UNRECORDED_ROOT "(blocks that were not recorded)"

struct stack_search {
    uintptr_t end, descriptor;
};

static struct census_path named(const char *name) {
    return (struct census_path){.text = graph_text(name)};
}

/* Leaves out the live blocks, which are not roots, and the recorder's own memory. */
static void scan_between_blocks(uintptr_t start, uintptr_t end, struct census_path root) {
    for (size_t i = graph_first_after(start); start < end; i++) {
        uintptr_t stop =
            i < graph.count && graph.blocks[i].address < end ? graph.blocks[i].address : end;
        for (const struct thread *own; start < stop && (own = threads_first_in(start, stop));
             start = (uintptr_t)(own + 1))
            if (start < (uintptr_t)own)
                scan_roots(start, (uintptr_t)own, root);
        if (start + sizeof(uintptr_t) <= stop)
            scan_roots(start, stop, root);
        start = stop < end ? stop + census_size(&graph.blocks[i]) : end;
    }
}

static void scan_variables(const struct mappings *all, bool of_program) {
    struct address_range program = loader_range_at(getauxval(AT_ENTRY));
    struct address_range c_library = loader_range_at((uintptr_t)gnu_get_libc_version);
    for (const struct mapping *at = all->items; at < all->items + all->count; at++) {
        if (at->kind != MAPPING_BINARY || range_has(program, at->start) != of_program ||
            range_has(images_own_code, at->start) || allocators_have(at->start))
            continue;
        struct census_path root = {
            .text = graph_text(at->path), .offset = at->start - at->bias, .place = CENSUS_VARIABLE};
        (range_has(c_library, at->start) ? scan_allocator_roots : scan_roots)(at->start, at->end,
                                                                              root);
    }
}

/* The C library puts a thread's descriptor at the top of its stack. On x86-64 it begins with its
 * own address; elsewhere it is not found, and the stacks of ended threads count as roots. */
static void find_descriptor(void *argument) {
    struct stack_search *search = argument;
    for (uintptr_t at = search->end - DESCRIPTOR_ALIGNMENT;
         search->end - at <= 2 * (uintptr_t)MOST_DESCRIPTOR_BYTES; at -= DESCRIPTOR_ALIGNMENT)
        if (((const uintptr_t *)at)[0] == at && ((const uintptr_t *)at)[2] == at)
            search->descriptor = at;
}

/* The kernel clears a thread's id in its descriptor when it ends. */
static bool is_running(uintptr_t descriptor, pid_t own_id) {
    const pid_t *own = (const pid_t *)pthread_self();
    for (size_t i = 0; i < MOST_DESCRIPTOR_BYTES / 4 / sizeof *own; i++)
        if (own[i] == own_id)
            return ((const pid_t *)descriptor)[i] > 0;
    return true;
}

/* On x86-64 the program's own thread-local variables end where the descriptor begins. */
static void scan_thread_locals(const struct mappings *all, uintptr_t descriptor) {
#ifdef __x86_64__
    struct dl_phdr_info program;
    const ElfW(Phdr) *segment =
        loader_find(getauxval(AT_ENTRY), &program) ? loader_segment(&program, PT_TLS, 0) : NULL;
    for (size_t i = 0; descriptor && segment && segment->p_align && i < all->count; i++) {
        if (all->items[i].kind == MAPPING_BINARY &&
            range_has(loader_range(&program), all->items[i].start)) {
            uintptr_t start =
                descriptor - ((segment->p_memsz + segment->p_align - 1) & -segment->p_align);
            scan_roots(start, start + segment->p_memsz,
                       (struct census_path){.text = graph_text(all->items[i].path),
                                            .place = CENSUS_THREAD_LOCAL});
            return;
        }
    }
#else
    (void)all, (void)descriptor;
#endif
}

/* Gives the part of a mapping that is in use, if it is a stack. Where other threads stand is not
 * known, so all of theirs counts. An ended thread keeps only what its descriptor points to. */
static struct mapping used_part(struct mapping stack, uintptr_t stack_pointer,
                                uintptr_t *descriptor) {
    struct stack_search search = {.end = stack.end};
    if (stack.kind == MAPPING_GUARDED)
        guard_run(find_descriptor, &search);
    *descriptor =
        search.descriptor && is_running(search.descriptor, self_id()) ? search.descriptor : 0;
    if (search.descriptor && !*descriptor)
        stack.start = search.descriptor;
    else if ((*descriptor || stack.kind == MAPPING_MAIN_STACK) && stack_pointer >= stack.start &&
             stack_pointer < stack.end)
        stack.start = stack_pointer;
    return stack;
}

static void scan_threads(const struct root_context *context, bool only_locals) {
    const struct mappings *all = &context->mappings;
    uintptr_t registers[MACHINE_REGISTERS], descriptor;
    machine_read(context->registers, registers);
    if (only_locals)
        scan_thread_locals(all, (uintptr_t)bounds_main_thread);
    else
        scan_roots((uintptr_t)registers, (uintptr_t)(registers + MACHINE_REGISTERS),
                   named("(stack)"));
    for (const struct mapping *at = all->items; at < all->items + all->count; at++) {
        if (at->kind != MAPPING_GUARDED && at->kind != MAPPING_MAIN_STACK)
            continue;
        struct mapping used = used_part(*at, registers[MACHINE_STACK_POINTER], &descriptor);
        if (context->has_other_allocator && at->kind == MAPPING_GUARDED && !descriptor)
            continue;
        if (only_locals && descriptor)
            scan_thread_locals(all, descriptor);
        else if (!only_locals)
            scan_between_blocks(used.start, used.end, named("(stack)"));
    }
}

/* Gives false if one had to be left out. */
static bool scan_mappings(const struct mappings *all, enum mapping_kind kind, const char *name) {
    bool is_whole = true;
    for (const struct mapping *at = all->items; at < all->items + all->count; at++) {
        if (at->kind == kind && mapping_is_reservation(at))
            is_whole = false;
        else if (at->kind == kind)
            scan_between_blocks(at->start, at->end, named(name));
    }
    scan_drain();
    return is_whole;
}

/* Where blocks are missing, or their bounds are guessed, any of these may be reachable. */
static void hold_unrecorded(void) {
    uint32_t path = graph_step(0, UNRECORDED_ROOT);
    for (struct census_block *block = graph.blocks; block < graph.blocks + graph.count; block++)
        if (!block->path && block->node == UNRECORDED_NODE)
            scan_hold(block, path);
}

bool roots_scan(const struct root_context *context) {
    const struct mappings *all = &context->mappings;
    scan_variables(all, true);
    scan_threads(context, true);
    scan_drain();
    scan_variables(all, false);
    scan_drain();
    scan_threads(context, false);
    scan_drain();
    bool tells_lost = !context->has_other_allocator &&
                      scan_mappings(all, MAPPING_OTHER, "(mapped memory)") && all->count;
    if (!context->has_all_blocks && !context->has_other_allocator) {
        hold_unrecorded();
        tells_lost &= scan_mappings(all, MAPPING_MALLOC, UNRECORDED_ROOT);
    }
    tells_lost &= !context->misses_frees;
    if (tells_lost)
        scan_rest("(lost)", TRACE_REFERENCE_LOST);
    else
        scan_rest("(no root found)", 0);
    return tells_lost;
}
