/* Scripts for shell completion, made from the tables of commands and options. */
#pragma once

#include <stdio.h>

void completion_print_bash(FILE *out);
void completion_print_zsh(FILE *out);
