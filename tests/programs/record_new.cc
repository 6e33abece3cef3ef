// Each form of `new`, and exceptions, which the recorder's own unwinder must leave alone.
#include <cstdio>
#include <new>

#include "../../tracer/tracekit.h"

struct alignas(128) Wide {
    char bytes[384];
};

static void *volatile kept;

namespace shop {
__attribute__((noinline)) void stock(int count) {
    kept = new char;
    kept = new char[count];
    kept = new (std::nothrow) char[4000];
    kept = new Wide;
    kept = new long;
    delete static_cast<long *>(kept);
    kept = nullptr;
}
} // namespace shop

__attribute__((noinline)) static void overreach() {
    tracekit_frame frame;
    tracekit_enter(&frame, tracekit_register("THROWER", nullptr, 0));
    kept = operator new(static_cast<size_t>(1) << 62);
    tracekit_leave(&frame);
}

int main(int argc, char **) {
    try {
        overreach();
    } catch (const std::bad_alloc &) {
        std::puts("caught");
    }
    shop::stock(20 * argc);
    return 0;
}
