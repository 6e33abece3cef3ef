/* A tiny interpreter that shows its script's functions to `tracekit record`.
 *
 *     cc -O2 -g -o interpreter interpreter.c    (with -I../tracer, if tracekit is not installed)
 *     tracekit record -- ./interpreter orders.tiny
 *     tracekit tree --leaks
 *
 * A script is functions of one integer, n, written as (def NAME EXPRESSION); `main` is run. An
 * expression is a number, n, or one of:
 *
 *     (+ A B) (- A B) (< A B) (if TEST A B) (do A...) (NAME A)
 *     (print A)    (keep BYTES) allocates for good    (work STEPS) uses the CPU
 *     (try A B)    gives B if A reaches a (fail), which leaves by longjmp()
 */
#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracekit.h>

// NOLINTBEGIN(misc-no-recursion): it walks a syntax tree

enum { MOST_NODES = 4096, MOST_FUNCTIONS = 64, WORD_BYTES = 32 };

struct node {
    char word[WORD_BYTES]; /* an atom, or a list's first word */
    unsigned line;
    struct node *first, *next; /* its operands; its own next sibling */
};

static struct function {
    const char *name;
    const struct node *body;
    tracekit_code code;
} functions[MOST_FUNCTIONS];

static FILE *script;
static const char *script_path;
static unsigned script_line = 1;
static jmp_buf *handler;

static _Noreturn void die(unsigned line, const char *problem, const char *word) {
    fprintf(stderr, "%s:%u: %s%s\n", script_path, line, problem, word);
    exit(1);
}

/* The next character that is neither space nor comment, which is left unread. */
static int peek(void) {
    int c, in_comment = 0;
    while ((c = getc(script)) != EOF && (in_comment || c == ';' || isspace(c))) {
        in_comment = c != '\n' && (in_comment || c == ';');
        script_line += c == '\n';
    }
    return ungetc(c, script);
}

static struct node *parse(void) {
    static struct node nodes[MOST_NODES];
    static size_t count;
    if (count == MOST_NODES)
        die(script_line, "the script is too long", "");
    struct node *node = &nodes[count++];
    int is_list = peek() == '(' && getc(script);
    node->line = script_line;
    if (fscanf(script, "%31[^() \t\r\n]", node->word) != 1)
        die(script_line, "expected a word", "");
    for (struct node **link = &node->first; is_list && peek() != ')'; link = &(*link)->next)
        *link = parse();
    if (is_list)
        getc(script);
    return node;
}

static const struct node *operand(const struct node *node, int index) {
    const struct node *found = node->first;
    for (; found && index > 0; index--)
        found = found->next;
    if (!found)
        die(node->line, "too few operands for ", node->word);
    return found;
}

static long builtin_keep(long bytes) {
    static void *volatile kept;
    kept = bytes > 0 ? calloc(1, (size_t)bytes) : NULL;
    return kept != NULL;
}

static long builtin_work(long steps) {
    volatile long done = 0;
    while (done < steps)
        done = done + 1;
    return done;
}

static long evaluate(const struct node *node, long n, tracekit_frame *frame);

static long call(const char *name, unsigned line, long n) {
    const struct function *function = functions;
    while (function->name && strcmp(function->name, name) != 0)
        function++;
    if (!function->name)
        die(line, "no function ", name);
    tracekit_frame frame;
    tracekit_enter(&frame, function->code);
    long result = evaluate(function->body, n, &frame);
    tracekit_leave(&frame); /* (fail) skips this, which does no harm */
    return result;
}

static long attempt(const struct node *node, long n, tracekit_frame *frame) {
    jmp_buf here, *outer = handler;
    if (setjmp(here)) { // NOLINT(cert-err52-cpp)
        handler = outer;
        return evaluate(operand(node, 1), n, frame);
    }
    handler = &here;
    long result = evaluate(operand(node, 0), n, frame);
    handler = outer;
    return result;
}

static long evaluate(const struct node *node, long n, tracekit_frame *frame) {
    const char *word = node->word;
    if (isdigit((unsigned char)*word) || !strcmp(word, "n"))
        return *word == 'n' ? n : strtol(word, NULL, 10);
    if (!strcmp(word, "try"))
        return attempt(node, n, frame);
    if (!strcmp(word, "fail")) {
        if (!handler)
            die(node->line, "failed outside any try", "");
        longjmp(*handler, 1); // NOLINT(cert-err52-cpp)
    }
    long value = evaluate(operand(node, 0), n, frame);
    if (!strcmp(word, "if"))
        return evaluate(operand(node, value ? 1 : 2), n, frame);
    if (!strcmp(word, "do")) {
        for (node = node->first->next; node; node = node->next)
            value = evaluate(node, n, frame);
        return value;
    }
    if (strchr("+-<", *word)) {
        long other = evaluate(operand(node, 1), n, frame);
        return *word == '+' ? value + other : *word == '-' ? value - other : value < other;
    }
    tracekit_line(frame, node->line);
    if (!strcmp(word, "keep"))
        return builtin_keep(value);
    if (!strcmp(word, "work"))
        return builtin_work(value);
    if (!strcmp(word, "print"))
        return printf("%ld\n", value);
    return call(word, node->line, value);
}

// NOLINTEND(misc-no-recursion)

static void load(void) {
    for (struct function *function = functions; peek() != EOF; function++) {
        const struct node *node = parse();
        if (strcmp(node->word, "def") != 0 || function == &functions[MOST_FUNCTIONS - 1])
            die(node->line, "cannot define a function with ", node->word);
        function->name = operand(node, 0)->word;
        function->body = operand(node, 1);
        function->code = tracekit_register(function->name, script_path, node->line);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: interpreter SCRIPT\n", stderr);
        return 2;
    }
    script_path = argv[1];
    tracekit_pause(); /* reading the script is not part of running it */
    script = fopen(script_path, "r");
    if (!script) {
        perror(script_path);
        return 1;
    }
    load();
    fclose(script);
    tracekit_resume();
    call("main", 1, 0);
    return 0;
}
