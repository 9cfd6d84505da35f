"""What a kept draw says of the transitions that thinning drops."""

import numpy as np
import pytest

# Without tuning or retries, eight schools with such precise data diverges often.
ROUGH = ["mcmc.chains=32", "mcmc.warmup=0", "data.sigma=1,1,1,1,1,1,1,1"]

NORMAL = """
    #include <simrun/posterior.h>
    typedef struct { real x; } Params;
    real log_prior(shared const Params *p, global const Data *d) { return -p->x * p->x / 2; }
"""


@pytest.mark.parametrize(
    "layout", ["mcmc.sampler=chees", "mcmc.sampler=nuts", "mcmc.slice_groups=2"]
)
def test_a_draw_diverges_if_any_transition_since_the_last_did(simrun, layout):
    every = simrun.run("configs/model.ini", *ROUGH, layout, "mcmc.draws=700")
    thinned = simrun.run(
        "configs/model.ini", *ROUGH, layout, "mcmc.draws=100", "mcmc.thin=7", "run.launch_length=3"
    )
    np.testing.assert_array_equal(thinned["posterior/mu"], every["posterior/mu"][:, 6::7])
    transitions = every["sample_stats/diverging"].reshape(32, 100, 7)
    assert transitions[:, :, :6].any()
    np.testing.assert_array_equal(thinned["sample_stats/diverging"], transitions.any(axis=2))


@pytest.mark.parametrize(("warmup", "thin"), [(400, 16), (401, 16), (256, 256), (400, 6), (400, 1)])
def test_kept_draws_have_their_share_of_the_smaller_steps(simrun, warmup, thin):
    settings = [f"mcmc.warmup={warmup}", f"mcmc.thin={thin}", "mcmc.draws=256"]
    run = simrun.model(NORMAL, "mcmc.sampler=nuts", "mcmc.chains=4", *settings)
    steps = run["sample_stats/step_size"][0]
    divisors, counts = np.unique(np.round(steps.max() / steps), return_counts=True)
    assert dict(zip(divisors, counts, strict=True)) == {1: 240, 3: 15, 9: 1}
