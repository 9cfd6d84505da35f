// Drives a sampler that is a state machine, with the steps that relay.cl lists. Every tick is one
// evaluation for every chain, wherever each is in its transition.
#if SIMRUN_SLICE_GROUPS == 1
SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    simrun_chain own = simrun_open_chain(w);
    simrun_trajectory trajectory;
    bool under_way = false, busy = w->leads;
    uint made = 0;
    do {
        if (busy && !under_way)
            simrun_begin_transition(w, &own, &trajectory, launch.first + made);
        if (busy)
            simrun_begin_step(w, &trajectory);
        bool with_value = !SIMRUN_SKIPS_DENSITIES || simrun_wants_density(&trajectory);
        simrun_density density = simrun_total_density(w, simrun_evaluate_slice(w, with_value));
        if (busy && !(under_way = simrun_end_step(w, &own, &trajectory, density))) {
            simrun_record(w, &own, &trajectory.transition);
            busy = ++made < launch.count;
        }
    } while (simrun_any_busy(w, busy));
    simrun_close_chain(w, &own);
}
#endif
