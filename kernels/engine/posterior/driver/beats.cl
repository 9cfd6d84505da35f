// Drives nuts for a small model on a GPU, where the tree costs more than the gradient. The tree is
// in local memory. A warp runs every branch that any of its chains takes, so they keep to a beat of
// four ticks, and a tree's point n + 1 is made at the tick n modulo 4. Chains then begin, draw
// random numbers and join spans at the same ticks. Waiting for the beat changes no number.

// The vote also brings the warp together. On other devices that is left to the compiler.
SIMRUN_INLINE bool simrun_warp_is_busy(bool busy) {
#ifdef __NV_CL_C_VERSION
    uint any = busy;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.any.pred p, p, -1; "
                     "selp.u32 %0, 1, 0, p; }"
                     : "+r"(any));
    return any;
#else
    return busy;
#endif
}

// Says whether the transition is still under way. A chain that waits evaluates a point that it has
// visited, since the compiler can then take all that follows from the data and the metric alone out
// of the loop.
SIMRUN_INLINE bool simrun_beat(const simrun_worker *w, simrun_chain *chain, simrun_trajectory *tree,
                               bool is_under_way) {
    simrun_draw_uniforms(w, tree);
#pragma unroll 1
    for (int tick = 0; tick < 4; tick++) {
        bool is_due = is_under_way & ((tree->newest & 3) == tick | simrun_is_retrying(tree));
        simrun_aim(tree);
        simrun_take_off(w, &tree->leap, is_due ? tree->leap.size : 0);
        simrun_landing end = simrun_judge(w, chain, tree, simrun_evaluate(w));
        is_under_way &= simrun_follow(w, chain, tree, end, is_due);
    }
    return is_under_way;
}

SIMRUN_INLINE void simrun_keep_beat(const simrun_worker *w, simrun_chain *chain) {
    simrun_trajectory tree;
    simrun_fetch_position(w, &tree);
    bool is_under_way = false;
    uint number = w->launch.first, end = number + w->launch.count;
    do {
        if (!is_under_way && number != end) {
            simrun_plant_tree(w, chain, &tree, number);
            is_under_way = true;
        }
        bool was_under_way = is_under_way;
        is_under_way = simrun_beat(w, chain, &tree, is_under_way);
        if (was_under_way && !is_under_way) {
            simrun_end_transition(w, chain, &tree);
            simrun_record(w, chain, &tree.transition);
            number++;
        }
    } while (simrun_warp_is_busy(number != end));
}

SIMRUN_KERNEL(simrun_advance) {
    local simrun_four vectors[SIMRUN_SCRATCH_ROWS / SIMRUN_DIMENSION * SIMRUN_KEPT_FOURS];
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    simrun_worker with_vectors = *w;
    with_vectors.exchange = vectors[SIMRUN_IN_GROUP].at;
    simrun_chain own = simrun_open_chain(w);
    simrun_keep_beat(&with_vectors, &own);
    simrun_close_chain(w, &own);
}
