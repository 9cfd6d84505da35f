// Input past the limits in docs/reference/limits.md. Most of a model's limits are tested in
// test_model_preprocess.c.
#include "binding.h"

#include <hdf5.h>
#include <time.h>
#include <unistd.h>

// Far above the usual time even under sanitizers, and far below that of a quadratic reader.
enum { PATIENCE_SECONDS = 20 };

// The file is `start`, then `piece` `count` times with its number for %d, then `end`.
static const struct {
    const char *path, *settings, *start, *piece;
    int count;
    const char *end, *expected;
} excesses[] = {
    {"t.csv", "data = t.csv", "y\n", "1111111111111111", 1000001, "\n",
     "!longer than the limit of 16 MB"},
    {"t.csv", "data = t.csv", "y\n\"", "111111111111111\n", 1100000, "\"\n",
     "!t.csv:2: a quote that opens"},
    {"t.csv", "data = t.csv", "", "A title\n", 200, "y\n1\n", "!no data for y"},
    {"t.json", "data = t.json", "{\"y\":", "[", 1000000, "",
     "!nests past the limit of 2048 levels"},
    {"t.json", "data = t.json", "", "{\"y\":", 1000000, "", "!nests past the limit of 2048 levels"},
};

static const char *repeated(const char *start, const char *piece, int count, const char *end) {
    Text text = {.arena = arena};
    text_printf(&text, "%s", start);
    for (int i = 0; i < count; i++)
        text_printf(&text, piece, i);
    text_printf(&text, "%s", end);
    return text_finish(&text, err);
}

static void expect_quickly(const char *fields, const char *settings, const char *expected) {
    clock_t start = clock();
    expect(fields, settings, expected);
    ck_assert_int_lt((clock() - start) / CLOCKS_PER_SEC, PATIENCE_SECONDS);
}

START_TEST(a_data_file_past_a_limit_is_refused) {
    write_file(excesses[_i].path, repeated(excesses[_i].start, excesses[_i].piece,
                                           excesses[_i].count, excesses[_i].end));
    expect_quickly("real y[N];", excesses[_i].settings, excesses[_i].expected);
}
END_TEST

// The file has no text, so any reading of it would give another message.
START_TEST(a_large_file_is_refused_unread) {
    write_file("t.json", "");
    ck_assert_int_eq(truncate("t.json", 500000001), 0);
    expect("real y[N];", "data = t.json", "!t.json: the file is larger than the limit of 500 MB");
}
END_TEST

START_TEST(a_large_dataset_is_refused_unread) {
    hid_t file = H5Fcreate("t.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(2, (hsize_t[]){1 << 16, 1 << 15}, NULL);
    hid_t y = H5Dcreate2(file, "y", H5T_NATIVE_CHAR, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    ck_assert(H5Dclose(y) >= 0 && H5Sclose(space) >= 0 && H5Fclose(file) >= 0);
    expect_quickly("real y[N][K];", "data = t.h5", "!more values than the limit of 2147483647");
}
END_TEST

START_TEST(a_configuration_past_a_limit_is_refused) {
    expect_quickly("real y;", repeated("[data]\n", "y%d = 1\n", 4096, ""),
                   "!more keys than the limit of 4096");
    expect_quickly("real y;", repeated("", "; a long comment\n", 1000000, ""),
                   "!larger than the limit of 16 MB");
    expect_quickly("real y[N];", "[sizes]\nN = 2147483648", "!from 0 to 2147483647");
}
END_TEST

START_TEST(a_long_list_is_read_in_linear_time) {
    clock_t start = clock();
    assert_ok(bind_data("int y[N];", repeated("[data]\ny = ", "%d,\n", 300000, "")));
    ck_assert_int_lt((clock() - start) / CLOCKS_PER_SEC, PATIENCE_SECONDS);
    ck_assert_int_eq(((const int32_t *)bound)[299999], 299999);
}
END_TEST

START_TEST(a_model_past_a_limit_is_refused) {
    for (int i = 0; i < 256; i++)
        write_file(arena_printf(arena, err, "%d.h", i), "");
    expect_quickly(repeated("\n", "#include \"%d.h\"\n", 256, ""), "", "!the limit of 256 files");
    expect_quickly(repeated("\n#define F(", "a%d, ", 127, "z)\n"), "", "!at most 127 names");
}
END_TEST

START_TEST(code_past_a_limit_is_refused) {
    const char *const functions[][2] = {
        {repeated("real f(real x) { return x", " + x", 2001, "; }"),
         "past the limit of 2000 operators"},
        {repeated("real g(real x", ", real a%d", 64,
                  repeated(") { return x; } real f(real x) { return g(x", ", 1", 64, "); }")),
         "past the limit of 64 arguments"},
    };
    write_file(
        "m.cl",
        arena_printf(
            arena, err,
            "#include <simrun/posterior.h>\ntypedef struct { real mu; } Params; %s\n"
            "real log_prior(shared const Params *p, global const Data *d) { return f(p->mu); }",
            functions[_i][0]));
    assert_refused(bind_files(""), functions[_i][1]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_data_file_past_a_limit_is_refused, 0, LENGTH(excesses));
    tcase_add_test(tests, a_large_file_is_refused_unread);
    tcase_add_test(tests, a_large_dataset_is_refused_unread);
    tcase_add_test(tests, a_configuration_past_a_limit_is_refused);
    tcase_add_test(tests, a_long_list_is_read_in_linear_time);
    tcase_add_test(tests, a_model_past_a_limit_is_refused);
    tcase_add_loop_test(tests, code_past_a_limit_is_refused, 0, 2);
}
