#include "base/digits.h"

/* Each spells `s` followed by every run of so many digits. */
/* clang-format off */
#define PLUS_1(s) s "0" s "1" s "2" s "3" s "4" s "5" s "6" s "7" s "8" s "9"
#define PLUS_2(s) PLUS_1(s "0") PLUS_1(s "1") PLUS_1(s "2") PLUS_1(s "3") PLUS_1(s "4") \
                  PLUS_1(s "5") PLUS_1(s "6") PLUS_1(s "7") PLUS_1(s "8") PLUS_1(s "9")
#define PLUS_3(s) PLUS_2(s "0") PLUS_2(s "1") PLUS_2(s "2") PLUS_2(s "3") PLUS_2(s "4") \
                  PLUS_2(s "5") PLUS_2(s "6") PLUS_2(s "7") PLUS_2(s "8") PLUS_2(s "9")
#define PLUS_4(s) PLUS_3(s "0") PLUS_3(s "1") PLUS_3(s "2") PLUS_3(s "3") PLUS_3(s "4") \
                  PLUS_3(s "5") PLUS_3(s "6") PLUS_3(s "7") PLUS_3(s "8") PLUS_3(s "9")
/* clang-format on */

const char digit_quads[] = PLUS_4("") "   "; /* read four bytes at a time, from within a quad */
