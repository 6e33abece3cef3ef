/* What every JSON report shares. Output is ASCII, so it is safe on a terminal too. */
#pragma once

#include "analysis/select/selection.h"

#include <jansson.h>
#include <stdio.h>

enum { JSON_SCHEMA = 1 };

/* A string from any bytes: those that are not UTF-8 are escaped. */
MUST_CHECK json_t *json_text(const char *bytes);

void json_set_int(json_t *object, const char *key, int64_t value);
void json_set_text(json_t *object, const char *key, const char *bytes);
void json_set_bool(json_t *object, const char *key, bool value);
void json_set_seconds(json_t *object, const char *key, int64_t time_ns);

/* A new report: its `schema`, whether it is `complete`, and the `warnings` about its captures.
 * `baseline` may be NULL. */
MUST_CHECK json_t *json_report(const struct profile *profile, const struct profile *baseline);

/* The same, with the selection's `metric`, `unit` and `total`. */
MUST_CHECK json_t *json_selection(const struct selection *selection, struct amount total);

MUST_CHECK json_t *json_frame(const struct catalog *catalog, uint32_t frame);
MUST_CHECK json_t *json_amount(struct amount amount);
MUST_CHECK json_t *json_integers(const int64_t *values, size_t count);

/* A stack's frames, outermost first. */
MUST_CHECK json_t *json_stack(const struct catalog *catalog, const stack_table *stacks,
                              uint32_t stack);

/* Every function that writes a value takes it over. */
void json_print(FILE *out, json_t *document); /* indented, with a newline */
void json_write(FILE *out, json_t *value);    /* with no spaces */

/* A document that ends with arrays too large to build, which are written an item to a line. */
struct json_stream {
    FILE *out;
    bool in_array, has_items;
};

struct json_stream json_stream_begin(FILE *out, json_t *head);
void json_stream_array(struct json_stream *stream, const char *key);

/* With NULL, only makes way for an item that the caller writes itself. */
void json_stream_item(struct json_stream *stream, json_t *item);
void json_stream_end(struct json_stream *stream);
