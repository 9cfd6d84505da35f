#include "model_support.h"

#include <jansson.h>

#include "model/drawing.h"

#define INPUTS "shared const Genome *g, global const Data *d, Context *c)"

// The text starts on line 2 of m.cl.
static bool load_world(const char *structs) {
    write_file("m.cl", arena_printf(arena, err,
                                    "#include <simrun/world.h>\n%s\n"
                                    "void reset(shared World *w, " INPUTS " {}\n"
                                    "void act(Agent *me, shared const World *w, " INPUTS " {}\n"
                                    "real fitness(shared const World *w, " INPUTS " { return 0; }",
                                    structs));
    return model_read(arena, &config, &model, err) && model_resolve(&model, err);
}

#define WORLD(agent, world)                \
    "typedef struct { " agent " } Agent; " \
    "typedef struct { Agent agents[AGENTS]; " world " } World;"
#define ARENA(width) WORLD("real x, v[2] DRAW_ARENA(" width ", 1); int n;", "real t;")

// The first argument, as it is stored.
static const Example stored[] = {
    {ARENA("me->v[j] + i"), "w->agents[i].v[j] + i"},
    {ARENA("w->agents[me->n].x"), "w->agents[w->agents[i].n].x"},
    {"enum { A = -2 }; const real B = 3; " ARENA("A * B / AGENTS"), "(-2) * (real)3 / 1"},
    {"#define C (0.5f + 1)\n" ARENA("sqrt(C)"), "sqrt(0.5f + 1)"},
    {ARENA("-INFINITY"), "-(1.0 / 0)"},
    {WORLD("real x;", "struct { real a; } s[2][3] DRAW_ARENA(me->a, 1);"), "w->s[i][j].a"},
    {WORLD("real x;", "real t DRAW_ARENA(me->t, 1);"), "w->t"},
    {"typedef struct { real r[2] DRAW_ARENA(me->r[i], 1); } Data;" WORLD("real x;", ""), "d->r[i]"},
};

START_TEST(arguments_are_stored_in_terms_of_fields) {
    assert_ok(load_world(stored[_i].text));
    json_t *marks = json_loads(drawing_describe(&model, err), 0, NULL);
    const char *first, *second;
    ck_assert_int_eq(json_unpack(marks, "[{s[ss!]}!]", "arguments", &first, &second), 0);
    ck_assert_str_eq(first, stored[_i].expected);
    json_decref(marks);
}
END_TEST

static bool evaluate_text(const char *text, double *value) {
    const double *values[] = {(double[]){0.5, 1.5}, (double[]){1, 2, 3, 4}, (double[]){1, 7},
                              (double[]){9}};
    DrawingScope scope = {.world = {model_struct(&model, "World"), values}, .indices = {1, 0}};
    Expression *argument;
    return drawing_read_argument(arena, text, &argument, err) &&
           drawing_evaluate(&scope, argument, value, err);
}

START_TEST(stored_arguments_have_the_values_of_c) {
    configure_size("AGENTS", "2");
    assert_ok(load_world(ARENA("1")));
    double value;
    assert_ok(evaluate_text("w->agents[i].v[j] + w->agents[i].n / 2 + w->t / 2", &value));
    ck_assert_double_eq(value, 3 + 3 + 4.5);
    assert_ok(evaluate_text("w->agents[w->agents[0].n].x", &value));
    ck_assert_double_eq(value, 1.5);
    assert_refused(evaluate_text("w->agents[w->agents[1].n].x", &value), "has no index 7");
}
END_TEST

static const Example faults[] = {
    {ARENA("me->y"), "m.cl:2: World has no field 'agents_y'"},
    {ARENA("x"), "reads a field as me->NAME"},
    {ARENA("k"), "'k' is neither a constant nor a size"},
    {ARENA("me->v"), "needs 2 indices, not 1"},
    {ARENA("g->x"), "through me->, w-> or d->, not 'g'"},
    {ARENA("me->x +"), "expected a value before ','"},
    {ARENA("dot(1, 2)"), "cannot call 'dot'"},
    {"real sin(real x) { return x; }" ARENA("sin(1)"), "cannot call the model's own 'sin'"},
    {WORLD("real x DRAW_DISC(me->x, 0, 1);", ""), "as in DRAW_DISC(x, y, radius, colour)"},
    {WORLD("real x DRAW_DISK(me->x, 0, 1, 0);", ""), "did you mean DRAW_DISC?"},
    {WORLD("real x[2][2][2] DRAW_ARENA(1, 1);", ""), "4 axes, past the limit of 3"},
    {WORLD("real x LOWER(0);", ""), "whose marks are MISSING and those that draw it"},
    {"typedef struct { real a DRAW_ARENA(1, 1); } Genome;" WORLD("real x;", ""), "not in Genome"},
};

START_TEST(faults_name_their_cause) {
    assert_refused(load_world(faults[_i].text), faults[_i].expected);
}
END_TEST

START_TEST(only_worlds_are_drawn) {
    assert_refused(load_model(WITH_DATA("real y DRAW_ARENA(1, 1);")), "only in a world model");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, arguments_are_stored_in_terms_of_fields, 0, LENGTH(stored));
    tcase_add_test(tests, stored_arguments_have_the_values_of_c);
    tcase_add_loop_test(tests, faults_name_their_cause, 0, LENGTH(faults));
    tcase_add_test(tests, only_worlds_are_drawn);
}
