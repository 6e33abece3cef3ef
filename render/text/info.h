/* What is known about each capture, for `info` and the Info views. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

#define INFO_COMMAND_ROW "Command"

/* Labels and values as people read them. The caller frees the list. */
void info_describe(const struct profile *profile, const struct process *process, fact_list *rows);

void info_print_text(const struct profile *profile, FILE *out);
void info_print_json(const struct profile *profile, FILE *out);
