"""Runs OpenCL C that calls the device library, inside the smallest posterior model."""

import h5py
import numpy as np

REALS = {"single": np.float32, "double": np.float64}
CHAINS = 100

MODEL = """
#include <simrun/posterior.h>

typedef struct {
    real input[INPUTS] MISSING;
    MORE_FIELDS
} Data;

typedef struct {
    real x;
} Params;

real log_prior(shared const Params *p, global const Data *d) {
    return -0.5 * p->x * p->x;
}

real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
    grad->x -= p->x;
    return log_prior(p, d);
}
"""
PART = """
__attribute__((noinline)) void part{}(global Predicted *out, global const Data *d, Context *c) {{
    {}
}}
"""
PREDICT = """
void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {{
    {}
}}
"""


def model(fields):
    return MODEL.replace("MORE_FIELDS", fields)


def run(simrun, precision, source, inputs, *settings):
    with h5py.File(simrun.folder / "input.h5", "w") as file:
        file["input"] = inputs
    settings = f"device.precision={precision}", "data.input=@input.h5:/input", *settings
    return simrun.model(source, *settings, "mcmc.warmup=20")


def compute(simrun, precision, body, inputs, outputs, definitions=""):
    """What `body` writes to d->output[outputs], given d->input."""
    source = model(f"real output[{outputs}] DERIVED;") + definitions
    source += f"\nvoid prepare(global Data *d) {{\n{body}\n}}\n"
    settings = "mcmc.chains=4", "mcmc.draws=10"
    return run(simrun, precision, source, inputs, *settings)["constant_data/output"].astype(float)


def draw(simrun, precision, statements, inputs, lengths, draws, definitions):
    """What the statements write to out->reals and out->counts, a row for each draw."""
    fields = f"real reals[{lengths['reals']}]; int counts[{lengths['counts']}];"
    source = f"{model('')}{definitions}typedef struct {{ {fields} }} Predicted;\n"
    # One function that held them all would take far longer to compile.
    source += "".join(PART.format(i, statement) for i, statement in enumerate(statements))
    source += PREDICT.format("".join(f"part{i}(out, d, c);" for i in range(len(statements))))
    settings = f"mcmc.chains={CHAINS}", f"mcmc.draws={draws // CHAINS}"
    result = run(simrun, precision, source, inputs, *settings)
    return {
        field: result[f"posterior_predictive/{field}"].reshape(draws, -1).astype(float)
        for field in lengths
    }
