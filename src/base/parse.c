#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/spelling.h"

static const char decimal_digits[] = "0123456789";

bool parse_number(const char *text, double *value) {
    // strtod would also take leading space, hexadecimal and nan(...).
    if ((unsigned char)text[0] <= ' ' || strpbrk(text, "xX("))
        return false;
    char *end;
    errno = 0;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && !(errno == ERANGE && isinf(*value));
}

ShortText number_text(double value) {
    ShortText text;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text.chars, sizeof text.chars, "%.*g", digits, value);
        if (strtod(text.chars, NULL) == value)
            break;
    }
    return text;
}

static bool push_digit(uint64_t *count, int digit) {
    return !__builtin_mul_overflow(*count, 10, count) &&
           !__builtin_add_overflow(*count, digit, count);
}

bool parse_count(const char *text, uint64_t *count) {
    double rounded;
    if (!parse_number(text, &rounded) || !isfinite(rounded) || text[0] == '-')
        return false;
    text += text[0] == '+';
    size_t whole_digits = strspn(text, decimal_digits), length = strcspn(text, "eE");
    if (!text[length] && length == whole_digits + strlen(".000"))
        return false;
    long exponent = text[length] ? strtol(text + length + 1, NULL, 10) : 0;
    if (exponent < -1000 || exponent > 1000)
        return false;

    long places = (long)whole_digits + exponent; // digits still to come before the point
    *count = 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] != '.' && !(places-- > 0 ? push_digit(count, text[i] - '0') : text[i] == '0'))
            return false;
    for (; places > 0; places--)
        if (!push_digit(count, 0))
            return false;
    return true;
}

static bool parse_clock_time(const char *text, double *seconds) {
    static const double lengths[] = {86400, 3600, 60, 1};
    static const char endings[] = "-::";
    *seconds = 0;
    for (size_t part = strchr(text, '-') ? 0 : 1; part < LENGTH(lengths); part++) {
        size_t digits = strspn(text, decimal_digits);
        double count = strtod(text, NULL);
        if (digits == 0 || text[digits] != endings[part] || (part >= 2 && count >= 60))
            return false;
        *seconds += count * lengths[part];
        text += digits + 1;
    }
    return true;
}

bool parse_duration(const char *text, double *seconds) {
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{"s sec secs second seconds", 1},
                 {"m min mins minute minutes", 60},
                 {"h hr hrs hour hours", 3600},
                 {"d day days", 86400}};
    *seconds = INFINITY;
    if (strcasecmp(text, "none") == 0)
        return true;
    if (strchr(text, ':'))
        return parse_clock_time(text, seconds) && isfinite(*seconds);
    char *end, unit[8] = "";
    *seconds = strtod(text, &end);
    if (!strspn(text, ".0123456789") || end == text || strpbrk(text, "xX") || !isfinite(*seconds))
        return false;
    end += strspn(end, " \t");
    if (strlen(end) >= sizeof unit)
        return false;
    for (size_t i = 0; end[i]; i++)
        unit[i] = (char)tolower((unsigned char)end[i]);
    for (size_t i = 0; *unit && i < LENGTH(units); i++) {
        if (word_among(unit, units[i].names)) {
            *seconds *= units[i].seconds;
            return true;
        }
    }
    return !*unit;
}

bool parse_truth(const char *text, bool *truth) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *truth = i % 2;
            return true;
        }
    }
    return false;
}
