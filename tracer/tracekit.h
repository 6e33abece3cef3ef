/* tracekit.h: shows an interpreter's functions in the stacks that `tracekit record` takes, and
 * labels what it records.
 *
 * There is nothing to link. In a program that is not being recorded each call is one test of a
 * pointer; with TRACEKIT_DISABLE defined, or off Linux, it is nothing at all. Any thread may call
 * these functions, but not from a signal handler. None changes errno.
 *
 *     function->code = tracekit_register(function->name, script_path, function->line);
 *     ...
 *     value call(struct function *function) {
 *         tracekit_frame frame;
 *         tracekit_enter(&frame, function->code);
 *         value result = evaluate(function->body);
 *         tracekit_leave(&frame);
 *         return result;
 *     }
 */
#ifndef TRACEKIT_H
#define TRACEKIT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function of the interpreted language. 0 is none, and shows no frame. */
typedef uint32_t tracekit_code;

/* Ties interpreted calls to the native function that runs them. It must be a local variable of
 * that function, and needs no initial value. */
typedef struct tracekit_frame {
    uint64_t opaque;
} tracekit_frame;

#if defined(__GNUC__) && defined(__linux__) && !defined(TRACEKIT_DISABLE)

/* What the recorder's library exports. Bindings for other languages can find these with dlsym(). */
#define TRACEKIT_IMPORT_ extern __attribute__((weak, visibility("default")))
TRACEKIT_IMPORT_ int tracekit_v1_recording(void);
TRACEKIT_IMPORT_ tracekit_code tracekit_v1_register(const char *name, const char *file,
                                                    uint32_t line);
TRACEKIT_IMPORT_ void tracekit_v1_enter(tracekit_frame *frame, tracekit_code code,
                                        const void *return_address);
TRACEKIT_IMPORT_ void tracekit_v1_leave(tracekit_frame *frame);
TRACEKIT_IMPORT_ void tracekit_v1_push(tracekit_frame *frame, tracekit_code code);
TRACEKIT_IMPORT_ void tracekit_v1_pop(tracekit_frame *frame);
TRACEKIT_IMPORT_ void tracekit_v1_line(tracekit_frame *frame, uint32_t line);
TRACEKIT_IMPORT_ void tracekit_v1_pause(void);
TRACEKIT_IMPORT_ void tracekit_v1_resume(void);
TRACEKIT_IMPORT_ void tracekit_v1_label(const char *key, const char *value);

/* Without -fPIC or -fPIE, the linker would settle a plain reference as null for good. */
#if defined(__x86_64__) && !defined(__PIC__)
#define TRACEKIT_FIND_(name, found)                                                                \
    __asm__(".weak " #name "\n\tmovq " #name "@GOTPCREL(%%rip), %0" : "=r"(found))
#else
#define TRACEKIT_FIND_(name, found) ((found) = (name))
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TRACEKIT_CALL_(result, name, arguments)                                                    \
    do {                                                                                           \
        __typeof__(&name) found_;                                                                  \
        TRACEKIT_FIND_(name, found_);                                                              \
        if (__builtin_expect(!!found_, 0))                                                         \
            result found_ arguments;                                                               \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

#else
#define TRACEKIT_CALL_(result, name, arguments) ((void)0)
#endif

#ifdef __GNUC__
#define TRACEKIT_INLINE_ static __inline__ __attribute__((always_inline, unused))
#else
#define TRACEKIT_INLINE_ static inline
#endif

/* Whether this process is being recorded, paused or not. */
TRACEKIT_INLINE_ int tracekit_recording(void) {
    TRACEKIT_CALL_(return, tracekit_v1_recording, ());
    return 0;
}

/* Names a function, once. The strings are copied, up to 4,096 bytes of each, and may be null.
 * Gives 0 if the process is not being recorded. The code stays valid after fork(). */
TRACEKIT_INLINE_ tracekit_code tracekit_register(const char *name, const char *file,
                                                 uint32_t line) {
    (void)name, (void)file, (void)line;
    TRACEKIT_CALL_(return, tracekit_v1_register, (name, file, line));
    return 0;
}

/* The calling function, which `frame` is a variable of, begins to run `code`. */
TRACEKIT_INLINE_ void tracekit_enter(tracekit_frame *frame, tracekit_code code) {
    (void)frame, (void)code;
    TRACEKIT_CALL_((void), tracekit_v1_enter, (frame, code, __builtin_return_address(0)));
}

/* Ends that call and all that began after it. A leave that longjmp() or an exception skips does no
 * harm: a call is shown only while the native function that entered it is on the stack. */
TRACEKIT_INLINE_ void tracekit_leave(tracekit_frame *frame) {
    (void)frame;
    TRACEKIT_CALL_((void), tracekit_v1_leave, (frame));
}

/* For a bytecode loop that calls and returns without native recursion: one more call on a frame
 * that has been entered, and its end. Any function may make these two calls. */
TRACEKIT_INLINE_ void tracekit_push(tracekit_frame *frame, tracekit_code code) {
    (void)frame, (void)code;
    TRACEKIT_CALL_((void), tracekit_v1_push, (frame, code));
}

TRACEKIT_INLINE_ void tracekit_pop(tracekit_frame *frame) {
    (void)frame;
    TRACEKIT_CALL_((void), tracekit_v1_pop, (frame));
}

/* The frame's innermost call is now at this line. Until then it shows the registered one. */
TRACEKIT_INLINE_ void tracekit_line(tracekit_frame *frame, uint32_t line) {
    (void)frame, (void)line;
    TRACEKIT_CALL_((void), tracekit_v1_line, (frame, line));
}

/* No thread's allocations or samples are recorded until each pause has had its resume. Frees still
 * are, so a pause makes nothing look leaked. */
TRACEKIT_INLINE_ void tracekit_pause(void) {
    TRACEKIT_CALL_((void), tracekit_v1_pause, ());
}

TRACEKIT_INLINE_ void tracekit_resume(void) {
    TRACEKIT_CALL_((void), tracekit_v1_resume, ());
}

/* From now on the calling thread's allocations and samples carry this label, and so do those of the
 * threads and forks that it goes on to start. Other threads are not affected. A null or empty value
 * takes the key away. The strings are copied; a key over 64 bytes or a value over 4,096 is cut, and
 * ends in a hash of the whole. A thread has at most 15 keys at once. */
TRACEKIT_INLINE_ void tracekit_label(const char *key, const char *value) {
    (void)key, (void)value;
    TRACEKIT_CALL_((void), tracekit_v1_label, (key, value));
}

#ifdef __cplusplus
}
#endif
#endif
