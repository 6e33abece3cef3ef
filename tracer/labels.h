/* Labels: a thread's own, from tracekit_label(), and the running test's, which all threads have.
 *
 * Only changes are written, and the reader gives them to what follows. So an allocation does
 * nothing for its labels. They are kept here for the captures of children and for new threads. */
#pragma once

#include "tracer/transport/channel.h"

/* Where pytest keeps "NODE_ID (PHASE)". No other variable's value is ever looked at. */
#define LABELS_TEST_VARIABLE "PYTEST_CURRENT_TEST"

enum { LABEL_KEY_BYTES = 64, LABEL_VALUE_BYTES = CHANNEL_TEXT_BYTES };

struct kept_label {
    size_t key_size, value_size;
    char key[LABEL_KEY_BYTES], value[LABEL_VALUE_BYTES];
};

struct labels {
    size_t count;
    struct kept_label items[TRACE_MOST_LABELS];
};

void labels_copy(struct labels *to, const struct labels *from);

/* The rest need the ring's lock, or a process that has only one thread in the library. */

/* `labels` are the calling thread's. An empty value takes the key away. */
void labels_set(struct labels *labels, const char *key, const char *value);

/* Tells the capture that the calling thread has these and no others. */
void labels_write(const struct labels *labels);

/* The variable gets this value; or with NULL, it is unset. */
void labels_note_test(const char *value);

/* As a program joins: it may have been started by a test. */
void labels_inherit_test(void);

/* As a capture begins. */
void labels_write_test(void);
