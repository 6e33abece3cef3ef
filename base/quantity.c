#include "base/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static G_GNUC_PRINTF(1, 2) struct quantity formatted(const char *format, ...) {
    struct quantity result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct quantity quantity_size(int64_t bytes) {
    if (bytes > -1000 && bytes < 1000)
        return formatted("%" PRId64 " B", bytes);
    const char *prefix = "kMGTPE";
    double scaled = (double)bytes / 1000;
    for (; fabs(scaled) >= 999.95; prefix++)
        scaled /= 1000;
    return formatted("%.1f %cB", scaled, *prefix);
}

struct quantity quantity_time(int64_t time_ns) {
    double seconds = fabs((double)time_ns) / 1e9;
    const char *sign = time_ns < 0 ? "-" : "";
    if (time_ns == 0)
        return formatted("0 s");
    if (seconds < 1e-6)
        return formatted("%" PRId64 " ns", time_ns);
    if (seconds < 0.9995e-3)
        return formatted("%s%.0f us", sign, seconds * 1e6);
    if (seconds < 0.9995)
        return formatted("%s%.0f ms", sign, seconds * 1e3);
    if (seconds < 119.95)
        return formatted("%s%.1f s", sign, seconds);
    int64_t whole = (int64_t)(seconds + 0.5);
    if (whole < 3600)
        return formatted("%s%" PRId64 "m %02" PRId64 "s", sign, whole / 60, whole % 60);
    return formatted("%s%" PRId64 "h %02" PRId64 "m", sign, whole / 3600, whole / 60 % 60);
}

struct quantity quantity_count(int64_t count) {
    struct quantity digits = formatted("%" PRId64, count), grouped = {0};
    size_t left = strlen(digits.text), length = 0;
    for (const char *at = digits.text; *at; at++) {
        grouped.text[length++] = *at;
        if (--left > 0 && left % 3 == 0 && *at != '-')
            grouped.text[length++] = ',';
    }
    return grouped;
}

struct quantity quantity_share(int64_t part, int64_t whole) {
    double percent = part && whole ? 100 * (double)part / (double)whole : 0;
    bool needs_tenths = (percent != 0 && fabs(percent) < 9.95) || (percent >= 99.5 && part < whole);
    return formatted("%.*f%%", needs_tenths, percent);
}

struct quantity quantity_counted(int64_t count, const char *noun) {
    return formatted("%s %s%s", quantity_count(count).text, noun, count == 1 ? "" : "s");
}

/* The units of metrics that are sizes or times, under the names that pprof knows. */
static const struct scale {
    const char *names[4];
    int64_t factor; /* in bytes or nanoseconds */
    bool is_time;
} scales[] = {
    {{"bytes", "byte", "b"}, 1, false},
    {{"nanoseconds", "nanosecond", "ns"}, 1, true},
    {{"microseconds", "microsecond", "us", "\u03bcs"}, 1000, true},
    {{"milliseconds", "millisecond", "ms"}, NS_PER_MS, true},
    {{"seconds", "second", "sec", "s"}, NS_PER_SECOND, true},
    {{"minutes", "minute", "min"}, 60 * NS_PER_SECOND, true},
    {{"hours", "hour", "hr"}, 3600 * NS_PER_SECOND, true},
    {{"kilobytes", "kilobyte", "kbyte", "kb"}, INT64_C(1) << 10, false},
    {{"megabytes", "megabyte", "mbyte", "mb"}, INT64_C(1) << 20, false},
    {{"gigabytes", "gigabyte", "gbyte", "gb"}, INT64_C(1) << 30, false},
};

static const struct scale *find_scale(const char *unit) {
    for (const struct scale *scale = scales; scale < scales + G_N_ELEMENTS(scales); scale++)
        for (size_t i = 0; i < G_N_ELEMENTS(scale->names) && scale->names[i]; i++)
            if (g_ascii_strcasecmp(unit, scale->names[i]) == 0)
                return scale;
    return NULL;
}

enum quantity_kind quantity_kind(const char *unit) {
    const struct scale *scale = find_scale(unit);
    if (!scale)
        return QUANTITY_NUMBER;
    return scale->is_time ? QUANTITY_TIME : QUANTITY_SIZE;
}

struct quantity quantity_in(const char *unit, int64_t value) {
    const struct scale *scale = find_scale(unit);
    int64_t scaled;
    if (!scale)
        return quantity_count(value);
    if (__builtin_mul_overflow(value, scale->factor, &scaled))
        return formatted("%s %s", quantity_count(value).text, unit);
    return scale->is_time ? quantity_time(scaled) : quantity_size(scaled);
}

struct quantity quantity_change(const char *unit, int64_t value) {
    return formatted("%s%s", value > 0 ? "+" : "", quantity_in(unit, value).text);
}

struct unit {
    const char *spellings; /* separated by `|` */
    int64_t factor;
};

static const struct unit *find_unit(const struct unit *units, const char *word) {
    g_autofree char *lower = g_ascii_strdown(word, -1);
    for (; units->spellings; units++) {
        g_auto(GStrv) spellings = g_strsplit(units->spellings, "|", -1);
        if (g_strv_contains((const char *const *)spellings, lower))
            return units;
    }
    return NULL;
}

static bool parse(const char *text, const struct unit *units, const char *wanted, int64_t *out,
                  struct error *err) {
    g_autofree char *copy = g_strdup(text);
    g_auto(GStrv) parts = g_regex_split_simple("^\\s*([0-9]+\\.?[0-9]*|\\.[0-9]+)\\s*(\\S*)\\s*$",
                                               g_strstrip(copy), G_REGEX_RAW, 0);
    const struct unit *unit = g_strv_length(parts) >= 3 ? find_unit(units, parts[2]) : NULL;
    if (!unit)
        return error_set(err, "'%s' is not %s", text, wanted);
    long double value = roundl(strtold(parts[1], NULL) * (long double)unit->factor);
    if (value >= 0x1p63L)
        return error_set(err, "'%s' is too large", text);
    *out = (int64_t)value;
    return true;
}

bool quantity_parse_size(const char *text, int64_t *bytes, struct error *err) {
    static const struct unit units[] = {
        {"|b|byte|bytes", 1},
        {"k|kb", 1000},
        {"m|mb", 1000000},
        {"g|gb", 1000000000},
        {"t|tb", 1000000000000},
        {"ki|kib", INT64_C(1) << 10},
        {"mi|mib", INT64_C(1) << 20},
        {"gi|gib", INT64_C(1) << 30},
        {"ti|tib", INT64_C(1) << 40},
        {0},
    };
    return parse(text, units, "a size such as 1MB, 1.5MiB, 200k or 4096", bytes, err);
}

bool quantity_parse_time(const char *text, int64_t *time_ns, struct error *err) {
    static const struct unit units[] = {
        {"ns", 1},
        {"us|µs", 1000},
        {"ms", NS_PER_MS},
        {"|s|sec", NS_PER_SECOND},
        {"m|min", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND},
        {"d", 86400 * NS_PER_SECOND},
        {0},
    };
    return parse(text, units, "a time such as 250ms, 1.5s, 2m or 1h", time_ns, err);
}

bool quantity_parse_in(const char *unit, const char *text, int64_t *value, struct error *err) {
    const struct scale *scale = find_scale(unit);
    bool is_bare = !text[strspn(text, "0123456789. ")];
    if (!scale || (is_bare && scale->factor > 1))
        return quantity_parse_size(text, value, err);
    if (!(scale->is_time ? quantity_parse_time : quantity_parse_size)(text, value, err))
        return false;
    *value /= scale->factor;
    return true;
}

bool quantity_parse_count(const char *text, int64_t *count, struct error *err) {
    return g_ascii_string_to_signed(text, 10, 0, INT64_MAX, count, NULL) ||
           error_set(err, "'%s' is not a whole number such as 10", text);
}

bool quantity_parse_percent(const char *text, int64_t *millionths, struct error *err) {
    static const struct unit units[] = {{"%", 10000}, {0}};
    return parse(text, units, "a percentage such as 10% or 2.5%", millionths, err);
}
