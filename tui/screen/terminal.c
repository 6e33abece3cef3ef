#include "tui/screen/terminal.h"

#include "tui/screen/palette.h"

#include <curses.h>
#include <fcntl.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25 };

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS};

/* A signal handler can reach nothing else, and may not call ncurses. */
static struct {
    SCREEN *screen;
    FILE *keyboard;
    struct termios modes;
    char farewell[256]; /* undoes what ncurses has sent */
    struct sigaction earlier[NSIG];
    volatile sig_atomic_t is_lent;
    attr_t attributes[STYLES];
    MEVENT mouse[8]; /* ncurses reports a burst of events at once, newest first */
    size_t mouse_count;
} terminal;

/* The capture may be coming on standard input. */
static int open_keyboard(void) {
    return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

static const char *capability(const char *name) {
    const char *text = tigetstr(name);
    return text && (intptr_t)text != -1 ? text : "";
}

bool terminal_check(struct error *err) {
    static const char advice[] = "`tracekit summary` and `tracekit leaks` print text instead";
    int keyboard = isatty(STDOUT_FILENO) ? open_keyboard() : -1, status;
    if (keyboard < 0)
        return error_set(err, "tui needs a terminal; %s", advice);
    close(keyboard);
    bool usable = setupterm(NULL, STDOUT_FILENO, &status) == OK && *capability("cup");
    del_curterm(cur_term);
    const char *name = g_getenv("TERM");
    return usable || error_set(err, "tui cannot draw with TERM=%s; try TERM=xterm-256color. %s",
                               name ? name : "", advice);
}

static void end_by_signal(int number) {
    if (terminal.is_lent && (number == SIGINT || number == SIGQUIT))
        return; /* it is for the program that has the terminal */
    tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
    (void)!write(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell));
    sigaction(number, &terminal.earlier[number], NULL);
    raise(number);
}

bool terminal_open(struct error *err) {
    tcgetattr(STDOUT_FILENO, &terminal.modes);
    terminal.keyboard = fdopen(open_keyboard(), "r");
    terminal.screen = terminal.keyboard ? newterm(NULL, stdout, terminal.keyboard) : NULL;
    if (!terminal.screen)
        return error_set(err, "cannot use the terminal");
    g_snprintf(terminal.farewell, sizeof terminal.farewell, "%s%s%s%s%s",
               *capability("kmous") ? "\033[?1000;1006l" : "", capability("sgr0"),
               capability("cnorm"), capability("rmkx"), capability("rmcup"));
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        struct sigaction *earlier = &terminal.earlier[fatal_signals[i]];
        if (sigaction(fatal_signals[i], NULL, earlier) == 0 && earlier->sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = end_by_signal}, NULL);
    }
    memory_before_exhausted(terminal_close);
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    palette_prepare(terminal.attributes);
    return true;
}

void terminal_close(void) {
    if (terminal.screen) {
        endwin();
        g_clear_pointer(&terminal.screen, delscreen);
        for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
            sigaction(fatal_signals[i], &terminal.earlier[fatal_signals[i]], NULL);
    }
    g_clear_pointer(&terminal.keyboard, fclose);
}

void terminal_clear(struct canvas *canvas) {
    canvas->unicode = g_get_charset(NULL);
    canvas_clear(canvas, COLS, LINES);
}

void terminal_show(const struct canvas *canvas) {
    erase();
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            const struct cell *cell = canvas_cell(canvas, x, y);
            attrset(terminal.attributes[cell->style]);
            mvaddstr(y, x, cell->text);
        }
    }
    attrset(A_NORMAL);
    refresh();
}

static struct input next_mouse_input(void) {
    static const struct {
        mmask_t state;
        int key;
    } actions[] = {{BUTTON1_PRESSED, INPUT_PRESS},
                   {BUTTON1_RELEASED, INPUT_RELEASE},
                   {BUTTON4_PRESSED, INPUT_WHEEL_UP},
                   {BUTTON5_PRESSED, INPUT_WHEEL_DOWN}};
    MEVENT event = terminal.mouse[--terminal.mouse_count];
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (event.bstate & actions[i].state)
            return (struct input){actions[i].key, event.x, event.y};
    return (struct input){.key = INPUT_NOTHING};
}

struct input terminal_read(int wait_ms) {
    static const int keys[][2] = {
        {KEY_UP, INPUT_UP},         {KEY_DOWN, INPUT_DOWN},
        {KEY_LEFT, INPUT_LEFT},     {KEY_RIGHT, INPUT_RIGHT},
        {KEY_PPAGE, INPUT_PAGE_UP}, {KEY_NPAGE, INPUT_PAGE_DOWN},
        {KEY_HOME, INPUT_HOME},     {KEY_END, INPUT_END},
        {KEY_ENTER, INPUT_ENTER},   {KEY_BACKSPACE, INPUT_BACKSPACE},
        {KEY_RESIZE, INPUT_RESIZE}, {KEY_SLEFT, '{'},
        {KEY_SRIGHT, '}'},
    };
    if (terminal.mouse_count)
        return next_mouse_input();
    wint_t code;
    timeout(wait_ms);
    int kind = get_wch(&code);
    if (kind == ERR)
        return (struct input){.key =
                                  isatty(fileno(terminal.keyboard)) ? INPUT_NOTHING : INPUT_CLOSED};
    if (kind == OK && code == '\f')
        clearok(curscr, TRUE);
    if (kind == OK)
        return (struct input){.key = code == 0x7f || code == '\b' ? INPUT_BACKSPACE : (int)code};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if ((int)code == keys[i][0])
            return (struct input){.key = keys[i][1]};
    while (code == KEY_MOUSE && terminal.mouse_count < G_N_ELEMENTS(terminal.mouse) &&
           getmouse(&terminal.mouse[terminal.mouse_count]) == OK)
        terminal.mouse_count++;
    return terminal.mouse_count ? next_mouse_input() : (struct input){.key = INPUT_NOTHING};
}

static void take_keyboard(void *unused) {
    (void)unused;
    dup2(fileno(terminal.keyboard), STDIN_FILENO);
}

bool terminal_run(char **words, struct error *err) {
    g_autoptr(GError) failure = NULL;
    endwin();
    terminal.is_lent = true;
    bool ran = g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                            take_keyboard, NULL, NULL, NULL, NULL, &failure);
    terminal.is_lent = false;
    refresh();
    return ran || error_set(err, "%s", failure->message);
}
