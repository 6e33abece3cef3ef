/* A library whose functions report the native stack that they are on. */
#include <execinfo.h>

#define OUT_OF_LINE __attribute__((noinline, noclone))
#define INLINED static inline __attribute__((always_inline))

enum { ROOM = 4096 };

volatile int depth_seen;

OUT_OF_LINE void leaf(void **stack) {
    depth_seen = backtrace(stack, ROOM);
}

static OUT_OF_LINE void middle(void **stack) {
    leaf(stack);
}

int chain(void **stack) {
    middle(stack);
    return depth_seen;
}

INLINED void inner(void **stack) {
    depth_seen = backtrace(stack, ROOM);
}

INLINED void outer(void **stack) {
    inner(stack);
}

int inlined(void **stack) {
    outer(stack);
    return depth_seen;
}

static OUT_OF_LINE void descend(void **stack, int levels) {
    if (levels > 1)
        descend(stack, levels - 1);
    else
        leaf(stack);
}

int deep(void **stack) {
    descend(stack, 2048);
    return depth_seen;
}

OUT_OF_LINE void rust_v0(void **stack) __asm__("_RNvNtCs1234_4shop5cache6insert");
OUT_OF_LINE void rust_legacy(void **stack) __asm__("_ZN4shop4main17h0123456789abcdefE");
OUT_OF_LINE void method(void **stack) __asm__("_ZN4shop4Cart3addEPPv");

void rust_v0(void **stack) {
    depth_seen = backtrace(stack, ROOM);
}

void rust_legacy(void **stack) {
    rust_v0(stack);
}

void method(void **stack) {
    rust_legacy(stack);
}

int mangled(void **stack) {
    method(stack);
    return depth_seen;
}
