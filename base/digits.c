#include "base/digits.h"

#define ADD_1(s) s "0" s "1" s "2" s "3" s "4" s "5" s "6" s "7" s "8" s "9"
#define ADD_2(s)                                                                                   \
    ADD_1(s "0")                                                                                   \
    ADD_1(s "1") ADD_1(s "2") ADD_1(s "3") ADD_1(s "4") ADD_1(s "5") ADD_1(s "6") ADD_1(s "7")     \
        ADD_1(s "8") ADD_1(s "9")
#define ADD_3(s)                                                                                   \
    ADD_2(s "0")                                                                                   \
    ADD_2(s "1") ADD_2(s "2") ADD_2(s "3") ADD_2(s "4") ADD_2(s "5") ADD_2(s "6") ADD_2(s "7")     \
        ADD_2(s "8") ADD_2(s "9")
#define ADD_4(s)                                                                                   \
    ADD_3(s "0")                                                                                   \
    ADD_3(s "1") ADD_3(s "2") ADD_3(s "3") ADD_3(s "4") ADD_3(s "5") ADD_3(s "6") ADD_3(s "7")     \
        ADD_3(s "8") ADD_3(s "9")

const char digit_quads[] = ADD_4("") "   "; /* read four bytes at a time, from anywhere in a quad */
