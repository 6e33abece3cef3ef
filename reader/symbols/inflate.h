/* Distributions compress their debug files. libdw would inflate every section with zlib, which for
 * the C library takes longer than all other naming; libdeflate takes a third of that. */
#pragma once

/* Takes an open debug file, and gives an equal one in memory whose sections are inflated, less
 * those that naming never reads. Gives `fd` itself for any other file, which libdw then judges. */
int inflate_debug_file(int fd);
