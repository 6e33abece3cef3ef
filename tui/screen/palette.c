#include "tui/screen/palette.h"

enum { USUAL = -1 }; /* the terminal's own colour */

/* Text keeps the terminal's background, in colours that read on white and on black. Bars set both
 * of theirs. */
static const struct look {
    attr_t always, without_colour;
    short of_256[2], of_8[2];
} looks[STYLES] = {
    [STYLE_BOLD] = {.always = A_BOLD},
    [STYLE_DIM] = {.always = A_DIM},
    [STYLE_SELECTED] = {.always = A_REVERSE | A_BOLD},
    [STYLE_ACCENT] = {0, 0, {32, USUAL}, {COLOR_CYAN, USUAL}},
    [STYLE_UP] = {.always = A_BOLD, 0, {166, USUAL}, {COLOR_RED, USUAL}},
    [STYLE_DOWN] = {0, 0, {30, USUAL}, {COLOR_GREEN, USUAL}},
    [STYLE_WARNING] = {0, A_REVERSE, {16, 221}, {COLOR_BLACK, COLOR_YELLOW}},
    [STYLE_BAR_MINE] = {0, A_UNDERLINE | A_BOLD, {16, 111}, {COLOR_WHITE, COLOR_BLUE}},
    [STYLE_BAR_PACKAGE] = {0, A_UNDERLINE, {16, 151}, {COLOR_BLACK, COLOR_GREEN}},
    [STYLE_BAR_STDLIB] = {0, A_UNDERLINE, {16, 249}, {COLOR_BLACK, COLOR_WHITE}},
    [STYLE_BAR_NATIVE] = {0, A_UNDERLINE, {16, 183}, {COLOR_WHITE, COLOR_MAGENTA}},
    [STYLE_BAR_NONE] = {0, A_UNDERLINE, {16, 246}, {COLOR_BLACK, COLOR_WHITE}},
    [STYLE_BAR_UP] = {0, A_UNDERLINE | A_BOLD, {16, 215}, {COLOR_BLACK, COLOR_YELLOW}},
    [STYLE_BAR_DOWN] = {0, A_UNDERLINE, {16, 80}, {COLOR_BLACK, COLOR_CYAN}},
};

void palette_prepare(attr_t attributes[STYLES]) {
    const char *refusal = g_getenv("NO_COLOR");
    bool coloured =
        !(refusal && *refusal) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLES; style++) {
        const struct look *look = &looks[style];
        const short *pair = COLORS == 256 ? look->of_256 : look->of_8;
        bool paired =
            coloured && pair[0] != pair[1] && init_pair((short)style, pair[0], pair[1]) == OK;
        attributes[style] = look->always | (paired ? COLOR_PAIR(style) : look->without_colour);
    }
}
