/* Takes turns over a ring of slots, which one thread fills and another empties, in order. The slots
 * themselves are the user's: this only says whose each one is. */
#pragma once

#include "base/compiler.h"

#include <pthread.h>

struct relay {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t slots, wake_after;
    size_t filled, released; /* slots so far */
    bool holding, finished;
};

/* A side that has to wait sleeps until `wake_after` slots are ready for it. Slot 0 is the first to
 * be filled. The relay must not be moved. */
void relay_init(struct relay *relay, size_t slots, size_t wake_after);
void relay_free(struct relay *relay);

/* Hands over the slot that was being filled, and returns the next once it is free. */
MUST_CHECK size_t relay_send(struct relay *relay);

/* Waits until every slot that was sent has been given back. */
void relay_drain(struct relay *relay);

/* Says that no more will be sent. */
void relay_finish(struct relay *relay);

/* Gives the last slot back, and waits for the next. False once there will be no more. */
MUST_CHECK bool relay_receive(struct relay *relay, size_t *slot);
