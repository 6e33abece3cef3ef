#include "tracer/python/names.h"

#include "tracer/python/interpreter.h"

/* A Bloom filter. With 50,000 names, it takes 5 in a million other texts for one. */
enum { BITS = 1 << 22, PROBES = 4 };

static uint8_t filter[BITS / 8];

static uint32_t bit_of(uint64_t hash, uint32_t probe) {
    return (uint32_t)(hash + probe * (hash >> 32 | 1)) % BITS;
}

/* The names are interned, so they have their hashes. */
void python_names_note(const void *code) {
    const void *names = PYTHON_FIELD(void *, code, python.layout.code_names);
    for (size_t i = 0; names && i < PYTHON_FIELD(size_t, names, PYTHON_OBJECT_SIZE); i++) {
        const void *name = (&PYTHON_FIELD(void *, names, python.layout.tuple_items))[i];
        for (uint32_t probe = 0; probe < PROBES; probe++) {
            uint32_t bit = bit_of(PYTHON_FIELD(uint64_t, name, PYTHON_STR_HASH), probe);
            filter[bit / 8] |= 1 << bit % 8;
        }
    }
}

bool python_names_has(uint64_t hash) {
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        uint32_t bit = bit_of(hash, probe);
        if (!(filter[bit / 8] & 1 << bit % 8))
            return false;
    }
    return true;
}
