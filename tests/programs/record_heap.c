/* Allocations with known answers. */
#include "record.h"

#include <execinfo.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>

static void *aligned_blocks(void *index) {
    char name[16];
    snprintf(name, sizeof name, "worker-%zu", (size_t)index);
    for (int i = 0; i < 100; i++) {
        void *block;
        CHECK(posix_memalign(&block, 64, 1000) == 0);
        KEEP(block);
    }
    CHECK(((size_t)index % 2 ? prctl(PR_SET_NAME, name)
                             : pthread_setname_np(pthread_self(), name)) == 0);
    return NULL;
}

FUNCTION void threads(void) {
    in_threads(100, aligned_blocks);
}

FUNCTION void family(void) {
    volatile size_t too_much = SIZE_MAX / 2;
    errno = EDOM;
    KEEP(malloc(1));
    CHECK(errno == EDOM);
    KEEP(calloc(2, 10));
    KEEP(aligned_alloc(64, 320));
    KEEP(memalign(64, 4000));
    KEEP(valloc(50000));
    KEEP(pvalloc(600000));
    void *block = malloc(7);
    KEEP(block);
    block = realloc(block, 7000000);
    CHECK(!realloc(block, too_much) && errno == ENOMEM);
    CHECK(!malloc(too_much) && !calloc(too_much, too_much));
    block = malloc(8);
    KEEP(block);
    KEEP(realloc(block, 0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
}

INLINED void inner(void) {
    KEEP(malloc(111));
}

INLINED void outer(void) {
    inner();
}

FUNCTION void inlined(void) {
    outer();
}

FUNCTION void recurse(long levels) {
    if (levels > 1)
        recurse(levels - 1);
    else
        KEEP(malloc(222));
    KEEP(levels);
}

FUNCTION void deep(void) {
    for (int i = 0; i < 2; i++)
        recurse(strtol(arguments[2], NULL, 10));
}

FUNCTION char *map_ten(void) {
    char *start = mmap(NULL, 10 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    KEEP(start);
    return start;
}

FUNCTION void grow(char *piece) {
    CHECK(mremap(piece, 1 << 16, 20 << 16, MREMAP_MAYMOVE) != MAP_FAILED);
}

FUNCTION void give_access(char *start, size_t size) {
    CHECK(mprotect(start, size, PROT_READ | PROT_WRITE) == 0);
}

FUNCTION void reservation(void) {
    char *start = mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start = mremap(start, 1 << 30, 2UL << 30, MREMAP_MAYMOVE);
    CHECK(start != MAP_FAILED);
    give_access(start, 4 << 16);
    give_access(start, 5 << 16);
    CHECK(mprotect(start, 2 << 16, PROT_NONE) == 0);
    CHECK(mprotect(start + 1, 9 << 16, PROT_READ) != 0 && errno == EINVAL);
    CHECK(mmap(start + (20 << 16), 1 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
               0) != MAP_FAILED);
}

/* Touches 64 MiB over a second: of a mapped file if the second argument is "file". */
FUNCTION void page_in(void) {
    enum { STEPS = 128, STEP_BYTES = 1 << 19 };
    FILE *file = fopen("mapped", "w+");
    CHECK(file && ftruncate(fileno(file), (off_t)STEPS * STEP_BYTES) == 0);
    int flags = MAP_PRIVATE | (strcmp(arguments[2], "file") == 0 ? 0 : MAP_ANONYMOUS);
    char *start =
        mmap(NULL, (size_t)STEPS * STEP_BYTES, PROT_READ | PROT_WRITE, flags, fileno(file), 0);
    CHECK(start != MAP_FAILED && fclose(file) == 0);
    for (size_t i = 0; i < STEPS; i++) {
        memset(start + i * STEP_BYTES, 1, STEP_BYTES);
        usleep(10000);
    }
}

FUNCTION void mappings(void) {
    char *start = map_ten();
    CHECK(munmap(start + (3 << 16), (2 << 16) - 1) == 0);
    CHECK(munmap(start + 1, 1 << 16) != 0 && errno == EINVAL);
    grow(start);
}

/* With one arena and no thread caches, the threads keep getting each other's addresses. */
static void *churn(void *index) {
    for (int i = 0; i < 20000; i++) {
        void *block = malloc(40);
        KEEP(block);
        block = realloc(block, 400);
        KEEP(block);
        if (i % 10)
            free(block);
    }
    return index;
}

FUNCTION void reuse(void) {
    in_threads(4, churn);
}

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the signal only comes from raise()
static void compare_with_libgcc(void) {
    void *addresses[64];
    int depth = backtrace(addresses, 64);
    KEEP(malloc(1000000 + (size_t)depth));
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

FUNCTION void leaf(int signal_number) {
    compare_with_libgcc();
    KEEP(signal_number);
}

FUNCTION void realigned(size_t size) {
    _Alignas(256) char fixed[256];
    KEEP(fixed);
    KEEP(__builtin_alloca(size));
    leaf(0);
    raise(SIGUSR1);
    KEEP(fixed);
}

FUNCTION void variable(size_t size) {
    KEEP(__builtin_alloca(size));
    realigned(size);
    KEEP(size);
}

/* Frames whose size differs from call to call, and a signal's. */
FUNCTION void odd_frames(void) {
    signal(SIGUSR1, leaf);
    for (volatile size_t size = 16; size <= 160; size += 16)
        variable(size * 5);
}

FUNCTION void in_coroutine(void) {
    recurse(3);
}

FUNCTION void coroutine(void) {
    static char stack[1 << 16];
    static ucontext_t caller, callee;
    for (volatile int i = 0; i < 3; i++) {
        getcontext(&callee);
        callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        callee.uc_link = &caller;
        makecontext(&callee, in_coroutine, 0);
        swapcontext(&caller, &callee);
    }
}

__attribute__((used)) static void leaf_block(void) {
    KEEP(malloc(25));
}

/* Calls leaf_block(), and says that its own caller's stack is where rbx points. */
#define FUNCTION_BASED_ON_RBX(name, set_rbx)                                                       \
    void name(void);                                                                               \
    __asm__(".text; .type " #name ", @function; " #name ": .cfi_startproc\n"                       \
            "push %rbx; .cfi_offset %rbx, -16; " set_rbx "; .cfi_def_cfa %rbx, 16\n"               \
            "call leaf_block; pop %rbx; ret; .cfi_endproc; .size " #name ", .-" #name)

FUNCTION_BASED_ON_RBX(based_on_rbx, "mov %rsp, %rbx");
FUNCTION_BASED_ON_RBX(misdescribed, "mov $4096, %rbx");

FUNCTION void other_register(void) {
    for (volatile int i = 0; i < 2; i++)
        based_on_rbx();
}

FUNCTION void wrong_table(void) {
    for (volatile int i = 0; i < 2; i++)
        misdescribed();
}

MAIN(CASE(threads), CASE(family), CASE(inlined), CASE(deep), CASE(mappings), CASE(reservation),
     CASE(page_in), CASE(reuse), CASE(odd_frames), CASE(coroutine), CASE(other_register),
     CASE(wrong_table))
