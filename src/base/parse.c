#include "base/parse.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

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
