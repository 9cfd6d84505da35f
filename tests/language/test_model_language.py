"""The model language, through the device's own compiler."""

import math

import numpy as np
import pytest

QUICK = "[mcmc]\nchains = 4\nwarmup = 20\ndraws = 4\n"

# A standard normal, to which each test adds what it is about.
NORMAL = """
typedef struct { real mu; } Params;

real log_prior(shared const Params *p, global const Data *d) { return -p->mu * p->mu / 2; }

real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    grad->mu -= p->mu;
    return log_prior(p, d);
}
"""

# With x = 0.75, N = 4, i = -3, u = 2u, big = 5L and v = (float2)(-1, 9).
CALLS = {
    "sqrt(N) + sqrt(u) + sqrt(big)": 2 + math.sqrt(2) + math.sqrt(5),
    "exp(1) + log(N) + log1p(x) + exp(v).x": math.e + math.log(4 * 1.75) + math.exp(-1),
    "fmax(x, 0) + fmin(0.5f, x) + fmax(1, 2) + fmax(v, 0).y": 12.25,
    "pow(x, 2) + pow(2, N) + pow(i, 2) + pow(x, x) + pown(2, 3)": 33.5625 + 0.75**0.75,
    "max(x, 0) + min(1, x) + max(i, 0.5) + min(big, u) + max(v, 0).y": 13,
    "max(N, 7) / 2 + min(true, 'a') / 2 + clamp(9, 0, N + 1) / 2": 5,
    "clamp(x, 0, 1) + clamp(i, -x, x) + clamp(v, 0, 1).y": 1,
    "abs(-x) + (abs(i) - 5) + abs(i) / 2 + abs(v).x": 0.75,
    "mix(0, 8, x) + fma(x, 2, 0.5f) + step(0, i) + smoothstep(0, 2, 1)": 8.5,
    "atan2(1, 1) + hypot(i, N) + fabs(i) + floor(N) + isnan(N)": math.pi / 4 + 12,
    "pow((double)x, 2) + fmax(0, (double)x) + exp((double)0) + mix(0, (double)4, x)": 5.3125,
    "M_PI + sizeof(0.5) / (real)sizeof(real)": math.pi + 1,
}


@pytest.mark.parametrize(("precision", "tolerance"), [("single", 1e-6), ("double", 1e-14)])
def test_built_in_functions_take_any_mix_of_numbers(simrun, precision, tolerance):
    lines = "\n".join(f"d->value[{k}] = {call};" for k, call in enumerate(CALLS))
    source = f"""
        #include <simrun/posterior.h>
        typedef struct {{ real x; real value[{len(CALLS)}] DERIVED; }} Data;
        void prepare(global Data *d) {{
            real x = d->x; int i = -3; uint u = 2; long big = 5; float2 v = (float2)(-1, 9);
            {lines}
        }}
        {NORMAL}
    """
    run = simrun.model(source, f"device.precision={precision}", ini=QUICK, data={"x": 0.75, "N": 4})
    # The float2 limits the one sum that holds its exponential.
    tolerances = [1e-6 if "exp(v)" in call else tolerance for call in CALLS]
    errors = np.abs(run["constant_data/value"] / list(CALLS.values()) - 1)
    assert np.all(errors <= tolerances), dict(zip(CALLS, errors, strict=True))


def test_the_models_names_and_macros_meet_nobody_elses(simrun):
    simrun.write(
        "my parts/own.h",
        """
        #pragma once
        typedef struct { char flag; int step; } Rng;
        static const int TABLE[] = {10, 20, 30};
        inline int dot(Rng a) { return a.step * R; }
        static int step(int k) { return TABLE[k]; }
        real normal_lpdf(real x) { return x + T; }
        """,
    )
    source = f"""
        #include <simrun/posterior.h>
        #include "my parts/own.h"
        #include "my parts/own.h"
        typedef struct {{
            bool on[R];
            Rng parts[2] DERIVED;
            real value DERIVED;
        }} Data;
        void prepare(global Data *d) {{
            #pragma unroll
            for (int k = 0; k < 2; k++)
                d->parts[k] = (Rng){{.flag = d->on[k], .step = step(k + 1)}};
        #if R > 2
            d->value = normal_lpdf(dot(d->parts[1]));
        #endif
        }}
        {NORMAL}
        #define p 1
        #define int 2
        #define global 3
    """
    run = simrun.model(source, ini=QUICK, data={"on": [0, 1, 1], "T": 7})
    assert run["constant_data/value"] == 30 * 3 + 7
    assert run["constant_data/parts_step"].tolist() == [20, 30]
    assert run["constant_data/parts_flag"].tolist() == [0, 1]


def test_a_compiler_error_names_the_authors_file_line_and_function(simrun):
    simrun.write("helpers.h", "real dot(real x) { return x; }\n\nreal f(void) { return dot(); }\n")
    source = f'#include <simrun/posterior.h>\n#include "helpers.h"\n{NORMAL}'
    message = simrun.model(source, ini=QUICK, status=2).stderr
    assert "helpers.h:3" in message
    assert "real f(void) { return dot(); }" in message
    assert "simrun_model_" not in message
    assert "SIMRUN_INLINE" not in message


def test_the_device_checks_the_hosts_layout(simrun):
    source = f"""
        #include <simrun/posterior.h>
        typedef struct __attribute__((packed)) {{
            char a DEFAULT(1);
            real b DEFAULT(2);
        }} Data;
        {NORMAL}
    """
    message = simrun.model(source, ini=QUICK, status=2).stderr
    assert "model.cl:4" in message
    assert "plain C layout of Data" in message
