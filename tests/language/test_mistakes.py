"""Authors' common mistakes are named before a run, and correct models that resemble them pass."""

import pytest
from conftest import ROOT

TEMPLATE = """\
#include <simrun/posterior.h>
typedef struct {{ real y[N]; int g[N], use[N], pair[N][2] DEFAULT(0), k DEFAULT(3); }} Data;
typedef struct {{ real alpha[J], b[2]; }} Params;
#define OBSERVATIONS {observations}
{extra}
real {name}(shared const Params *q, global const Data *data, int n) {{
    {body}
}}
"""
BY_GROUP = "return normal_lpdf(data->y[n], q->alpha[data->g[n]], 1);"
PLAIN = "return normal_lpdf(data->y[n], q->b[0], 1);"
PRIOR = "real {}(shared const Params *p, global const Data *d) {{ return -p->b[0] * p->b[0]; }}"


def configure(simrun, body=PLAIN, extra="", observations="N", name="log_likelihood", **data):
    source = TEMPLATE.format(body=body, extra=extra, observations=observations, name=name)
    usual = {"J": 3, "y": [1, 2, 3, 4], "g": [1, 1, 2, 3], "use": [1, 1, 1, 0]}
    return simrun.configure(source, data=usual | data)


def read(simrun, *settings, status=0, **model):
    """What simrun says on reading the model and its data, which needs no compiler."""
    config = configure(simrun, **model)
    return simrun("check", config, *settings, "--show-source", status=status).stderr


def test_codes_from_one_are_refused_with_both_remedies(simrun):
    message = read(simrun, body=BY_GROUP, status=2)
    assert "model.cl:7: the subscript data->g[n] is 3 at g[3]" in message
    assert all(part in message for part in ("alpha has length 3", "subtract 1", "CATEGORY"))


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("out->count[d->g[0] - 1]++;", 2),
        ("out->few[d->g[2]]++;", 2),
        ("out->few[d->g[rng_int(c->rng, N)]]++;", 1),
    ],
)
def test_a_category_is_not_told_to_become_one(simrun, statement, status):
    source = f"""
        #include <simrun/trial.h>
        typedef struct {{ real x DEFAULT(0); int g[N] CATEGORY(G); }} Data;
        typedef struct {{ real count[G], few[2]; }} Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {{ {statement} }}
    """
    message = simrun.model(source, "data.g=a, b, c", status=status).stderr
    assert "gives g codes from 0 to G - 1, so use them unchanged, on an axis of length G" in message
    assert "subtract 1" not in message


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({"body": BY_GROUP, "g": [0, 70012, 1, 2]}, "is 70012 at g[1]"),
        ({"body": "return q->alpha[data->g[n] - 1];", "g": [1, 0, 1, 2]}, "is -1 at g[1]"),
        ({"body": "return q->alpha[data->k];"}, "data->k is 3 at k"),
        ({"body": "for (int j = 0; j < N; j++) q->alpha[data->g[j]]; return 0;"}, "is 3 at g[3]"),
        (
            {
                "extra": "real f(shared const Params *p, global const Data *d, int j) "
                "{ return p->alpha[d->g[j]]; }",
                "body": "return f(q, data, n);",
            },
            "model.cl:5: the subscript d->g[j] is 3",
        ),
        ({"body": "return q->b[2];"}, "model.cl:7: a subscript of b is 2, but"),
        ({"body": "return q->alpha[J];"}, "a subscript of alpha is 3, but"),
        ({"body": "return data->pair[n][2];"}, "a subscript of pair is 2, but"),
        ({"observations": "5"}, "model.cl:7: OBSERVATIONS is 5, so n reaches 4, but"),
    ],
)
def test_subscripts_outside_their_arrays_are_refused(simrun, model, expected):
    assert expected in read(simrun, status=2, **model)


@pytest.mark.parametrize(
    "model",
    [
        {"body": BY_GROUP, "g": [0, 0, 1, 2]},
        {"body": BY_GROUP, "observations": "N - 1"},
        {"body": "return q->alpha[data->g[n] - 1];"},
        {"body": "if (data->g[n] == J) return 0; " + BY_GROUP},
        {"body": "return data->g[n] < J ? q->alpha[data->g[n]] : 0;"},
        {
            "body": BY_GROUP,
            "extra": "void prepare(global Data *d) { for (int i = 0; i < N; i++) d->g[i]--; }",
        },
        {
            "body": "return q->b[data->pair[n][0]] + q->alpha[data->pair[n][1]];",
            "pair": [[1, 2]] * 4,
        },
        {"body": "return J > 3 ? q->alpha[3] : 0;"},
        {"body": "if (n == N) return 0; " + PLAIN, "observations": "N + 1"},
        {"body": "n /= 2; " + PLAIN, "observations": "2 * N"},
    ],
)
def test_subscripts_that_stay_inside_pass_in_silence(simrun, model):
    assert "model.cl" not in read(simrun, **model)


def test_a_subscript_that_another_field_may_guard_is_left_to_the_device(simrun):
    body, quick = "if (!data->use[n]) return 0; " + BY_GROUP, ("mcmc.warmup=5", "mcmc.draws=4")
    assert "overrun" not in simrun.run(configure(simrun, body), *quick).stderr
    run = simrun.run(configure(simrun, body, use=[0, 1, 1, 1]), *quick, status=1)
    assert "model.cl:7: overrun: the subscript data->g[n] reaches 3" in run.stderr


@pytest.mark.parametrize("name", ["log_liklihood", "log_lik", "density"])
def test_observations_need_a_likelihood(simrun, name):
    message = read(simrun, name=name, extra=PRIOR.format("log_prior"), status=2)
    assert "model.cl:4: OBSERVATIONS is defined, but" in message
    assert f"is '{name}' at " in message


def test_an_unused_function_with_an_absent_hooks_signature_warns(simrun):
    prior = PRIOR.format("prior")
    assert "'prior' is never called; did you mean the hook log_prior?" in read(simrun, extra=prior)
    assert "never called" not in read(simrun, extra=prior + PRIOR.format("log_prior"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("normal_lpdf(data->y[n], q->b[0], 1);", "non-void function"),
        ("real lp; lp += q->b[0]; return lp;", "uninitialized"),
    ],
)
def test_code_with_an_arbitrary_value_does_not_compile(simrun, body, expected):
    message = simrun("check", configure(simrun, body=body), status=2).stderr
    assert "model.cl:" in message
    assert expected in message


def test_a_variable_that_the_library_sets_counts_as_set(simrun):
    source = """
        #include <simrun/trial.h>
        #include <simrun/controllers.h>
        typedef struct { real y; } Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {
            real weight = 2, bias = 1, input = 3, y;
            dense_layer(&y, &weight, &bias, &input, 1, 1, identity);
            out->y = y;
        }
    """
    assert simrun.summary(simrun.model(source))["quantities"][0]["mean"] == 7


def test_data_that_single_precision_blurs_draws_a_warning(simrun):
    y = [299792458, 299792461, 299792455, 299792470]
    message = read(simrun, "device.precision=single", y=y)
    assert "model.cl:2: warning: single precision rounds the values of y" in message
    assert "precision at auto" in message
    assert "rounds" not in read(simrun, y=y)


@pytest.mark.parametrize("y", [[0.1] * 4, [0.3, 0.1 + 0.2] * 2, [1990.1, 1991.2, 1992.3, 1993.4]])
def test_ordinary_rounding_passes_in_silence(simrun, y):
    assert "rounds" not in read(simrun, y=y)


def test_a_list_with_spaces_asks_for_commas(simrun):
    assert "put commas between values" in read(simrun, "data.y=1 2 3 4", status=2)


def test_a_result_given_as_the_configuration_points_to_summary(simrun):
    result = ROOT / "tests/formats/format_1.h5"
    assert "use simrun summary" in simrun(result, status=2).stderr


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({"body": "return q.b[0];"}, "write '->' for '.'"),
        ({"body": "real half = 0.5; return q->b[0];"}, "'half' is a keyword"),
        (
            {"extra": "real f(real *x) { return *x; }", "body": "int k = 1; return f(&k);"},
            "incompatible pointer types",
        ),
        (
            {"extra": "real f(const real *x) { return *x; }", "body": "return f(data->y);"},
            "Declare a pointer into Data as `global const`",
        ),
    ],
)
def test_slips_of_c_get_a_remedy(simrun, model, expected):
    message = simrun(configure(simrun, **model), status=2).stderr
    assert "model.cl:7: " in message
    assert expected in message
    assert "by hand" not in message


@pytest.mark.parametrize(
    ("written", "offered"),
    [
        ("normal_lpfd", "normal_lpdf"),
        ("nomal_lpdf", "normal_lpdf"),
        ("normal_lpmf", "normal_lpdf"),
        ("wiebull_lccdf", "weibull_lccdf"),
        ("weibull_cdf", None),
    ],
)
def test_a_name_is_offered_only_for_a_misspelling(simrun, written, offered):
    config = configure(simrun, body=f"return {written}(data->y[n], q->b[0], 1);")
    message = simrun(config, status=2).stderr
    assert f"'{written}'" in message
    assert f"did you mean '{offered}'" in message if offered else "did you mean" not in message


RATINGS = """
    #include <simrun/trial.h>
    typedef struct { int rating[N] CATEGORY(G ORDER); } Data;
    typedef struct { real total, count[G]; } Outcome;
    void trial(Outcome *out, global const Data *d, Context *c) {
        for (int i = 0; i < N; i++) {
            out->total += d->rating[i];
            out->count[d->rating[i]]++;
        }
    }
"""


def test_ratings_need_an_order_which_is_printed_and_stored(simrun):
    ini = "[data]\nrating = low, high, high, medium\n[trial]\ntrials = 2\n"
    refused = simrun.model(RATINGS.replace("ORDER", ""), ini=ini, status=2).stderr
    assert "model.cl:6: d->rating[i] serves as a quantity" in refused
    run = simrun.model(RATINGS.replace("ORDER", ', "low", "medium", "high"'), ini=ini)
    assert "Codes of G: 0 = 'low', 1 = 'medium', 2 = 'high'" in run.stderr
    assert run["mean/total"] == 5
    assert list(run["mean/count"]) == [1, 1, 2]
    assert list(run["mean/G"]) == [b"low", b"medium", b"high"]


def test_cut_points_need_an_order_however_the_codes_reach_them(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { int rating[N] CATEGORY(G); } Data;
        typedef struct { real cut[G - 1] ORDERED; } Params;
        real log_prior(shared const Params *p, global const Data *d) { return -fabs(p->cut[0]); }
    """
    refused = simrun.model(source, "data.rating=low, high, medium", status=2).stderr
    assert "model.cl:3: G gives the length of the ordered field cut" in refused
