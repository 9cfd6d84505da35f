// For a calibration: what follows, with the simulated data, from the parameters that made them.

// `extra` has those parameters, and gets their derived fields. The log likelihood goes to `draws`.
SIMRUN_KERNEL(simrun_truth) {
    SIMRUN_WORKER(w);
    if (w->chain > 0 || !w->leads)
        return;
    *w->params = *(global const Params *)extra;
    simrun_derive(w);
    *w->draws = simrun_total_likelihood(w);
    *(global Params *)extra = *w->params;
}
