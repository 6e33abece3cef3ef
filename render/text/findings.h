/* A finding as text: its curve, its lines, and what is measured and what inferred. */
#pragma once

#include "render/leaks.h"
#include "render/text/printer.h"

void finding_print(struct printer *printer, const struct leak_report *report,
                   const struct leaks_options *options, size_t rank);
