// Reals that are passed where a function takes a whole number.
#include "binding.h"

static const char model_format[] =
    "#include <simrun/posterior.h>\n"
    "typedef struct { real whole[3] MISSING, part[2], X[2][2]; int n[N]; } Data;\n"
    "typedef struct { real rate; } Params;\n"
    "real own(global const real *x, const int k) { return x[k]; }\n"
    "real log_prior(shared const Params *p, global const Data *d) { int i = 0; return %s; }\n";

static const char settings[] = "[data]\nwhole = 1, NA, 3e2\npart = 1, 2.5\nX = 1, 0.5, 2, 0.25\n"
                               "n = 1, 2, 3\n";

// An empty refusal stands for none.
static const struct {
    const char *call, *refusal;
} calls[] = {
    {"poisson_lpmf(d->whole[i], d->part[i])", ""},
    {"poisson_lpmf(d->n[i], p->rate)", ""},
    {"poisson_lpmf((int)d->part[i], p->rate)", ""},
    {"poisson_lpmf(d->part[i] * 2, p->rate)", ""},
    {"poisson_lpmf(d->X[i][0], d->X[i][1])", ""},
    {"poisson_lpmf(d->part[2 * i], d->part[2 * i + 1])", ""},
    {"binomial_lpmf(N / 2, 1e3, 0.5)", ""},
    {"max(d->part[i], 0.5) + min(0.5, p->rate) + abs(p->rate) + own(d->part, 1)", ""},

    {"poisson_lpmf(d->part[i], p->rate)",
     "m.cl:5: poisson_lpmf takes a whole number as argument 1, but part[1] is 2.5"},
    {"poisson_lpmf(d->X[i][0], 1) + poisson_lpmf(d->X[i][1], 1)", "X[0][1] is 0.5"},
    {"exp(binomial_lpmf(max(1, 0), d->part[i], 0.5))", "as argument 2, but part[1] is 2.5"},
    {"categorical_lpmf(d->part[i], d->whole, 3)", "categorical_lpmf takes a whole number"},
    {"bernoulli_lpmf(p->rate, d->n[i])", "rate is a real parameter; check the arguments' order"},
    {"binomial_lpmf(1, N * 0.5, 0.5)", "as argument 2, but is given 1.5"},
    {"own(d->part, 0.5)", "own takes a whole number as argument 2"},
};

START_TEST(a_fraction_is_not_dropped_silently) {
    write_file("m.cl", arena_printf(arena, err, model_format, calls[_i].call));
    if (*calls[_i].refusal)
        assert_refused(bind_files(settings), calls[_i].refusal);
    else
        assert_ok(bind_files(settings));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_fraction_is_not_dropped_silently, 0, LENGTH(calls));
}
