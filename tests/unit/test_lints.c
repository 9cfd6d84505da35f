// Fractions that would be dropped, and labels that would be put in order.
#include "checking.h"

static const char number_fields[] =
    "real whole[N], gaps[N] MISSING, part[N], X[N][2]; int n[N], k;";
static const char numbers[] = "[data]\nwhole = 1, 2, 3e2\ngaps = 1, NA, 3\npart = 1, 2.5, 3\n"
                              "X = 1, 0.5, 2, 0.25, 3, 0\nn = 1, 2, 3\nk = 2\n";

#define OWN "real own(int k) { return k; }"

static const Case counts[] = {
    {"return poisson_lpmf(d->whole[i], d->part[i]) + poisson_lpmf(d->n[i], p->a);", "0"},
    {"return poisson_lpmf((int)d->part[i], 1) + poisson_lpmf(round(p->a), 1);", "0"},
    {"return poisson_lpmf(d->X[i][0], d->X[i][1]) + binomial_lpmf(N / 2, 1e3, 0.5);", "0"},
    {"real y = d->whole[i]; return poisson_lpmf(2 * y - 1, 1);", "0"},
    {"int cell = 3 * inv_logit(p->a); return own(cell);", "0", OWN},
    {"return isnan(d->gaps[i]) ? 0 : poisson_lpmf(d->gaps[i], 1);", "1"},
    {"return poisson_lpmf(d->part[i] * 2, 1);", "1"},
    {"return pown(p->a, exp(p->a));", "1"},

    {"return poisson_lpmf(d->part[i], 1);",
     "m.cl:6: poisson_lpmf takes a whole number as argument 1, but part[1] is 2.5"},
    {"real y = d->part[i]; return poisson_lpmf(y, 1);", "part[1] is 2.5"},
    {"int y = d->X[i][1], z = y; return binomial_lpmf(1, z, 0.5);",
     "as argument 2, but X[0][1] is 0.5"},
    {"int k = 0; k += d->part[i]; return poisson_lpmf(k, 1);", "1"},
    {"int k = d->k; k *= 0.75; return poisson_lpmf(k, 1);", "1"},
    {"return bernoulli_lpmf(p->a, d->n[i]);", "a is a real parameter; check the arguments' order"},
    {"return binomial_lpmf(1, N * 0.5, 0.5);", "as argument 2, but is given 1.5"},
    {"return own(0.5);", "own takes a whole number as argument 1", OWN},
};

#define LOSES "divides whole numbers, so it loses its fraction"

static const Case divisions[] = {
    {"return d->n[i] / 365.0 + (real)d->n[i] / 2 + p->a * d->n[i] / 2 + 4 / 2;", "0"},
    {"return (int)(d->n[i] / 2) + (int)(1 / 2) + floor(d->n[i] / 2);", "0"},
    {"return 0.25 * (i / 10) + 0.5 * (i / d->k) + 0.5 * (N / 2);", "0"},
    {"int decade = d->n[i] / 10; return p->a * decade + p->b[d->n[i] / 2];", "0"},
    {"real s = 0; for (int t = d->k; t < 30; t++) s += 0.25 * (t / 10); return s;", "0"},
    {"return (d->n[i] / 2 == 1) * p->a + (i ^ 1);", "0"},

    {"return p->a * (d->n[i] * (d->n[i] - 1) / 2);", "0"},
    {"int at = 0; if (p->a > 0) at++; else at--; return p->a * (at / 2);", "0"},
    {"return vload2(d->n[i] / 4, d->X[0]).x;", "0"},
    {"int hits = 0; if (p->a > 0) hits++; return hits / N;", "hits / N " LOSES},
    {"int hits[2] = {0}; hits[1] += p->a > 0; return hits[1] / 10;", LOSES},
    {"return d->n[i] / 365;", "m.cl:6: d->n[i] / 365 " LOSES},
    {"return 1 / 2 * p->a;", "Write (real)1 / 2 to keep the fraction, or (int)(1 / 2) to drop it"},
    {"return pow(p->a, 1 / 3);", LOSES},
    {"return (real)(d->k / 4);", LOSES},
    {"return p->a * (1 / d->n[i]);", LOSES},
    {"return 1 / N * p->a;", LOSES},
    {"return p->a * (1 + (d->n[i] - 60) / 10);", "(d->n[i] - 60) / 10 " LOSES},
    {"int sum = 0; for (int k = 0; k < N; k++) sum += d->n[k]; real mean = sum / N; return mean;",
     LOSES},
    {"return years(d->n[i]);", "m.cl:5: days / 365 " LOSES,
     "real years(int days) { return days / 365; }"},
    {"return d->n[i] ^ 2;", "^ is no power"},
};

START_TEST(a_count_must_be_whole) {
    expect_of(number_fields, numbers, counts[_i]);
}

START_TEST(a_division_keeps_its_fraction) {
    expect_of(number_fields, numbers, divisions[_i]);
}

START_TEST(a_mark_keeps_its_fraction) {
    expect_of("real y[N] LOWER(1 / 2);", "[data]\ny = 1",
              (Case){"return 0;", "m.cl:2: 1 / 2 " LOSES});
}

static const char labels[] = "[data]\ng = low, high, medium, low\n";

static const Case unordered[] = {
    {"return p->b[d->g[i]] + (d->g[i] == 1) + categorical_logit_lpmf(d->g[i], p->b, G);", "0"},
    {"int g = d->g[i]; return g > 0 ? p->b[g - 1] : 0;", "0"},
    {"if (d->g[i] < 1) return 0; return p->m[d->g[i] - 1][0];", "0"},
    {"return *(p->b + d->g[i]);", "0"},
    {"return d->g[i] >= 0 && d->g[i] < G;", "0"},
    {"real flat[6] = {0}; return flat[2 * d->g[i] + 1];", "0"},

    {"return p->a * d->g[i];",
     "m.cl:6: d->g[i] serves as a quantity here, but the labels of G have no stated "
     "order; sorted, they are \"high\", \"low\", \"medium\""},
    {"return scaled(d->g[i] + 1);", "m.cl:5: k serves as a quantity",
     "real scaled(int k) { return 0.5 * k; }"},
    {"return binomial_lpmf(d->g[i], 2, 0.5);", "serves as a quantity"},
    {"return d->g[i] > 1 ? p->a : 0;", "compares labels by their order"},
    {"real s = 0; for (int k = 0; k < d->g[i]; k++) s += p->b[k]; return s;", "compares labels"},
    {"int k = d->g[i]; return p->cut[k];", "k subscripts an ORDERED field"},
    {"return at(p->cut, d->g[i]);", "subscripts an ORDERED field",
     "real at(shared const real *x, int k) { return x[k]; }"},
};

START_TEST(labels_have_no_order) {
    expect_of("int g[N] CATEGORY(G);", labels, unordered[_i]);
}

// `expected` is the codes or, after a !, a part of the refusal.
static const struct {
    const char *fields, *settings, *expected;
} orders[] = {
    {"int g[N] CATEGORY(G, \"low\", \"medium\", \"high\");", labels, "g: 0 2 1 0"},
    {"int g[N] CATEGORY(G, \"none\", \"low\", \"medium\", \"high\");", labels, "g: 1 3 2 1"},
    {"int g[N] CATEGORY(G, SORTED);", labels, "g: 1 0 2 1"},
    {"int g[N] CATEGORY(G);", "[data]\ng = 10, 2, 7", "g: 2 0 1"},
    {"int g[N] CATEGORY(G);", "[data]\ng = yes, no", "g: 1 0"},
    {"int g[N] CATEGORY(G), h[2] CATEGORY(G, \"c\", \"b\", \"a\");", "[data]\ng = a\nh = b, c",
     "g: 2; h: 1 0"},
    {"int g[N] CATEGORY(G, \"low\", \"Medium\", \"high\");", labels,
     "!a label of g is 'medium', which CATEGORY(G, ...) does not list"},
    {"int g[N] CATEGORY(G, \"low\", \"low\");", labels, "!m.cl:2: this label is listed twice"},
    {"int g[N] CATEGORY(G, low, high);", labels,
     "!write this mark as in CATEGORY(G), CATEGORY(G, \"low\""},
    {"int g[N] CATEGORY(G, \"a\", \"b\"), h[1] CATEGORY(G, \"b\", \"a\");", "[data]\ng = a\nh = b",
     "!differs from that of an earlier field"},
    {"int g[N] CATEGORY(G, \"a\", \"b\"), h[1] CATEGORY(G, SORTED);", "[data]\ng = a\nh = b",
     "!differs from that"},
};

START_TEST(a_stated_order_gives_the_codes) {
    expect(orders[_i].fields, orders[_i].settings, orders[_i].expected);
    if (orders[_i].expected[0] != '!')
        expect_of(orders[_i].fields, orders[_i].settings, (Case){"return p->a * d->g[i];", "0"});
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_count_must_be_whole, 0, LENGTH(counts));
    tcase_add_loop_test(tests, a_division_keeps_its_fraction, 0, LENGTH(divisions));
    tcase_add_test(tests, a_mark_keeps_its_fraction);
    tcase_add_loop_test(tests, labels_have_no_order, 0, LENGTH(unordered));
    tcase_add_loop_test(tests, a_stated_order_gives_the_codes, 0, LENGTH(orders));
}
