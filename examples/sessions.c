/* A small server with two planted leaks: a table of sessions that is never pruned, and a reply that
 * is lost on an error path. Built with -DFIXED it has neither. A run takes about 2 seconds. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { REQUESTS = 1500, SESSION_BYTES = 2000, REPLY_BYTES = 4000, MOST_SESSIONS = 100 };

static char **sessions;
static size_t session_count, session_room;

static void remember(char *session) {
#ifdef FIXED
    while (session_count >= MOST_SESSIONS)
        free(sessions[--session_count]);
#endif
    if (session_count == session_room) {
        session_room = 2 * session_room + 1;
        char **larger = realloc(sessions, session_room * sizeof *sessions);
        if (!larger)
            abort();
        sessions = larger;
    }
    sessions[session_count++] = session;
}

static bool reply_to(int request) {
    char *reply = malloc(REPLY_BYTES);
    if (!reply)
        abort();
    snprintf(reply, REPLY_BYTES, "reply %d", request);
    if (request % 5 == 0) {
#ifdef FIXED
        free(reply);
#endif
        return false; /* NOLINT(clang-analyzer-unix.Malloc): the planted leak */
    }
    free(reply);
    return true;
}

int main(void) {
    int refused = 0;
    for (int request = 0; request < REQUESTS; request++) {
        remember(calloc(1, SESSION_BYTES));
        refused += !reply_to(request);
        usleep(1000);
    }
    printf("%d requests, %d refused\n", REQUESTS, refused);
}
