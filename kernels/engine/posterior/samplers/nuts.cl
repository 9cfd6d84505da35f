// Multinomial NUTS (Hoffman and Gelman, 2014; Betancourt, 2017) as a state machine. Every tick is
// one leapfrog step for every chain, wherever each is in its tree, so none waits for the deepest.
// A lone warp stalls at every branch, so what each tick does is written with selections.
#include <engine/posterior/samplers/spans.h>
#include <engine/posterior/samplers/substeps.h>

_Static_assert(3 * (SIMRUN_PASSING_PLACE + 1) == SIMRUN_NUTS_VECTORS, "the points' vectors");

// The tree being built. Its points are numbered from 0 in the order in which they are made, so
// each power of 2 begins a doubling, and the subtree of that doubling.
typedef struct {
    uint number; // of the transition
    simrun_transition transition;
    simrun_wide start_kinetic, start_density;
    int newest;       // the number of the near end
    simrun_step step; // from the near end
    simrun_leap leap; // the whole step, or a part of it
    simrun_substeps substeps;
    int far; // the other end's place
    real far_error;
    int chosen, candidate; // the places of the draws from the tree and the subtree
    simrun_density candidate_density;
    simrun_wide candidate_kinetic;
    real least_error, weight, subtree_weight; // a point weighs exp(least_error - its error)
    real uniforms[4];                         // for the four points from the last multiple of 4
    real threshold, subtree_threshold;        // those of the two offers
    uint reversals;                           // bit d says that doubling d changes direction
    bool is_refined;
} simrun_trajectory;

#define SIMRUN_SKIPS_DENSITIES 0

SIMRUN_INLINE bool simrun_moves(const simrun_worker *w) {
    return true;
}

SIMRUN_INLINE bool simrun_wants_density(const simrun_trajectory *tree) {
    return true;
}

SIMRUN_INLINE bool simrun_is_retrying(const simrun_trajectory *tree) {
    return SIMRUN_RETRIES && tree->substeps.halvings;
}

// Within a launch, the chain's position is the point that the last tree chose.
SIMRUN_INLINE void simrun_fetch_position(const simrun_worker *w, simrun_trajectory *tree) {
    tree->chosen = tree->candidate = tree->substeps.halvings = tree->substeps.back = 0;
    simrun_point point = simrun_point_at(w, tree->chosen);
    simrun_load(w->x, w->position);
    simrun_load(w->g, w->gradient);
    simrun_keep(point.x, w->x);
    simrun_keep(point.g, w->g);
}

SIMRUN_INLINE void simrun_publish_position(const simrun_worker *w, const simrun_trajectory *tree) {
    simrun_point point = simrun_point_at(w, tree->chosen);
    simrun_recall(w->x, point.x);
    simrun_recall(w->g, point.g);
    simrun_move_here(w);
}

SIMRUN_INLINE void simrun_plant_tree(const simrun_worker *w, const simrun_chain *chain,
                                     simrun_trajectory *tree, uint number) {
    float refinement = simrun_refinement(w, number);
    real size = simrun_step_size(chain, w->launch.step_size * refinement);
    Rng rng = simrun_transition_stream(w, number);
    simrun_draw_momentum(w, &rng);
    simrun_keep(simrun_point_at(w, tree->chosen).r, w->r);
    tree->reversals = rng_bits(&rng);
    tree->number = number;
    tree->start_kinetic = simrun_kinetic_energy(w);
    tree->start_density = chain->density.total;
    tree->transition = (simrun_transition){.step_size = size, .kinetic = tree->start_kinetic};
    tree->step =
        (simrun_step){.departure = tree->chosen, .size = tree->reversals & 1 ? -size : size};
    tree->far = tree->chosen;
    tree->leap = (simrun_leap){.held = SIMRUN_NOWHERE};
    tree->newest = 0;
    tree->far_error = tree->least_error = tree->subtree_weight = tree->subtree_threshold = 0;
    tree->weight = 1;
    tree->is_refined = refinement != 1;
}

SIMRUN_INLINE void simrun_begin_transition(const simrun_worker *w, const simrun_chain *chain,
                                           simrun_trajectory *tree, uint number) {
    if (number == w->launch.first)
        simrun_fetch_position(w, tree);
    simrun_plant_tree(w, chain, tree, number);
}

// Four points share a stretch of the transition's stream, in its second quarter. So nothing of the
// stream need be kept, and chains in one beat draw together.
SIMRUN_INLINE void simrun_draw_uniforms(const simrun_worker *w, simrun_trajectory *tree) {
    Rng rng = simrun_transition_stream(w, tree->number);
    rng.counter.v[0] = 1U << 30 | tree->newest & ~3;
    SIMRUN_GPU_UNROLL for (int i = 0; i < 4; i++) tree->uniforms[i] = rng_uniform(&rng);
}

// May be repeated until the step arrives. A subtree's first point is its draw whatever that point's
// random number is, so the number serves the subtree too.
SIMRUN_INLINE void simrun_aim(simrun_trajectory *tree) {
    simrun_step *step = &tree->step;
    step->arrival = simrun_free_place(1 << step->departure | 1 << tree->far | 1 << tree->chosen |
                                      1 << tree->candidate);
    real even = tree->newest & 2 ? tree->uniforms[2] : tree->uniforms[0];
    real odd = tree->newest & 2 ? tree->uniforms[3] : tree->uniforms[1];
    tree->threshold = tree->newest & 1 ? odd : even;
    bool begins_subtree = (tree->newest & (tree->newest + 1)) == 0;
    tree->subtree_threshold = begins_subtree ? tree->threshold : tree->subtree_threshold;
    simrun_leap *leap = &tree->leap;
    bool is_part = simrun_is_retrying(tree);
    leap->from = is_part ? leap->from : step->departure;
    leap->to = is_part ? leap->to : step->arrival;
    leap->size = is_part ? leap->size : step->size;
    leap->goes_on = is_part && leap->goes_on;
}

SIMRUN_INLINE void simrun_begin_step(const simrun_worker *w, simrun_trajectory *tree) {
    if (tree->newest % 4 == 0)
        simrun_draw_uniforms(w, tree);
    simrun_aim(tree);
    simrun_take_off(w, &tree->leap, tree->leap.size);
}

// If the step `arrives`, its point is the near end, and the subtree's draw with its share of the
// weight so far.
SIMRUN_INLINE void simrun_offer_point(simrun_trajectory *tree, simrun_landing end, bool arrives) {
    real excess = arrives ? end.verdict.error - tree->least_error : INFINITY;
    real ratio = SIMRUN_QUICK_EXP(-simrun_abs(excess));
    real weight = excess < 0 ? 1 : ratio, rescale = excess < 0 ? ratio : 1;
    tree->least_error = excess < 0 ? end.verdict.error : tree->least_error;
    tree->weight *= rescale;
    tree->subtree_weight = tree->subtree_weight * rescale + weight;
    if (tree->threshold * tree->subtree_weight < weight) {
        tree->candidate = tree->step.arrival;
        tree->candidate_density = end.density;
        tree->candidate_kinetic = end.verdict.kinetic;
    }
    tree->step.departure = arrives ? tree->step.arrival : tree->step.departure;
    tree->step.departure_error = arrives ? end.verdict.error : tree->step.departure_error;
    tree->newest += arrives;
}

// If the subtree `is_whole`, its draw is favoured over the old tree's.
SIMRUN_INLINE void simrun_offer_subtree(simrun_chain *chain, simrun_trajectory *tree,
                                        bool is_whole) {
    real offered = is_whole ? tree->subtree_weight : 0;
    if (tree->subtree_threshold * tree->weight < offered) {
        tree->chosen = tree->candidate;
        chain->density = tree->candidate_density;
        tree->transition.kinetic = tree->candidate_kinetic;
    }
    tree->weight += offered;
    tree->subtree_weight -= offered;
}

SIMRUN_INLINE void simrun_reverse(simrun_trajectory *tree) {
    simrun_step step = tree->step;
    tree->step = (simrun_step){tree->far, step.arrival, -step.size, tree->far_error};
    tree->far = step.departure;
    tree->far_error = step.departure_error;
}

// Spans finish as the bits of a counter carry: an odd point joins one for each trailing 1 of its
// number. If that is all ones, the last is the old tree. Says whether the tree grows on.
SIMRUN_INLINE bool simrun_carry(const simrun_worker *w, simrun_chain *chain,
                                simrun_trajectory *tree, int before) {
    int points = tree->newest + 1, level = popcount(tree->newest & ~points);
    bool doubles = (tree->newest & points) == 0;
    uint reversals = doubles ? tree->reversals : 0, reversed = reversals & points >> 1;
    simrun_open_span span;
    bool turns = simrun_pair(w, simrun_point_at(w, before).r, &span, level);
    int joined = 1;
    for (; !turns && joined < level; joined++)
        turns = simrun_join(w, simrun_span_at(w, joined, reversed >> joined & 1), &span);
    simrun_offer_subtree(chain, tree, doubles && joined == level);
    if (SIMRUN_IN_BEATS || !turns)
        simrun_close_span(w, &span, level);
    if (reversals & points)
        simrun_reverse(tree);
    bool is_full = level == w->launch.limit;
    tree->transition.at_limit = is_full & !turns & !tree->is_refined;
    return !is_full & !turns;
}

// A point that cannot be taken ends the tree, and counts towards the mean acceptance.
SIMRUN_INLINE bool simrun_refuses(simrun_trajectory *tree, simrun_verdict end) {
    bool refuses = end.diverged | end.blocked | (SIMRUN_RETRIES && tree->substeps.is_irreversible);
    tree->transition.diverged = end.diverged;
    tree->transition.non_finite = end.non_finite;
    tree->transition.met_wall = end.blocked;
    tree->newest += refuses;
    return refuses;
}

SIMRUN_INLINE simrun_landing simrun_judge(const simrun_worker *w, const simrun_chain *chain,
                                          const simrun_trajectory *tree, simrun_density density) {
    simrun_whiten_gradient(w);
    return (simrun_landing){density, simrun_arrive(w, chain, tree->leap.size, density,
                                                   tree->start_kinetic, tree->start_density)};
}

// Says whether the transition goes on. Its acceptance is that of each step taken whole. A leap that
// is not `due` changes nothing.
SIMRUN_INLINE bool simrun_follow(const simrun_worker *w, simrun_chain *chain,
                                 simrun_trajectory *tree, simrun_landing end, bool is_due) {
    simrun_land(w, &tree->leap);
    tree->transition.steps += is_due;
    real acceptance = simrun_acceptance(end.verdict.error);
    tree->transition.acceptance += is_due & !simrun_is_retrying(tree) ? acceptance : 0;
    bool is_rough = simrun_is_retrying(tree) | end.verdict.diverged | end.verdict.blocked;
    if (SIMRUN_RETRIES)
        is_rough |= !simrun_keeps_energy(chain, end.verdict, tree->step.departure_error);
    bool arrives = is_due, goes_on = true;
    if (__builtin_expect(is_due & is_rough, false)) {
        bool is_unfinished = SIMRUN_RETRIES && simrun_end_substep(w, chain, &tree->substeps,
                                                                  tree->step, &tree->leap, &end);
        goes_on = is_unfinished || !simrun_refuses(tree, end.verdict);
        arrives = goes_on && !is_unfinished;
    }
    int before = tree->step.departure;
    simrun_offer_point(tree, end, arrives);
    return arrives & tree->newest & 1 ? simrun_carry(w, chain, tree, before) : goes_on;
}

// Only the draws that are kept, and the launch's last, are read from outside.
SIMRUN_INLINE void simrun_end_transition(const simrun_worker *w, const simrun_chain *chain,
                                         simrun_trajectory *tree) {
    tree->transition.acceptance /= tree->newest;
    if (tree->number + 1 == w->launch.first + w->launch.count || chain->until_draw == 1)
        simrun_publish_position(w, tree);
}

SIMRUN_INLINE bool simrun_end_step(const simrun_worker *w, simrun_chain *chain,
                                   simrun_trajectory *tree, simrun_density density) {
    bool goes_on = simrun_follow(w, chain, tree, simrun_judge(w, chain, tree, density), true);
    if (!goes_on)
        simrun_end_transition(w, chain, tree);
    return goes_on;
}

#if SIMRUN_IN_BEATS
#include <engine/posterior/driver/beats.cl>
#else
#include <engine/posterior/driver/ticks.cl>
#endif
