"""Runs ArviZ's checks on a fit and a prior, and prints what they find as JSON.

It is a script so that another Python, with another release of ArviZ, can run it.
"""

import json
import sys

import arviz as az
import matplotlib
import numpy as np

matplotlib.use("agg")
fit, other, prior = (az.from_netcdf(path) for path in sys.argv[1:])
loo = az.loo(fit, pointwise=True)
found = {"version": az.__version__, "points": int(loo.n_data_points)}
found["best"] = az.compare({"fit": fit, "other": other}).index[0]
if az.__version__.startswith("0."):
    az.plot_ppc(fit, num_pp_samples=5)
    az.plot_ppc(prior, group="prior", num_pp_samples=5)
    pit, elpd = az.loo_pit(fit, y="y"), loo.loo_i
    sensitivity = az.psens(fit, component="prior")["mu"]
else:
    az.plot_ppc_dist(fit, num_samples=5)
    az.plot_ppc_dist(prior, group="prior_predictive", num_samples=5)
    pit, elpd = az.loo_pit(fit)["y"], loo.elpd_i
    sensitivity = az.psense_summary(fit, var_names="mu")["prior"]
    found["expectations"] = np.asarray(az.loo_expectations(fit)[0]).tolist()
found |= {"pit": np.asarray(pit).tolist(), "elpd": np.asarray(elpd).tolist()}
print(json.dumps(found | {"sensitivity": float(np.sum(np.asarray(sensitivity)))}))
