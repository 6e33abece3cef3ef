/* The replacements for the allocation functions.
 *
 * A block's birth is written after the allocator gives it, and its end before the allocator has it
 * back. So when one thread gets an address that another has freed, the records are in that order.
 * Whatever the allocator does meanwhile, such as mapping its arenas, is not recorded. */
#pragma once

/* In the child of a fork. */
void heap_restart(void);
