// Multinomial NUTS (Hoffman and Gelman, 2014; Betancourt, 2017) as a state machine. Every tick is
// one leapfrog step for every chain, wherever each is in its tree, so none waits for the deepest.
#include <engine/posterior/samplers/hamiltonian.h>

// Scratch vectors. The worker stands at one end of the trajectory, and the other is stored.
enum {
    SIMRUN_FAR_POSITION,
    SIMRUN_FAR_GRADIENT,
    SIMRUN_CANDIDATE_POSITION, // the draw from the subtree being built
    SIMRUN_CANDIDATE_GRADIENT,
    SIMRUN_SUBSTEPS,                   // the vectors of substeps.h
    SIMRUN_SPANS = SIMRUN_SUBSTEPS + 6 // the whole tree's, then a finished subtree's at each level
};

#include <engine/posterior/samplers/substeps.h>

// Of a stretch of trajectory: the sum of its momenta, the oldest and the newest.
typedef struct {
    global real *sum, *first, *last;
} simrun_span;

// A span that ends at the worker, and is still being joined to others. A small one is in registers.
#define SIMRUN_SMALL_SPAN (SIMRUN_DIMENSION <= 12 && !SIMRUN_BY_GROUP)
#if SIMRUN_SMALL_SPAN
typedef struct {
    real sum[SIMRUN_DIMENSION], first[SIMRUN_DIMENSION];
} simrun_open_span;
#define SIMRUN_OPEN(vector, k) (vector)[k]
#else
typedef simrun_span simrun_open_span;
#define SIMRUN_OPEN SIMRUN_ROW
#endif

// The tree being built.
typedef struct {
    Rng rng;
    simrun_transition transition;
    simrun_wide start_kinetic, start_density, candidate_kinetic;
    simrun_density candidate;
    real log_weight, subtree_log_weight;
    real leaf_threshold, subtree_threshold; // uniform draws for this step's offers
    bool is_refined;
    real step;  // negative going back in time
    int depth;  // doublings finished
    int leaves; // of the subtree being built
    int made;   // leaves of the whole tree
    simrun_substeps substeps;
} simrun_trajectory;

#define SIMRUN_WHOLE_TREE (-1)
#define SIMRUN_SKIPS_DENSITIES 0

// This many rows are read before any is written, so that the reads wait for memory together.
#define SIMRUN_BATCH_ROWS (!SIMRUN_GPU ? 1 : SIMRUN_BY_GROUP ? 2 : 16)
#define SIMRUN_EACH_BATCH(from)                                              \
    SIMRUN_UNROLL for (int from = SIMRUN_FIRST_OWN; from < SIMRUN_DIMENSION; \
                       from += SIMRUN_BATCH_ROWS * SIMRUN_OWN_STRIDE)
#define SIMRUN_EACH_IN_BATCH(b, k, from)                               \
    SIMRUN_GPU_UNROLL for (int b = 0, k = from; b < SIMRUN_BATCH_ROWS; \
                           b++, k += SIMRUN_OWN_STRIDE) if (k < SIMRUN_DIMENSION)

SIMRUN_INLINE bool simrun_moves(const simrun_worker *w) {
    return true;
}

SIMRUN_INLINE bool simrun_wants_density(const simrun_trajectory *tree) {
    return true;
}

SIMRUN_INLINE simrun_span simrun_span_at(const simrun_worker *w, int level) {
    int number = SIMRUN_SPANS + SIMRUN_NUTS_VECTORS_PER_LEVEL * (level + 1);
    return (simrun_span){simrun_vector(w->scratch, number), simrun_vector(w->scratch, number + 1),
                         simrun_vector(w->scratch, number + 2)};
}

// The span of the worker's point alone, which will end up at `level`.
SIMRUN_INLINE void simrun_start_span(const simrun_worker *w, simrun_open_span *span, int level) {
#if !SIMRUN_SMALL_SPAN
    *span = simrun_span_at(w, level);
#endif
    SIMRUN_EACH(k) SIMRUN_OPEN(span->sum, k) = SIMRUN_OPEN(span->first, k) = w->r[k];
}

SIMRUN_INLINE void simrun_close_span(const simrun_worker *w, const simrun_open_span *span,
                                     int level) {
    simrun_span stored = simrun_span_at(w, level);
    simrun_store(stored.last, w->r);
#if !SIMRUN_SMALL_SPAN
    if (stored.sum == span->sum)
        return;
#endif
    SIMRUN_EACH_BATCH(from) {
        real2 pairs[SIMRUN_BATCH_ROWS];
        SIMRUN_EACH_IN_BATCH(b, k, from)
        pairs[b] = (real2)(SIMRUN_OPEN(span->sum, k), SIMRUN_OPEN(span->first, k));
        SIMRUN_EACH_IN_BATCH(b, k, from) {
            SIMRUN_ROW(stored.sum, k) = pairs[b].x;
            SIMRUN_ROW(stored.first, k) = pairs[b].y;
        }
    }
}

// Extends a span back over its older neighbour, and says if they turn back: as a whole, or either
// one with the first point of the other.
SIMRUN_INLINE bool simrun_join(const simrun_worker *w, simrun_span older, simrun_open_span *newer) {
    real2 whole = 0, older_on = 0, newer_back = 0;
    SIMRUN_EACH_BATCH(from) {
        real sums[SIMRUN_BATCH_ROWS], firsts[SIMRUN_BATCH_ROWS];
        SIMRUN_EACH_IN_BATCH(b, k, from) {
            real older_sum = SIMRUN_ROW(older.sum, k), newer_sum = SIMRUN_OPEN(newer->sum, k);
            real first = SIMRUN_ROW(older.first, k), last = w->r[k];
            real before_seam = SIMRUN_ROW(older.last, k), after_seam = SIMRUN_OPEN(newer->first, k);
            whole += (older_sum + newer_sum) * (real2)(first, last);
            older_on += (older_sum + after_seam) * (real2)(first, after_seam);
            newer_back += (before_seam + newer_sum) * (real2)(before_seam, last);
            sums[b] = older_sum + newer_sum;
            firsts[b] = first;
        }
        SIMRUN_EACH_IN_BATCH(b, k, from) {
            SIMRUN_OPEN(newer->sum, k) = sums[b];
            SIMRUN_OPEN(newer->first, k) = firsts[b];
        }
    }
    real all[] = {whole.x, whole.y, older_on.x, older_on.y, newer_back.x, newer_back.y};
    simrun_sum_coordinates(w, all, 6);
    return fmin(all[0], fmin(all[2], all[4])) <= 0 || fmin(all[1], fmin(all[3], all[5])) <= 0;
}

SIMRUN_INLINE void simrun_copy_together(global real *to, global const real *rows) {
    SIMRUN_EACH_BATCH(from) {
        real values[SIMRUN_BATCH_ROWS];
        SIMRUN_EACH_IN_BATCH(b, k, from) values[b] = SIMRUN_ROW(rows, k);
        SIMRUN_EACH_IN_BATCH(b, k, from) SIMRUN_ROW(to, k) = values[b];
    }
}

// For x86, LLVM 15 may load part of a vector a second time, after the store that replaces it.
#if SIMRUN_GPU
#define SIMRUN_READ_ONCE
#else
#define SIMRUN_READ_ONCE volatile
#endif

SIMRUN_INLINE void simrun_exchange_with(SIMRUN_COORDINATES real *own,
                                        SIMRUN_READ_ONCE global real *rows) {
    SIMRUN_EACH(k) {
        real other = SIMRUN_ROW(rows, k);
        SIMRUN_ROW(rows, k) = own[k];
        own[k] = other;
    }
}

SIMRUN_INLINE void simrun_go_to_far_end(const simrun_worker *w) {
    simrun_span tree = simrun_span_at(w, SIMRUN_WHOLE_TREE);
    simrun_exchange_with(w->x, simrun_vector(w->scratch, SIMRUN_FAR_POSITION));
    simrun_exchange_with(w->g, simrun_vector(w->scratch, SIMRUN_FAR_GRADIENT));
    simrun_exchange_with(w->r, tree.first);
    simrun_store(tree.last, w->r);
}

SIMRUN_INLINE void simrun_begin_transition(const simrun_worker *w, const simrun_chain *chain,
                                           simrun_trajectory *tree, uint number) {
    real step = simrun_step_size(chain, w->launch.step_size * simrun_refinement(w, number));
    *tree = (simrun_trajectory){.rng = simrun_transition_stream(w, number),
                                .step = step,
                                .is_refined = simrun_refinement(w, number) != 1};
    tree->start_kinetic = simrun_set_out(w, &tree->rng);
    tree->start_density = chain->density.total;
    tree->transition = (simrun_transition){.step_size = step, .kinetic = tree->start_kinetic};
    simrun_store(simrun_vector(w->scratch, SIMRUN_FAR_POSITION), w->x);
    simrun_store(simrun_vector(w->scratch, SIMRUN_FAR_GRADIENT), w->g);
    simrun_open_span span;
    simrun_start_span(w, &span, SIMRUN_WHOLE_TREE);
    simrun_close_span(w, &span, SIMRUN_WHOLE_TREE);
}

// Every step draws alike from a fresh block, so that chains side by side make theirs together.
SIMRUN_INLINE void simrun_begin_step(const simrun_worker *w, simrun_trajectory *tree) {
    if (SIMRUN_RETRIES && tree->substeps.left) {
        simrun_begin_substep(w, &tree->substeps);
        return;
    }
    simrun_refill(&tree->rng);
    tree->leaf_threshold = rng_uniform(&tree->rng);
    tree->subtree_threshold = rng_uniform(&tree->rng);
    if (tree->leaves == 0 && rng_bits(&tree->rng) >> 31) {
        simrun_go_to_far_end(w);
        tree->step = -tree->step;
        real near_error = tree->substeps.near_error;
        tree->substeps.near_error = tree->substeps.far_error;
        tree->substeps.far_error = near_error;
    }
    if (SIMRUN_RETRIES)
        simrun_open_substeps(w, &tree->substeps, tree->step);
    simrun_kick(w, tree->step / 2);
    simrun_drift(w, tree->step);
}

SIMRUN_INLINE real simrun_log_add(real a, real b) {
    return fmax(a, b) + simrun_log1p_of_fraction(SIMRUN_QUICK_EXP(-simrun_abs(a - b)));
}

// The new point becomes the subtree's draw with its share of the weight so far.
SIMRUN_INLINE void simrun_offer_leaf(const simrun_worker *w, simrun_trajectory *tree,
                                     simrun_density density, simrun_verdict leaf) {
    tree->subtree_log_weight =
        tree->leaves ? simrun_log_add(tree->subtree_log_weight, -leaf.error) : -leaf.error;
    if (tree->leaf_threshold < SIMRUN_QUICK_EXP(-leaf.error - tree->subtree_log_weight)) {
        simrun_store(simrun_vector(w->scratch, SIMRUN_CANDIDATE_POSITION), w->x);
        simrun_store(simrun_vector(w->scratch, SIMRUN_CANDIDATE_GRADIENT), w->g);
        tree->candidate = density;
        tree->candidate_kinetic = leaf.kinetic;
    }
}

// A finished subtree's draw is favoured over the old tree's.
SIMRUN_INLINE void simrun_offer_subtree(const simrun_worker *w, simrun_chain *chain,
                                        simrun_trajectory *tree) {
    if (tree->subtree_threshold < SIMRUN_QUICK_EXP(tree->subtree_log_weight - tree->log_weight)) {
        simrun_copy_together(w->position, simrun_vector(w->scratch, SIMRUN_CANDIDATE_POSITION));
        simrun_copy_together(w->gradient, simrun_vector(w->scratch, SIMRUN_CANDIDATE_GRADIENT));
        chain->density = tree->candidate;
        tree->transition.kinetic = tree->candidate_kinetic;
    }
    tree->log_weight = simrun_log_add(tree->log_weight, tree->subtree_log_weight);
}

// Adds the new point to the tree, and says whether the tree grows on. Subtrees finish as the bits
// of a counter carry: the leaf joins one stored span for each trailing 1 of its number.
SIMRUN_INLINE bool simrun_grow(const simrun_worker *w, simrun_chain *chain, simrun_trajectory *tree,
                               simrun_density density) {
    simrun_transition *transition = &tree->transition;
    real step = SIMRUN_RETRIES ? tree->substeps.size : tree->step;
    simrun_verdict leaf =
        simrun_arrive(w, chain, step, density, tree->start_kinetic, tree->start_density);
    simrun_kick(w, step / 2);
    tree->made++;
    transition->acceptance +=
        simrun_acceptance(SIMRUN_RETRIES ? tree->substeps.first_error : leaf.error);
    transition->diverged = leaf.diverged;
    transition->non_finite = leaf.non_finite;
    transition->met_wall = leaf.blocked;
    if (leaf.diverged || leaf.blocked || (SIMRUN_RETRIES && !tree->substeps.is_reversible))
        return false;
    simrun_offer_leaf(w, tree, density, leaf);

    int level = popcount(tree->leaves & ~(tree->leaves + 1));
    bool finishes = level == tree->depth;
    simrun_open_span span;
    simrun_start_span(w, &span, level);
    // One loop serves the subtree and the whole tree, so that chains side by side join together.
    bool turns = false;
    int joins = 0;
    for (; !turns && joins < level + finishes; joins++)
        turns = simrun_join(w, simrun_span_at(w, joins < level ? joins : SIMRUN_WHOLE_TREE), &span);
    if (!turns)
        simrun_close_span(w, &span, finishes ? SIMRUN_WHOLE_TREE : level);
    if (joins > level)
        simrun_offer_subtree(w, chain, tree);
    tree->leaves++;
    if (turns || !finishes)
        return !turns;

    tree->leaves = 0;
    bool is_full = ++tree->depth == w->launch.limit;
    transition->at_limit = is_full && !tree->is_refined;
    return !is_full;
}

// Says whether the transition goes on.
SIMRUN_INLINE bool simrun_end_step(const simrun_worker *w, simrun_chain *chain,
                                   simrun_trajectory *tree, simrun_density density) {
    tree->transition.steps++;
    if (SIMRUN_RETRIES && simrun_end_substep(w, chain, &tree->substeps, &density,
                                             tree->start_kinetic, tree->start_density))
        return true;
    bool grows = simrun_grow(w, chain, tree, density);
    if (!grows)
        tree->transition.acceptance /= tree->made;
    return grows;
}

#include <engine/posterior/driver/ticks.cl>
