/* Uses of tracekit.h. Interpreted functions have names in capitals. */
#include "record.h"

#include "../../tracer/tracekit.h"

#include <setjmp.h>

static jmp_buf escape;

static tracekit_code code(const char *name) {
    return tracekit_register(name, "script", 5);
}

FUNCTION void allocate(size_t size) {
    KEEP(malloc(size));
}

INLINED void builtin(void) {
    allocate(1);
    KEEP(0);
}

INLINED void inlined_call(void) {
    tracekit_frame frame;
    tracekit_enter(&frame, code("INNER"));
    builtin();
    tracekit_leave(&frame);
}

FUNCTION void inlines(void) {
    tracekit_frame frame;
    tracekit_enter(&frame, code("OUTER"));
    inlined_call();
    tracekit_leave(&frame);
    allocate(20);
    KEEP(0);
}

FUNCTION void call_opcode(tracekit_frame *frame, const char *name) {
    tracekit_push(frame, code(name));
    KEEP(0);
}

FUNCTION void bytecode(void) {
    tracekit_frame frame;
    tracekit_enter(&frame, 0);
    call_opcode(&frame, "A");
    call_opcode(&frame, "B");
    tracekit_line(&frame, 77);
    allocate(1);
    tracekit_pop(&frame);
    allocate(20);
    for (int i = 0; i < 20000; i++)
        tracekit_push(&frame, 0);
    allocate(300);
    for (int i = 0; i < 20000; i++)
        tracekit_pop(&frame);
    allocate(4000);
    tracekit_leave(&frame);
}

FUNCTION void thrower(int levels) {
    tracekit_frame frame;
    tracekit_enter(&frame, code("THROWER"));
    if (levels == 0)
        longjmp(escape, 1);
    if (levels > 0)
        thrower(levels - 1);
    tracekit_leave(&frame);
}

/* Covers the dead frames without overwriting them. */
FUNCTION void roomy(void) {
    char room[4096];
    KEEP(room);
    allocate(1);
    KEEP(room);
}

FUNCTION void jumps(void) {
    tracekit_frame frame;
    tracekit_enter(&frame, code("CATCHER"));
    for (volatile int i = 0; i < 20000; i++)
        if (!setjmp(escape))
            thrower(3);
    roomy();
    tracekit_leave(&frame);
}

FUNCTION void pauses(void) {
    void *block = malloc(1);
    KEEP(block);
    tracekit_pause();
    tracekit_pause();
    free(block);
    tracekit_resume();
    allocate(20);
    tracekit_resume();
    tracekit_resume();
    allocate(300);
    puts(tracekit_recording() ? "recorded" : "alone");
}

FUNCTION void forks(void) {
    tracekit_frame frame;
    tracekit_enter(&frame, code("FORKER"));
    allocate(1);
    if (fork() == 0)
        allocate(20);
    wait(NULL);
    tracekit_leave(&frame);
}

MAIN(CASE(inlines), CASE(bytecode), CASE(jumps), CASE(pauses), CASE(forks))
