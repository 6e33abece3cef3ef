/* What the user did: a key, or something with the mouse. */
#pragma once

/* A key is its character, or one of these. */
enum key {
    INPUT_ENTER = '\n',
    INPUT_ESCAPE = 27,
    INPUT_NOTHING = 0x110000,
    INPUT_RESIZE,
    INPUT_CLOSED, /* the terminal has gone */
    INPUT_BACKSPACE,
    INPUT_UP,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_PRESS,
    INPUT_RELEASE,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
};

struct input {
    int key;
    int x, y; /* of the mouse */
};
