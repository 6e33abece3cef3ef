/* The functions of jemalloc, tcmalloc and mimalloc that give or take back blocks, beyond those that
 * the C library has too. */
#pragma once

#include "tracer/allocators/libraries.h"
#include "tracer/format.h"

enum allocator_action {
    ACTION_TAKE,            /* gives a block, or NULL */
    ACTION_TAKE_OR_THROW,   /* may run the program's new handler, and may throw */
    ACTION_TAKE_INTO,       /* as posix_memalign() */
    ACTION_COPY_TEXT,       /* as strdup(); with a `block` that is not NULL, it only fills that */
    ACTION_GIVE_BACK,       /* as free() */
    ACTION_RESIZE,          /* as realloc() */
    ACTION_RESIZE_OR_FREE,  /* the old block is freed even if there is no new one */
    ACTION_RESIZE_OR_THROW, /* mi_new_realloc() */
    ACTION_RESIZE_INTO,     /* as reallocarr() */
    ACTION_RESIZE_IN_PLACE, /* xallocx() */
    ACTION_DESTROY_HEAP,    /* mi_heap_destroy() */
};

/* Arguments are known by their positions, from 1; 0 is none. */
struct allocator_function {
    uint8_t action, from; /* an allocator_action, and a trace_function */
    uint8_t block, size, count;
    uint8_t offset; /* of the byte that is to be aligned */
};

#define TAKES(from, ...) ACTION_TAKE, TRACE_##from, __VA_ARGS__
#define RESIZES(at, ...) ACTION_RESIZE, TRACE_REALLOC, .block = at, __VA_ARGS__
#define NEWS(from, ...) ACTION_TAKE_OR_THROW, TRACE_##from, __VA_ARGS__
#define FREES ACTION_GIVE_BACK, .block = 1

// clang-format off
#define OPERATOR_FUNCTIONS(EACH, new, delete)                                                      \
    EACH(new##m, NEWS(MALLOC, .size = 1))                                                          \
    EACH(new##mRKSt9nothrow_t, NEWS(MALLOC, .size = 1))                                            \
    EACH(new##mSt11align_val_t, NEWS(ALIGNED_ALLOC, .size = 1))                                    \
    EACH(new##mSt11align_val_tRKSt9nothrow_t, NEWS(ALIGNED_ALLOC, .size = 1))                      \
    EACH(delete##Pv, FREES)                                                                        \
    EACH(delete##Pvm, FREES)                                                                       \
    EACH(delete##PvRKSt9nothrow_t, FREES)                                                          \
    EACH(delete##PvSt11align_val_t, FREES)                                                         \
    EACH(delete##PvmSt11align_val_t, FREES)                                                        \
    EACH(delete##PvSt11align_val_tRKSt9nothrow_t, FREES)

/* The C library's set, under an allocator's prefix. */
#define PREFIXED_FUNCTIONS(EACH, prefix)                                                           \
    EACH(prefix##malloc, TAKES(MALLOC, .size = 1))                                                 \
    EACH(prefix##calloc, TAKES(CALLOC, .count = 1, .size = 2))                                     \
    EACH(prefix##realloc, RESIZES(1, .size = 2))                                                   \
    EACH(prefix##free, FREES)                                                                      \
    EACH(prefix##cfree, FREES)                                                                     \
    EACH(prefix##posix_memalign, ACTION_TAKE_INTO, TRACE_POSIX_MEMALIGN, .block = 1, .size = 3)    \
    EACH(prefix##aligned_alloc, TAKES(ALIGNED_ALLOC, .size = 2))                                   \
    EACH(prefix##memalign, TAKES(MEMALIGN, .size = 2))                                             \
    EACH(prefix##valloc, TAKES(VALLOC, .size = 1))                                                 \
    EACH(prefix##pvalloc, TAKES(PVALLOC, .size = 1))

#define JEMALLOC_FUNCTIONS(EACH, prefix)                                                           \
    EACH(prefix##mallocx, TAKES(MALLOC, .size = 1))                                                \
    EACH(prefix##rallocx, RESIZES(1, .size = 2))                                                   \
    EACH(prefix##xallocx, ACTION_RESIZE_IN_PLACE, TRACE_REALLOC, .block = 1, .size = 2)            \
    EACH(prefix##dallocx, FREES)                                                                   \
    EACH(prefix##sdallocx, FREES)                                                                  \
    EACH(prefix##free_sized, FREES)                                                                \
    EACH(prefix##free_aligned_sized, FREES)

#define TCMALLOC_OPERATORS(EACH, new, delete)                                                      \
    EACH(new, NEWS(MALLOC, .size = 1))                                                             \
    EACH(new##_nothrow, NEWS(MALLOC, .size = 1))                                                   \
    EACH(new##_aligned, NEWS(ALIGNED_ALLOC, .size = 1))                                            \
    EACH(new##_aligned_nothrow, NEWS(ALIGNED_ALLOC, .size = 1))                                    \
    EACH(delete, FREES)                                                                            \
    EACH(delete##_sized, FREES)                                                                    \
    EACH(delete##_nothrow, FREES)                                                                  \
    EACH(delete##_aligned, FREES)                                                                  \
    EACH(delete##_sized_aligned, FREES)                                                            \
    EACH(delete##_aligned_nothrow, FREES)

/* Each of these has a twin that takes a heap first, so that the rest come `n` = 1 later. */
#define MIMALLOC_TWINS(EACH, prefix, n)                                                            \
    EACH(prefix##zalloc, TAKES(CALLOC, .size = (n) + 1))                                           \
    EACH(prefix##mallocn, TAKES(MALLOC, .count = (n) + 1, .size = (n) + 2))                        \
    EACH(prefix##malloc_small, TAKES(MALLOC, .size = (n) + 1))                                     \
    EACH(prefix##zalloc_small, TAKES(CALLOC, .size = (n) + 1))                                     \
    EACH(prefix##reallocn, RESIZES((n) + 1, .count = (n) + 2, .size = (n) + 3))                    \
    EACH(prefix##reallocf, ACTION_RESIZE_OR_FREE, TRACE_REALLOC, .block = (n) + 1, .size = (n) + 2)\
    EACH(prefix##rezalloc, RESIZES((n) + 1, .size = (n) + 2))                                      \
    EACH(prefix##recalloc, RESIZES((n) + 1, .count = (n) + 2, .size = (n) + 3))                    \
    EACH(prefix##strdup, ACTION_COPY_TEXT)                                                         \
    EACH(prefix##strndup, ACTION_COPY_TEXT)                                                        \
    EACH(prefix##realpath, ACTION_COPY_TEXT, .block = (n) + 2)                                     \
    MIMALLOC_ALIGNED(EACH, prefix##malloc, (n) + 3, TAKES(ALIGNED_ALLOC, .size = (n) + 1))         \
    MIMALLOC_ALIGNED(EACH, prefix##zalloc, (n) + 3, TAKES(ALIGNED_ALLOC, .size = (n) + 1))         \
    MIMALLOC_ALIGNED(EACH, prefix##calloc, (n) + 4,                                                \
                     TAKES(ALIGNED_ALLOC, .count = (n) + 1, .size = (n) + 2))                      \
    MIMALLOC_ALIGNED(EACH, prefix##realloc, (n) + 4, RESIZES((n) + 1, .size = (n) + 2))            \
    MIMALLOC_ALIGNED(EACH, prefix##rezalloc, (n) + 4, RESIZES((n) + 1, .size = (n) + 2))           \
    MIMALLOC_ALIGNED(EACH, prefix##recalloc, (n) + 5,                                              \
                     RESIZES((n) + 1, .count = (n) + 2, .size = (n) + 3))

#define MIMALLOC_ALIGNED(EACH, name, offset_at, ...)                                               \
    EACH(name##_aligned, __VA_ARGS__)                                                              \
    EACH(name##_aligned_at, __VA_ARGS__, .offset = offset_at)

/* What mimalloc has under its prefix, and also in place of the C library's or BSD's own. */
#define MIMALLOC_OVERRIDES(EACH, prefix)                                                           \
    EACH(prefix##reallocarray, RESIZES(1, .count = 2, .size = 3))                                  \
    EACH(prefix##reallocarr, ACTION_RESIZE_INTO, TRACE_REALLOC, .block = 1, .count = 2, .size = 3)

#define ALLOCATOR_FUNCTIONS(EACH)                                                                  \
    OPERATOR_FUNCTIONS(EACH, _Znw, _Zdl)                                                           \
    OPERATOR_FUNCTIONS(EACH, _Zna, _Zda)                                                           \
    PREFIXED_FUNCTIONS(EACH, __libc_)                                                              \
    EACH(cfree, FREES)                                                                             \
                                                                                                   \
    JEMALLOC_FUNCTIONS(EACH, )                                                                     \
    JEMALLOC_FUNCTIONS(EACH, je_)                                                                  \
    PREFIXED_FUNCTIONS(EACH, je_)                                                                  \
                                                                                                   \
    PREFIXED_FUNCTIONS(EACH, tc_)                                                                  \
    TCMALLOC_OPERATORS(EACH, tc_new, tc_delete)                                                    \
    TCMALLOC_OPERATORS(EACH, tc_newarray, tc_deletearray)                                          \
    EACH(tc_malloc_skip_new_handler, TAKES(MALLOC, .size = 1))                                     \
    EACH(tc_free_sized, FREES)                                                                     \
                                                                                                   \
    PREFIXED_FUNCTIONS(EACH, mi_)                                                                  \
    MIMALLOC_TWINS(EACH, mi_, 0)                                                                   \
    MIMALLOC_TWINS(EACH, mi_heap_, 1)                                                              \
    MIMALLOC_OVERRIDES(EACH, mi_)                                                                  \
    MIMALLOC_OVERRIDES(EACH, )                                                                     \
    EACH(mi_heap_malloc, TAKES(MALLOC, .size = 2))                                                 \
    EACH(mi_heap_calloc, TAKES(CALLOC, .count = 2, .size = 3))                                     \
    EACH(mi_heap_realloc, RESIZES(2, .size = 3))                                                   \
    EACH(mi_heap_alloc_new, NEWS(MALLOC, .size = 2))                                               \
    EACH(mi_heap_alloc_new_n, NEWS(MALLOC, .count = 2, .size = 3))                                 \
    EACH(mi_heap_destroy, ACTION_DESTROY_HEAP)                                                     \
    EACH(mi_new, NEWS(MALLOC, .size = 1))                                                          \
    EACH(mi_new_n, NEWS(MALLOC, .count = 1, .size = 2))                                            \
    EACH(mi_new_nothrow, NEWS(MALLOC, .size = 1))                                                  \
    EACH(mi_new_aligned, NEWS(ALIGNED_ALLOC, .size = 1))                                           \
    EACH(mi_new_aligned_nothrow, NEWS(ALIGNED_ALLOC, .size = 1))                                   \
    EACH(mi_new_realloc, ACTION_RESIZE_OR_THROW, TRACE_REALLOC, .block = 1, .size = 2)             \
    EACH(mi_new_reallocn, ACTION_RESIZE_OR_THROW, TRACE_REALLOC, .block = 1, .count = 2, .size = 3)\
    EACH(mi_expand, RESIZES(1, .size = 2))                                                         \
    EACH(mi__expand, RESIZES(1, .size = 2))                                                        \
    EACH(mi_aligned_recalloc, RESIZES(1, .count = 2, .size = 3))                                   \
    EACH(mi_aligned_offset_recalloc, RESIZES(1, .count = 2, .size = 3, .offset = 5))               \
    EACH(mi_mbsdup, ACTION_COPY_TEXT)                                                              \
    EACH(mi_free_size, FREES)                                                                      \
    EACH(mi_free_aligned, FREES)                                                                   \
    EACH(mi_free_size_aligned, FREES)                                                              \
    EACH(reallocf, ACTION_RESIZE_OR_FREE, TRACE_REALLOC, .block = 1, .size = 2)                    \
    EACH(strdup, ACTION_COPY_TEXT)                                                                 \
    EACH(strndup, ACTION_COPY_TEXT)                                                                \
    EACH(vfree, FREES)                                                                             \
    EACH(_aligned_malloc, TAKES(ALIGNED_ALLOC, .size = 2))                                         \
    EACH(__posix_memalign, ACTION_TAKE_INTO, TRACE_POSIX_MEMALIGN, .block = 1, .size = 3)
// clang-format on

#define NUMBER_HOOK(name, ...) HOOK_##name,
enum { ALLOCATOR_FUNCTIONS(NUMBER_HOOK) ALLOCATOR_HOOKS };

/* tracer/hooks/allocators.c has them. */
extern struct allocator_hook allocator_hooks[ALLOCATOR_HOOKS];
