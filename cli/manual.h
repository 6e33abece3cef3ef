/* The manual page, made from the tables of commands and options. */
#pragma once

#include <stdio.h>

void manual_print(FILE *out);
