/* What the recorder asks of the library by making one of the program's threads call it. */
#pragma once

/* The exported function, which takes a request and an argument, and gives an answer. */
#define REMOTE_ENTRY "tracekit_remote"

enum remote_request {
    REMOTE_ATTACH, /* with the id of the shared_control's segment */
    REMOTE_DETACH, /* with the same */
    REMOTE_CENSUS, /* with what the thread was waiting on, which may be an address; 0 if it ran */
};

enum remote_answer {
    REMOTE_DONE,
    REMOTE_NO_CONTROL,   /* the segment is out of reach, or is that of another version */
    REMOTE_IS_PRELOADED, /* the process was started by a recorder */
    REMOTE_IS_RECORDED,  /* another recorder is attached */
    REMOTE_IS_STALLED,   /* a thread has stayed inside the library */
    REMOTE_IS_SEALED,    /* the system forbade changing a binary's tables */
    REMOTE_NO_RING,
    REMOTE_ANSWERS
};
