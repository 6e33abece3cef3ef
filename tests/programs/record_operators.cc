// Every form of `new` and `delete`, and a new handler that frees memory and then throws.
#include <cstdio>
#include <new>

static void *volatile kept, *volatile reserve;
static const std::align_val_t wide{128};

#define GIVE_BACK(take, give)                                                                      \
    give(kept = take(100));                                                                        \
    give(kept = take(100), 100);                                                                   \
    give(kept = take(100, std::nothrow), std::nothrow);                                            \
    give(kept = take(100, wide), wide);                                                            \
    give(kept = take(100, wide), 100, wide);                                                       \
    give(kept = take(100, wide, std::nothrow), wide, std::nothrow)

__attribute__((noinline)) static void scratch() {
    GIVE_BACK(operator new, operator delete);
    GIVE_BACK(operator new[], operator delete[]);
}

__attribute__((noinline)) static void keep() {
    kept = operator new(1);
    kept = operator new(20, std::nothrow);
    kept = operator new(300, wide);
    kept = operator new(4000, wide, std::nothrow);
    kept = operator new[](50000);
    kept = operator new[](600000, std::nothrow);
    kept = operator new[](7000000, wide);
    kept = operator new[](80000000, wide, std::nothrow);
}

__attribute__((noinline)) static void set_aside() {
    reserve = operator new(9000);
}

static void make_room() {
    if (!reserve)
        throw std::bad_alloc();
    operator delete(reserve);
    reserve = nullptr;
    std::puts("handled");
}

int main(int argc, char **) {
    if (argc > 1) {
        set_aside();
        std::set_new_handler(make_room);
        try {
            kept = operator new(static_cast<size_t>(1) << 62);
        } catch (const std::bad_alloc &) {
            std::puts("caught");
        }
    }
    scratch();
    keep();
}
