#include "base/relay.h"

void relay_init(struct relay *relay, size_t slots, size_t wake_after) {
    *relay = (struct relay){.slots = slots, .wake_after = wake_after};
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->changed, NULL);
}

void relay_free(struct relay *relay) {
    pthread_mutex_destroy(&relay->lock);
    pthread_cond_destroy(&relay->changed);
}

static size_t in_use(const struct relay *relay) {
    return relay->filled - relay->released;
}

size_t relay_send(struct relay *relay) {
    pthread_mutex_lock(&relay->lock);
    size_t next = ++relay->filled % relay->slots;
    if (in_use(relay) == relay->wake_after || relay->filled == 1)
        pthread_cond_signal(&relay->changed);
    while (in_use(relay) == relay->slots)
        pthread_cond_wait(&relay->changed, &relay->lock);
    pthread_mutex_unlock(&relay->lock);
    return next;
}

void relay_drain(struct relay *relay) {
    pthread_mutex_lock(&relay->lock);
    pthread_cond_signal(&relay->changed);
    while (in_use(relay))
        pthread_cond_wait(&relay->changed, &relay->lock);
    pthread_mutex_unlock(&relay->lock);
}

void relay_finish(struct relay *relay) {
    pthread_mutex_lock(&relay->lock);
    relay->finished = true;
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
}

bool relay_receive(struct relay *relay, size_t *slot) {
    pthread_mutex_lock(&relay->lock);
    relay->released += relay->holding;
    if (in_use(relay) == relay->slots - relay->wake_after || !in_use(relay))
        pthread_cond_signal(&relay->changed);
    while (!in_use(relay) && !relay->finished)
        pthread_cond_wait(&relay->changed, &relay->lock);
    relay->holding = in_use(relay) > 0;
    *slot = relay->released % relay->slots;
    pthread_mutex_unlock(&relay->lock);
    return relay->holding;
}
