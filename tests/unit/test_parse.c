#include "support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "base/parse.h"

START_TEST(counts_are_exact) {
    static const struct {
        const char *text;
        uint64_t count;
    } cases[] = {
        {"0", 0},
        {"+7", 7},
        {"010", 10},
        {"8.0", 8},
        {"1e6", 1000000},
        {"2.5E+3", 2500},
        {"1.000e3", 1000},
        {"1200e-2", 12},
        {"9007199254740993", 9007199254740993U},
        {"18446744073709551615", UINT64_MAX},
        {"1.8446744073709551615e19", UINT64_MAX},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        uint64_t count;
        ck_assert_msg(parse_count(cases[i].text, &count), "%s", cases[i].text);
        ck_assert_uint_eq(count, cases[i].count);
    }
}
END_TEST

START_TEST(other_text_is_no_count) {
    static const char *const texts[] = {"",
                                        "-1",
                                        "1.5",
                                        "1e-1",
                                        "1.000",
                                        "1,000",
                                        "1 000",
                                        " 1",
                                        "0x10",
                                        "inf",
                                        "nan",
                                        "1e",
                                        "e3",
                                        ".",
                                        "18446744073709551616",
                                        "1e20",
                                        "1e99999999999999999999"};
    uint64_t count;
    for (size_t i = 0; i < LENGTH(texts); i++)
        ck_assert_msg(!parse_count(texts[i], &count), "'%s' was accepted", texts[i]);
}
END_TEST

START_TEST(numbers_are_decimal_and_whole_texts) {
    static const char *const texts[] = {"", "1.5x", "0x1p3", "1e999", "nan(1)", "1,5", " 1", "--1"};
    double value;
    for (size_t i = 0; i < LENGTH(texts); i++)
        ck_assert_msg(!parse_number(texts[i], &value), "'%s' was accepted", texts[i]);
    ck_assert(parse_number("-Infinity", &value) && value == -INFINITY);
    ck_assert(parse_number("NaN", &value) && isnan(value));
    ck_assert(parse_number("1e-999", &value) && value == 0);
    ck_assert_str_eq(number_text(0.1).chars, "0.1");
}
END_TEST

START_TEST(written_numbers_read_back) {
    uint64_t state = 1;
    for (int i = 0; i < 2000; i++) {
        double value = ldexp(next_uniform(&state) - 0.5, i - 1000), value_read;
        ck_assert(parse_number(number_text(value).chars, &value_read) && value_read == value);
        ShortText text;
        uint64_t count = state >> (i % 64), count_read;
        snprintf(text.chars, sizeof text.chars, "%" PRIu64, count);
        ck_assert(parse_count(text.chars, &count_read) && count_read == count);
    }
}
END_TEST

START_TEST(durations_take_units_or_clock_times) {
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"45", 45},           {"90m", 5400},         {"1.5 Hours", 5400},
                {"2d", 172800},       {"1e-2s", 0.01},       {"01:02:03", 3723},
                {"48:00:00", 172800}, {"1-00:00:01", 86401}, {"None", INFINITY}};
    static const char *const bad[] = {"",     "10:00", "1:60:00", "-5",     "5ms",  "1h30m", "m",
                                      "0x10", "inf",   "1,5h",    "1:2:3:", "1::3", "1e999"};
    double seconds;
    for (size_t i = 0; i < LENGTH(good); i++)
        ck_assert_msg(parse_duration(good[i].text, &seconds) && seconds == good[i].seconds,
                      "'%s' was misread", good[i].text);
    for (size_t i = 0; i < LENGTH(bad); i++)
        ck_assert_msg(!parse_duration(bad[i], &seconds), "'%s' was accepted", bad[i]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, durations_take_units_or_clock_times);
    tcase_add_test(tests, counts_are_exact);
    tcase_add_test(tests, other_text_is_no_count);
    tcase_add_test(tests, numbers_are_decimal_and_whole_texts);
    tcase_add_test(tests, written_numbers_read_back);
}
