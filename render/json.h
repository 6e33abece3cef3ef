/* What every JSON report shares. Output is ASCII, so it is safe on a terminal too. */
#pragma once

#include "aggregate/amount.h"
#include "aggregate/profile/profile.h"

#include <jansson.h>
#include <stdio.h>

enum { JSON_SCHEMA = 1 };

/* A string from any bytes: those that are not UTF-8 are escaped. */
MUST_CHECK json_t *json_text(const char *bytes);

void json_set_int(json_t *object, const char *key, int64_t value);
void json_set_text(json_t *object, const char *key, const char *bytes);
void json_set_bool(json_t *object, const char *key, bool value);
void json_set_seconds(json_t *object, const char *key, int64_t time_ns);

/* A new report: its `schema`, whether it is `complete`, and the `warnings` about its captures. */
MUST_CHECK json_t *json_report(const struct profile *profile);

MUST_CHECK json_t *json_frame(const struct catalog *catalog, uint32_t frame);
MUST_CHECK json_t *json_amount(struct amount amount);

/* These take the value over. The first writes an indented document and a newline; the second, a
 * value with no spaces; the third, an object left open for the caller to add large arrays to. */
void json_print(FILE *out, json_t *document);
void json_write(FILE *out, json_t *value);
void json_write_open(FILE *out, json_t *object);
