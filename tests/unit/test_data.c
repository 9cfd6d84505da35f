#include "binding.h"

#include <hdf5.h>
#include <hdf5_hl.h>
#include <unistd.h>

#include "base/files.h"

#define DEFAULT_K "\n#ifndef K\n#define K 2\n#endif\n"

// The lines of [data] start at line 4 of run.ini.
static const struct {
    const char *fields, *lines, *expected;
} inline_cases[] = {
    {"real y[N], s;", "y = 1, -2.5e1, Inf,\ns = 0.5", "y: 1 -25 inf; s: 0.5"},
    {"char c[2]; uchar u; uint n; bool b[2];", "c = -128, 127\nu = 255\nn = 1e3\nb = yes, 0",
     "c: -128 127; u: 255; n: 1000; b: 1 0"},
    {"real X[N][2];", "X = 1,2, 3,4, 5,6", "X: 1 2 3 4 5 6"},
    {"real C[K][K], v[K] DEFAULT(K);", "C = 1, 2, 3, 4", "C: 1 2 3 4; v: 2 2"},
    {"real A[M][K], B[N][K], y[N], v[M] DEFAULT(0);", "A = 1, 2\nB = 3, 4\ny = 5",
     "A: 1 2; B: 3 4; y: 5; v: 0"},
    {DEFAULT_K "real X[N][K], v[N] DEFAULT(0);", "X = 1, 2, 3, 4", "X: 1 2 3 4; v: 0 0"},
    {DEFAULT_K "real X[2][K];", "X = 1, 2, 3, 4, 5, 6", "X: 1 2 3 4 5 6"},
    {"real X[N][K];", "X = 1, 2, 3, 4", "![sizes]"},
    {"real X[N][K];", "X = [[1, 2],\n[3, 4]]", "X: 1 2 3 4"},
    {"real X[N][K] MISSING;", "X = [\n  [NaN, 2], # first\n  [3, 4]\n]\n[run]", "X: nan 2 3 4"},
    {"real v[N] DEFAULT(2);", "[sizes]\nN = \"0.2e1\"", "v: 2 2"},
    {"real v[N] DEFAULT(2);", "N = 3", "v: 2 2 2"},
    {"struct { real x; char c[2]; } a[N];", "a_x = 1, 2\na_c = 3, 4, 5, 6",
     "a_x: 1 2; a_c: 3 4 5 6"},
    {"real a BETWEEN(0.1, 0.7), b BETWEEN(0.1, 0.7);", "a = 0.1\nb = 0.7", "a: 0.1; b: 0.7"},
    {"real y[N] MISSING LOWER(0);", "y = NA, 1", "y: nan 1"},
    {"real a, b DEFAULT(2 * d->a), c DERIVED LOWER(1);", "a = 3", "a: 3; b: 6; c: 0"},
    {"int g[N] CATEGORY(G);", "g = 10, 9, -1, 10", "g: 2 1 0 2"},
    {"int g[N] CATEGORY(G);", "g = 10, 9, b, \"a, z\", C", "g: 0 1 4 3 2"},
    {"int home[N] CATEGORY(T), away[N] CATEGORY(T);", "home = c, a\naway = b, c",
     "home: 2 0; away: 1 2"},

    {"real sigma;", "sigam = 1",
     "!run.ini:4: the model's Data has no field 'sigam'; did you mean 'sigma'?"},
    {"real x, y;", "x = 1", "!run.ini: no data for y (m.cl:2)"},
    {"real x DERIVED;", "x = 1", "!run.ini:4: x is DERIVED"},
    {"real y[N];", "y = 1,\n  2,\n\n  3O", "!run.ini:7: y[2] is '3O', which is not a number"},
    {"real y[N];", "y = 1 2 3", "!put commas between values"},
    {"real y[N];", "y = 1,5, 2,5", "!only some commas have a space"},
    {"real y[N];", "y = [1,5, 2,5]", "!only some commas have a space"},
    {"real y[N];", "y = 1, NaN", "!y[1] is NaN; give a number, or mark y MISSING"},
    {"real s;", "s = 0,5", "!write a decimal with a point"},
    {"real s;", "s = 1e39", "!s is 1e39, too large for single precision"},
    {"real s;", "s = 1e999", "!that double precision can hold"},
    {"int n;", "n = 2.5", "!n is 2.5, but its type, int, holds whole numbers"},
    {"int n;", "n = 2147483648", "!from -2147483648 to 2147483647"},
    {"uchar n;", "n = -1", "!from 0 to 255"},
    {"bool b;", "b = 2", "!from 0 to 1"},
    {"int n;", "n = NA", "!or mark n MISSING"},
    {"bool b;", "b = NA", "!only a real or an int marked MISSING"},
    {"int n[N] MISSING LOWER(0);", "n = NA, 1", "n: -2.147484e+09 1"},
    {"int g[N] CATEGORY(G) MISSING;", "g = b, NA, a", "g: 1 -2.147484e+09 0"},
    {"int n[N], y[N] UPPER(d->n);", "n = 3, 1\ny = 3, 1", "n: 3 1; y: 3 1"},
    {"int n[N], y[N] UPPER(d->n);", "n = 3, 1\ny = 1, 2", "!y[1] is 2, but it must be at most 1"},
    {"int g[N];", "g = north", "!mark g CATEGORY"},
    {"int g[N] CATEGORY(G);", "g = a, NA", "!a CATEGORY cannot be missing"},
    {"int g[N] CATEGORY(G);", "g = caf\xE9", "!not UTF-8"},
    {"int g[N] CATEGORY(G);", "g = a, b\n[sizes]\nG = 3", "!the number of labels in g"},
    {"real x[N], y[N];", "x = 1, 2\ny = 1", "!the length of x"},
    {"real x[N], y[N];", "x = 1, 2\ny = 1", "!the length of y"},
    {"real X[N][2];", "X = 1, 2, 3",
     "!X has 3 values, but the model declares X[N][2], which holds a multiple of 2"},
    {"real y[N];", "N = 2.5\ny = 1", "!run.ini:4: N is 2.5, but a size is a whole number"},
    {"real v[N] DEFAULT(0);", "N = 1.000", "!with no thousands separator"},
    {"real v[N] DEFAULT(0);", "N = yes", "!a size is a whole number"},
    {"real v[N] DEFAULT(0);", "[sizes]\nN = 1.000", "!run.ini:5: the size N must be a whole"},
    {"real v[N] DEFAULT(0);", "[sizes]\nN = 2.00000000000000001", "!with no fraction"},
    {"real y[N];", "y = 1,000,2,000", "!the comma before 000 may be part of a number"},
    {"real X[N][2];", "X = 1,05, 2,5", "!the comma before 05"},
    {"real X[N][K];", "X = [[1, 2]\nK = 2", "!run.ini:4: this is not valid JSON: "},
    {"real y[N] UPPER(1);", "y = 1, 1.0000002",
     "!y[1] is 1.0000002, but it must be at most 1 (m.cl:2)"},
    {"int n, k[N] BETWEEN(0, d->n);", "n = 3\nk = 3, 4",
     "!run.ini:5: k[1] is 4, but it must be at most 3"},
    {"real s DEFAULT(-1) LOWER(0);", "", "!m.cl:2: s is -1 by DEFAULT, but it must be at least 0"},
    {"real s;", "s = @", "!write @FILE or @FILE:NAME"},
    {"real s;", "s = @none.csv", "!run.ini:4: cannot read 'none.csv': No such file"},
    {"real s;", "s = @.", "!it is a folder"},
};

START_TEST(inline_values_are_bound_or_refused) {
    expect(inline_cases[_i].fields, arena_printf(arena, err, "[data]\n%s", inline_cases[_i].lines),
           inline_cases[_i].expected);
}
END_TEST

static const struct {
    const char *fields, *file, *expected;
} json_cases[] = {
    {"real X[N][K]; int n;", "\xEF\xBB\xBF{\"X\": [[1, 2.5], [3, 4]], \"n\": 7.0, \"N\": 2}",
     "X: 1 2.5 3 4; n: 7"},
    {"real y[N] MISSING;", "{\"y\": [\"NaN\", NaN, null, \"-Inf\", Infinity, \"2\", true]}",
     "y: nan nan nan -inf inf 2 1"},
    {"real y[N], s, v[K] DEFAULT(0);", "{\"y\": 1, \"s\": [2], \"K\": [2]}", "y: 1; s: 2; v: 0 0"},
    {"real y[N];",
     "{\"a\": {\"y\": [[1], 2], \"N\": \"\\\"y\"}, \"N\": [4, 5], \"y\": [3], \"a\": "
     "99999999999999999999}",
     "y: 3"},
    {"int g[N] CATEGORY(G);", "{\"g\": [20, 3, 3.0, \"20\"]}", "g: 1 0 0 1"},
    {"real y[N]; bool b[N];",
     "# \"y\": [\r\n{\t\"y\": [1e0,// 7,\r\n  2# 8\r\n], \"b\": [TRUE, False], \"a\": \"#//\"}",
     "y: 1 2; b: 1 0"},
    {"real y[N] MISSING;", "{\"y\": [NA, nan, -inf]}", "y: nan nan -inf"},
    {"real y[N], X[N][2], Z[2][N];", "{\"y\": [], \"X\": [], \"Z\": [[], []]}", "y:; X:; Z:"},
    {"real y[N], X[N][K];", "{\"y\": [], \"X\": []}", "!nothing sets the size K"},
    {"real y[N], x[N];", "{\"y\": [], \"x\": [1]}", "!but 0 from the length of y"},
    {"real y;", "{\"y\": []}", "!y has 0 values, but the model declares one number"},
    {"real X[N][K];", "{\"X\": [[], [1]]}", "!X is ragged"},
    {"real y[N];", "{\"y\": {\"2\": 5, \"10\": 6, \"0\": 7}}", "y: 5 6 7"},
    {"real y[N], x[N];", "{\"y\": {\"a\": 1, \"b\": 2},\n\"x\": {\"b\": 1, \"a\": 2}}",
     "!d.json:2: the rows of x do not line up"},
    {"real y[N];", "{\"y\": {\"0\": 1, \"0\": 2}}", "!a key of y is repeated"},
    {"int g[N] CATEGORY(G);", "{\"g\": [\"NA\", \"EU\"]}", "g: 1 0"},
    {"int g[N] CATEGORY(G);", "{\"g\": [\"NA\", 2]}", "!cannot be missing"},
    {"int g[N] CATEGORY(G);", "{\"g\": [NA, \"EU\"]}", "!cannot be missing"},

    {"real y[N] LOWER(0);", "# 1\n{\"y\": [ # 2\n-1]}", "!d.json:3: y[0] is -1"},
    {"real y[N];", "{\"y\": [\"1,5\"]}", "!write it with a decimal point"},
    {"real y[N];", "{\"N\": 3,\n\"y\": [1, 2]}", "!d.json:1"},
    {"real y[N];", "{\"N\": 3,\n\"y\": [1, 2]}", "!d.json:2"},
    {"real y[N] LOWER(0);", "{\"a\": \"y\",\n\"y\": [\n1,\n-0.1\n]}",
     "!d.json:4: y[1] is -0.1, but"},
    {"real y[N];", "{\"y\": [1,\nnull]}", "!d.json:2: y[1] is 'null'; give a number"},
    {"real y[N];", "{\"y\": [1],\n\"y\": [2]}", "!d.json:2: y is repeated; line 1"},
    {"real y[N];", "{\"y\": [1,\n2,]}", "!d.json:2: this is not valid JSON at column 3"},
    {"real y[N];", "{\"é\": [NaN, NA, 1 23]}", "!d.json:1: this is not valid JSON at column 19"},
    {"real y[N];", "{\"y\": # first\n[NaN 2]}", "!\n    [NaN 2]}\n         ^"},
    {"real y[N];", "{\"y\": [1, 2\n\n", "!d.json:1: this is not valid JSON at column 11"},
    {"real y[N];", "[{\"y\": 1}]", "!expected one object of names"},
    {"real y[N];", "{\"y\": [{\"v\": 1}]}", "!y holds an object"},
    {"real y[N];", "{\"y\": [1, [2]]}", "!y is ragged"},
    {"real y[N];", "{\"Y\": [1]}", "!the nearest name in 'd.json' is 'Y'"},
    {"real y[N];", "{\"y\": [[[[[[[[[1]]]]]]]]]}", "!more axes than the limit of 8"},
    {"real X[N][K];", "{\"X\": [[1, 2],\n[3]]}",
     "!d.json:2: X is ragged: this row has length 1, but the first has 2"},
    {"real X[N][2];", "{\"X\": [1, 2, 3, 4]}", "!X has 4 values, but the model declares X[N][2]"},
    {"real X[3][2];", "{\"X\": [[1, 2, 3], [4, 5, 6]]}", "!the number of rows of X"},
    {"int g[N] CATEGORY(G);", "{\"g\": [9007199254740993]}", "!too large to be exact"},
};

START_TEST(json_is_bound_or_refused) {
    write_file("d.json", json_cases[_i].file);
    expect(json_cases[_i].fields, "data = d.json", json_cases[_i].expected);
}
END_TEST

START_TEST(a_field_comes_from_one_place) {
    write_file("a.csv", "x,y,w\n1,2,oops\n");
    write_file("b.JSON", "{\"y\": [3], \"z\": [4], \"X\": [5]}");
    write_file("c.csv", "X\n6\n");
    write_file("bare.json", "[7]");
    const char *fields = "real x[N], y[N], w[N] DERIVED;";
    expect(fields, "data = a.csv, b.JSON", "!run.ini:3: y is in both 'a.csv' and 'b.JSON'");
    expect(fields, "data = a.csv, b.JSON\n[data]\ny = @b.JSON:z", "x: 1; y: 4; w: 0");
    expect(fields, "data = c.csv, a.csv", "x: 1; y: 2; w: 0");
    expect(fields, "[data]\nx = @bare.json\ny = @b.JSON", "x: 7; y: 3; w: 0");
    expect(fields, "[data]\nx = @b.JSON:zz", "!nothing named 'zz'; did you mean 'z'?");
}
END_TEST

// `field` has a DEFAULT, and the file has a column `name`.
static const struct {
    const char *field, *name;
    bool is_near;
} near_names[] = {
    {"weight", "weights", true},
    {"weights", "Weight", true},
    {"weight", "wieght", true},
    {"weight", "weight (kg)", true},
    {"sd", "sds", true},
    {"density", "densities", true},
    {"prior_scale", "PriorScale", true},
    {"offset", "ofset", true},
    {"y", "z", false},
    {"beta1", "beta2", false},
    {"x_min", "x_max", false},
    {"weight", "width", false},
};

START_TEST(a_near_miss_of_a_field_with_a_default_is_refused) {
    const char *field = near_names[_i].field, *name = near_names[_i].name;
    const char *fields = arena_printf(arena, err, "real x[N], %s[N] DEFAULT(1);", field);
    write_file("t.csv", arena_printf(arena, err, "x,%s\n2,3\n", name));
    const char *kept = arena_printf(arena, err, "x: 2; %s: 1", field);
    expect(fields, "data = t.csv", near_names[_i].is_near ? "!may be meant for the field" : kept);
    expect(fields, arena_printf(arena, err, "data = t.csv\n[data]\n%s = DEFAULT", field), kept);
    expect(fields, arena_printf(arena, err, "data = t.csv\n[data]\nx = @t.csv:%s", name),
           arena_printf(arena, err, "x: 3; %s: 1", field));
}
END_TEST

// An empty warning stands for none.
static const struct {
    const char *fields, *settings, *file, *warning;
} doubtful_cases[] = {
    {"real X[N][2];", "[data]\nX = 1, 2 ; 3, 4", "", "run.ini:4: warning: the numbers after ;"},
    {"real y[N];", "[data]\ny = 1 ; 2 ; 3", "", "the numbers after ; are a comment"},
    {"real y[N];", "[data]\ny = 1, ; 1\n2 ; 2 cm\n[run]\nseed = 1 ; 2", "", ""},
    {"int g[N] CATEGORY(G);", "[data]\ng = a, b; note", "", "a label of g holds ; or #"},
    {"int g[N] CATEGORY(G);", "[data]\ng = C#, F#, 'a; b'", "", ""},
    {"real X[N];", "[data]\nX = @t.csv", "0\n0.5\n1\n", ""},
    {"real a DEFAULT(0);", "data = t.csv", "c,b\n1,2\n", "'t.csv' is not used"},
    {"real a, b DEFAULT(0);", "data = t.csv\n[data]\na = 2", "A\n1\n", ""},
    {"int g[N] CATEGORY(G);", "data = t.csv", "g\nNorth\nnorth\n", "count as two labels"},
    {"int g[N] CATEGORY(G);", "data = t.csv", "g\nNorth\nNorth 2\nNorth.\n", "count as two labels"},
    {"int g[N] CATEGORY(G);", "data = t.csv", "g\n\u00D6l\nP\nO\u0308l\n", "count as two labels"},
    {"int g[N] CATEGORY(G);", "data = t.csv", "g\n\u5317\n\u5357\n", ""},
    {"int g[N] CATEGORY(G);", "data = t.csv", "g\na  # odd\na 2\na\n", "a comment needs a line"},
    {"int g[N] CATEGORY(G);", "data = t.csv", "g\nPlot #1\nPlot #2\nC\nC#\n", ""},
    {"int g[N] CATEGORY(G);", "data = t.csv", "g\nA\nA-\nA+\n", ""},
};

START_TEST(what_may_be_a_slip_draws_a_warning) {
    write_file("t.csv", doubtful_cases[_i].file);
    ck_assert_ptr_nonnull(freopen("log", "w", stderr));
    assert_ok(bind_data(doubtful_cases[_i].fields, doubtful_cases[_i].settings));
    ck_assert_int_eq(fflush(stderr), 0);
    const char *log = file_read_text(arena, "log", (Origin){0}, 10000, err);
    assert_contains(log, doubtful_cases[_i].warning);
    ck_assert_msg(!*log == !*doubtful_cases[_i].warning, "%s", log);
}
END_TEST

START_TEST(labels_outlive_their_sources) {
    assert_ok(bind_data("int g[N] CATEGORY(G); real e[G] DEFAULT(0);", "[data]\ng = s, n, s"));
    const Axis *axis = &layout_field(model_struct(&model, "Data"), "e")->axes[0];
    ck_assert_uint_eq(axis->length, 2);
    ck_assert_str_eq(axis->labels[0], "n");
    ck_assert_str_eq(axis->labels[1], "s");
}
END_TEST

static void write_hdf5(void) {
    hid_t file = H5Fcreate("d.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    hid_t group = H5Gcreate2(file, "constant_data", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hid_t variable = H5Tcopy(H5T_C_S1), fixed = H5Tcopy(H5T_C_S1);
    ck_assert(H5Tset_size(variable, H5T_VARIABLE) >= 0 && H5Tset_size(fixed, 2) >= 0);
    const hsize_t shape[] = {2, 3};
    const herr_t statuses[] = {
        H5LTmake_dataset_float(file, "design", 2, shape, (float[]){1, 2, 3, 4, 5, 6.5F}),
        H5LTmake_dataset_int(file, "K", 0, NULL, (int[]){3}),
        H5LTmake_dataset(file, "site", 1, shape, fixed, "zza"),
        H5LTmake_dataset_int(group, "N", 1, shape, (int[]){0, 1}),
        H5LTmake_dataset_int(group, "g", 1, shape, (int[]){1, 0}),
        H5LTmake_dataset(group, "G", 1, shape, variable, (const char *[]){"north", "south"}),
        H5Tclose(variable),
        H5Tclose(fixed),
        H5Gclose(group),
        H5Fclose(file),
    };
    for (size_t i = 0; i < LENGTH(statuses); i++)
        ck_assert_int_ge(statuses[i], 0);
}

START_TEST(hdf5_is_bound_or_refused) {
    write_hdf5();
    expect("real X[N][M];", "[data]\nX = @d.h5:/design", "X: 1 2 3 4 5 6.5");
    expect("int site[N] CATEGORY(S); real v[K] DEFAULT(1);", "data = d.h5", "site: 1 0; v: 1 1 1");
    expect("int g[N] CATEGORY(G);", "data = d.h5", "g: 1 0");
    ck_assert_str_eq(model_size(&model, "G")->labels[1], "south");
    expect("int design[N][K];", "data = d.h5", "!d.h5: design[1][2] is 6.5, but its type");
    expect("real X[N];", "[data]\nX = @d.h5:/desing", "!did you mean 'design'?");
    expect("real X[N];", "[data]\nX = @d.h5:/constant_data", "!has nothing named");
    ck_assert_int_eq(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    ck_assert_int_eq(truncate("d.h5", 1000), 0);
    expect("real design[N][K];", "data = d.h5", "!cut short or damaged");
    write_file("d.h5", "y\n1\n");
    expect("real y[N];", "data = d.h5", "!cannot read 'd.h5' as an HDF5 file");
}
END_TEST

START_TEST(derived_fields_are_checked_after_prepare) {
    assert_ok(bind_data("real v[2] DERIVED LOWER(0.5);", ""));
    ((float *)bound)[0] = 1;
    assert_refused(data_check_derived(&model, bound, err),
                   "m.cl:2: v[1] is 0 after prepare, but it must be at least 0.5");
    ((float *)bound)[1] = 0.5F;
    assert_ok(data_check_derived(&model, bound, err));
}
END_TEST

static const Entry *given[3];

static const char *starting_values(const char *lines) {
    assert_ok(bind_data("real s DEFAULT(0);", arena_printf(arena, err, "[init]\n%s", lines)));
    const Layout *params = model_struct(&model, "Params");
    void *bytes = arena_alloc(arena, params->bytes, 1, err);
    return data_bind_entries(arena, &config.init, params, bytes, given, err)
               ? values_of(params, bytes)
               : err->message;
}

START_TEST(entries_fill_some_fields) {
    ck_assert_str_eq(starting_values("z = 0.5"), "mu: 0; z: 0.5 0.5 0.5 0.5; w: 0");
    ck_assert(!given[0] && given[1] == &config.init.items[0]);
    write_file("z.csv", "1,2\n3,4\n");
    ck_assert_str_eq(starting_values("z = @z.csv\nmu = -1"), "mu: -1; z: 1 2 3 4; w: 0");
    ck_assert_str_eq(starting_values("z = 1, 2, 3, 4"), "mu: 0; z: 1 2 3 4; w: 0");
    assert_contains(starting_values("z = 1, 2"),
                    "run.ini:4: z has 2 values, but the model declares z[2][2]");
    assert_contains(starting_values("nu = 1"), "did you mean 'mu'?");
    assert_contains(starting_values("w = 1"), "w is DERIVED");
    assert_contains(starting_values("mu = NaN"), "mu is NaN; give a number");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, inline_values_are_bound_or_refused, 0, LENGTH(inline_cases));
    tcase_add_loop_test(tests, json_is_bound_or_refused, 0, LENGTH(json_cases));
    tcase_add_test(tests, a_field_comes_from_one_place);
    tcase_add_loop_test(tests, what_may_be_a_slip_draws_a_warning, 0, LENGTH(doubtful_cases));
    tcase_add_loop_test(tests, a_near_miss_of_a_field_with_a_default_is_refused, 0,
                        LENGTH(near_names));
    tcase_add_test(tests, labels_outlive_their_sources);
    tcase_add_test(tests, hdf5_is_bound_or_refused);
    tcase_add_test(tests, derived_fields_are_checked_after_prepare);
    tcase_add_test(tests, entries_fill_some_fields);
}
