/* large_heap ROUNDS: keeps 2 GB in blocks of about 1 kB, and replaces them at random. With 0
 * rounds, it prints how many it does in five seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCKS = 2000000, BLOCK_BYTES = 1000, PER_ROUND = 10000 };

static char **table;

static void replace(size_t index) {
    free(table[index]);
    table[index] = malloc(BLOCK_BYTES);
    memset(table[index], (int)index, BLOCK_BYTES);
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    table = calloc(BLOCKS, sizeof *table);
    for (size_t i = 0; i < BLOCKS; i++)
        replace(i);
    clock_t start = clock();
    unsigned long state = 1;
    for (long round = 0; !rounds || round < rounds; round++) {
        for (int i = 0; i < PER_ROUND; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            replace((state >> 33) % BLOCKS);
        }
        if (!rounds && clock() - start > 5 * CLOCKS_PER_SEC)
            return printf("%ld\n", round + 1) < 0;
    }
    return 0;
}
