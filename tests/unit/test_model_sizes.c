#include "model_support.h"

#define DEFAULT(name, value) "#ifndef " name "\n#define " name " " value "\n#endif\n"

static bool offer_size(const char *name, size_t value) {
    Size offer = {.name = name, .value = value, .reason = "the data", .origin = {.file = "d.json"}};
    return model_offer_size(&model, offer, err);
}

static bool offer_length(const char *name, size_t length) {
    const char *reason = arena_printf(arena, err, "the length of %s", name);
    return model_offer_length(&model, field_of("Data", name)->axes, length, reason,
                              (Origin){.file = "d.csv"}, err);
}

static size_t size_of(const char *name) {
    const Size *size = model_size(&model, name);
    ck_assert_msg(size && size->known, "%s is not known", name);
    return size->value;
}

START_TEST(only_undeclared_capitalised_names_are_sizes) {
    assert_ok(read_model(
        "enum { RED, GREEN }; const real TABLE[] = {1}; typedef real Pair[2];\n"
        "real Helper(real X, real (*Rows)[2], Rng *rng) {\n"
        "  real a = M_PI, L[2] = {INFINITY, REAL_EPSILON}, *Q = L; Pair P;\n"
        "  for (int I = 0; I < STEPS; I++) if (I) a += *Q; else a -= I;\n"
        "  switch (RED) { case GREEN: { const int Z = INT_MAX; a += Z; } default: goto Done; }\n"
        "  Done: return a + X + TABLE[0] + P[0] + HALF_WIDTH; }\n"
        "real reader(void) { return Helper(FLT_MAX, 0, 0); }" WITH_PARAMS("real X[N];")));
    ck_assert_uint_eq(model.sizes.count, 3);
    ck_assert(model_size(&model, "STEPS") && model_size(&model, "HALF_WIDTH") &&
              model_size(&model, "N"));
}
END_TEST

START_TEST(a_default_yields_to_the_data_and_the_configuration) {
    configure_size("C", "1e6");
    assert_ok(read_model(DEFAULT("A", "8") DEFAULT("B", "(A + 1)")
                             DEFAULT("C", "2") "#if !defined(D)\n#define D 5\n#endif\n" WITH_DATA(
                                 "real a[A], b[B], c[C], e[D];")));
    assert_ok(offer_length("a", 3) && model_resolve(&model, err));
    Text options = {.arena = arena};
    model_write_options(&model, &options);
    ck_assert_str_eq(options.chars, " -DSIMRUN_CHECKS=0 -DSIMRUN_SIZE_A=3 -DSIMRUN_SIZE_B=4 "
                                    "-DSIMRUN_SIZE_C=1000000 -DSIMRUN_SIZE_D=5");
    ck_assert_str_eq(field_of("Data", "b")->axes[0].name, "B");
    ck_assert_str_eq(text_of(field_of("Data", "b")->axes[0].expression), "B");
}
END_TEST

START_TEST(a_disagreement_names_both_sides) {
    configure_size("N", "8");
    assert_ok(read_model(WITH_DATA("real y[N];")) && offer_size("N", 8));
    assert_refused(offer_length("y", 7),
                   "d.csv: N is 7 from the length of y, but 8 from [sizes] (run.ini:7)");
}
END_TEST

START_TEST(a_plain_define_names_its_axis_and_stays_fixed) {
    const char *text = "#define K 3\n#define P (N + 1)\n" WITH_DATA("real y[K], z[K + 1], w[P];");
    assert_ok(read_model(text) && offer_length("w", 5) && model_resolve(&model, err));
    ck_assert_str_eq(field_of("Data", "y")->axes[0].name, "K");
    ck_assert_str_eq(field_of("Data", "z")->axes[0].name, "z_dim_0");
    ck_assert_str_eq(field_of("Data", "w")->axes[0].name, "P");
    ck_assert_uint_eq(size_of("N"), 4);

    assert_ok(read_model(text));
    assert_refused(
        offer_length("y", 4),
        "3 from its #define (m.cl:2); to let it vary, put its #define between #ifndef K");
    assert_ok(read_model(text));
    assert_refused(offer_length("z", 5), "[K + 1] at m.cl:4 asks for 4; K is 3 from its #define");
    configure_size("K", "4");
    assert_refused(read_model(text), "run.ini:7: K is 4 from [sizes], but 3");
}
END_TEST

START_TEST(configuring_a_plain_macro_is_never_ignored) {
    configure_size("STEPS", "4");
    assert_refused(load_model("#define STEPS 3\n" PARAMS PRIOR), "#ifndef STEPS");
    assert_refused(load_model("#define STEPS 0.5\n" PARAMS PRIOR),
                   "STEPS is a plain #define at m.cl:2");
}
END_TEST

START_TEST(a_redefined_macro_names_one_length_only) {
    assert_ok(load_model("#define K 2\ntypedef struct { real a[K];\n#undef K\n#define K 3\nreal "
                         "b[K]; } Params;" PRIOR));
    ck_assert_str_eq(field_of("Params", "b")->axes[0].name, "b_dim_0");
    ck_assert_uint_eq(field_of("Params", "a")->count, 2);
    ck_assert_uint_eq(field_of("Params", "b")->count, 3);
}
END_TEST

static const struct {
    const char *length;
    size_t offered, size;
} equations[] = {
    {"(N)", 9, 9},
    {"N + 1", 1, 0},
    {"N - 1", 9, 10},
    {"2 * N", 8, 4},
    {"N * N", 49, 7},
    {"N * (N - 1) / 2", 1, 2},
    {"N * (N - 1) / 2", 45, 10},
    {"10 - N", 3, 7},
    {"1 << N", 32, 5},
    {"N + 1", 2000000000, 1999999999},
};

START_TEST(lengths_solve_for_their_size) {
    assert_ok(read_model(arena_printf(arena, err, WITH_DATA("real y[%s];"), equations[_i].length)));
    assert_ok(offer_length("y", equations[_i].offered) && model_resolve(&model, err));
    ck_assert_uint_eq(size_of("N"), equations[_i].size);
}
END_TEST

START_TEST(lengths_wait_for_the_other_sizes) {
    const char *text = DEFAULT("K", "2") WITH_DATA("real y[N * K], z[K + 1];");
    assert_ok(read_model(text) && offer_length("y", 12) && model_resolve(&model, err));
    ck_assert_uint_eq(size_of("N"), 6);
    assert_ok(read_model(text) && offer_length("y", 12) && offer_length("z", 5));
    ck_assert_uint_eq(size_of("N"), 3);
    assert_ok(read_model(text) && offer_size("N", 5) && offer_length("y", 12));
    assert_refused(model_resolve(&model, err),
                   "the length of y is 12, but the model's [N * K] at m.cl:5 asks for 10");
}
END_TEST

START_TEST(an_ambiguous_or_impossible_length_sets_nothing) {
    assert_ok(read_model(_i ? WITH_DATA("real y[N / 2];") : WITH_DATA("real y[2 * N];")));
    assert_ok(offer_length("y", 7));
    assert_refused(model_resolve(&model, err),
                   "the length of y is 7, which no single whole N explains");
}
END_TEST

START_TEST(conditions_use_the_final_value) {
    const char *text =
        DEFAULT("N", "1") "typedef struct { real y[N]; } Data;\n"
                          "#if N < 2\n#error too few\n#elif N > 3\n" WITH_PARAMS(
                              "real large;") "\n#else\n" WITH_PARAMS("real small;") "\n#endif";
    assert_ok(read_model(text) && offer_length("y", 4) && model_resolve(&model, err));
    field_of("Params", "large");
    assert_ok(read_model(text) && offer_length("y", 3) && model_resolve(&model, err));
    field_of("Params", "small");
    assert_refused(load_model(text), "m.cl:7: #error too few");
}
END_TEST

START_TEST(data_cannot_choose_its_own_fields) {
    const char *text =
        "typedef struct { real y[N];\n#if N > 3\nreal z;\n#endif\n} Data;" PARAMS PRIOR;
    assert_ok(read_model(text) && offer_length("y", 4));
    assert_refused(model_resolve(&model, err), "m.cl:4: 'z' depends through #if on a size");
    configure_size("N", "4");
    assert_ok(load_model(text));
    field_of("Data", "z");
}
END_TEST

START_TEST(the_configuration_can_switch_branches) {
    configure_size("WIDE", "1");
    configure_size("ELSEWHERE", "2");
    assert_ok(load_model("#ifdef WIDE\n" WITH_PARAMS("real a[3];") "\n#else\n" WITH_PARAMS(
        "real a[ELSEWHERE];") "\n#endif"));
    ck_assert_uint_eq(field_of("Params", "a")->count, 3);
}
END_TEST

START_TEST(an_unused_entry_gets_the_nearest_name) {
    configure_size("groups", "3");
    assert_refused(read_model(WITH_PARAMS("real a[N][GROUPS];")),
                   "run.ini:7: m.cl has no size 'groups'; did you mean GROUPS?");
}
END_TEST

static const char *const bad_values[] = {"2.5", "-1", "1,000", "", "nan", "3e9", "8 apples"};

START_TEST(an_entry_is_a_whole_number) {
    configure_size("N", bad_values[_i]);
    assert_refused(read_model(WITH_PARAMS("real a[N];")),
                   "run.ini:7: the size N must be a whole number");
}
END_TEST

START_TEST(observations_are_an_expression_of_sizes) {
    assert_ok(read_model("#define OBSERVATIONS (T - 1) * 2\n" PARAMS LIKELIHOOD));
    assert_ok(offer_size("T", 5) && model_resolve(&model, err));
    ck_assert_uint_eq(model.observations, 8);
}
END_TEST

START_TEST(categories_label_their_axes) {
    static const char *const labels[] = {"north", "south"}, *const others[] = {"east", "south"};
    const char *text =
        "typedef struct { int g[4] CATEGORY(G); } Data;" WITH_PARAMS("real e[G][3];");
    assert_ok(read_model(arena_printf(arena, err, "%s%s", _i ? "#define G 2\n" : "", text)));
    ck_assert_str_eq(field_of("Data", "g")->marks.category, "G");
    Size offer = {.name = "G", .value = 2, .labels = labels, .reason = "g"};
    assert_ok(offer_size("G", 2) && model_offer_size(&model, offer, err));
    offer.labels = others;
    assert_refused(model_offer_size(&model, offer, err), "the labels of G disagree");
    assert_ok(model_resolve(&model, err));
    ck_assert_str_eq(field_element_name(arena, field_of("Params", "e"), 5, err), "e[south][2]");
}
END_TEST

static const Example faults[] = {
    {"\n" WITH_PARAMS("real a[N];"), "m.cl:3: nothing sets the size N"},
    {"#if CENTRED\n#endif\n" PARAMS PRIOR, "m.cl:2: nothing sets the size CENTRED"},
    {DEFAULT("N", "0") WITH_PARAMS("real a[N - 1];"),
     "m.cl:5: the length of a is -1, but must be from 0"},
    {WITH_PARAMS("real a[2][0] SIMPLEX;"), "the last axis of 'a' cannot be empty"},
    {DEFAULT("N", "1") WITH_PARAMS("real a[N - 2];"), "N is 1 from its default (m.cl:3)"},
    {DEFAULT("N", "60000") WITH_PARAMS("real a[N * N / 2];"),
     "'*' overflows here, in the length of a"},
    {DEFAULT("N", "2000000000") WITH_PARAMS("real a[N][N][N];"),
     "Params is past the limit of 1 PB"},
    {DEFAULT("A", "B") DEFAULT("B", "A") WITH_PARAMS("real a[A];"), "depends on itself"},
    {"#define N 1e3\n" WITH_PARAMS("real a[N];"), "the length of a is the real number 1000"},
    {WITH_PARAMS("real a[n];"), "'n' is not declared"},
    {WITH_PARAMS("real a[N];") "\n#define N 3", "m.cl:2: N is used before its #define"},
    {WITH_DATA("int N;\nreal y[N];"), "m.cl:2: N is a size (see m.cl:3), so no field"},
    {WITH_DATA("real y[N];") "\nint f(int N) { return N; }", "m.cl:3: N is a size"},
    {"#define K 3\n" WITH_DATA("int K;"), "m.cl:3: K is a macro, so no field"},
    {"enum { A = 0 };\n#if A\n#endif\n" PARAMS PRIOR, "m.cl:3: #if cannot read 'A'"},
    {PARAMS LIKELIHOOD, "m.cl:2: log_likelihood needs the number of observations"},
    {"#define OBSERVATIONS -1\n" PARAMS LIKELIHOOD, "m.cl:2: the value of OBSERVATIONS is -1"},
    {"#define OBSERVATIONS d->n\n" PARAMS LIKELIHOOD, "'d' is not declared"},
};

START_TEST(faults_name_their_cause) {
    assert_refused(load_model(faults[_i].text), faults[_i].expected);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_undeclared_capitalised_names_are_sizes);
    tcase_add_test(tests, a_default_yields_to_the_data_and_the_configuration);
    tcase_add_test(tests, a_disagreement_names_both_sides);
    tcase_add_test(tests, a_plain_define_names_its_axis_and_stays_fixed);
    tcase_add_test(tests, configuring_a_plain_macro_is_never_ignored);
    tcase_add_test(tests, a_redefined_macro_names_one_length_only);
    tcase_add_loop_test(tests, lengths_solve_for_their_size, 0, LENGTH(equations));
    tcase_add_test(tests, lengths_wait_for_the_other_sizes);
    tcase_add_loop_test(tests, an_ambiguous_or_impossible_length_sets_nothing, 0, 2);
    tcase_add_test(tests, conditions_use_the_final_value);
    tcase_add_test(tests, data_cannot_choose_its_own_fields);
    tcase_add_test(tests, the_configuration_can_switch_branches);
    tcase_add_test(tests, an_unused_entry_gets_the_nearest_name);
    tcase_add_loop_test(tests, an_entry_is_a_whole_number, 0, LENGTH(bad_values));
    tcase_add_test(tests, observations_are_an_expression_of_sizes);
    tcase_add_loop_test(tests, categories_label_their_axes, 0, 2);
    tcase_add_loop_test(tests, faults_name_their_cause, 0, LENGTH(faults));
}
