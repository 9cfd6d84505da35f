// A step of nuts in a stiff region, as in WALNUTS (Bou-Rabee, Carpenter, Kleppe and Marsden, 2025).
// It is halved until its parts keep the energy. The way back must need as many halvings, or else
// the tree ends before this step.
#include <engine/posterior/samplers/hamiltonian.h>

#define SIMRUN_MOST_HALVINGS 10
#define SIMRUN_STEP_ERROR 1 // of the energy

// Scratch vectors from SIMRUN_SUBSTEPS on: each end's position, gradient and momentum. At the
// arrival these are as the last evaluation left them.
enum { SIMRUN_DEPARTURE = 0, SIMRUN_ARRIVAL = 3 };

typedef struct {
    real step, size;  // the whole, and the part being taken
    int left;         // parts
    int halvings;     // of the way forward
    int back;         // those of the way back that is being tried, or -1
    real first_error; // of the step taken whole
    // The energy's errors at the trajectory's near and far ends, and at the arrival.
    real near_error, far_error, arrival_error;
    simrun_density arrival;
    bool is_reversible;
} simrun_substeps;

SIMRUN_INLINE void simrun_store_point(const simrun_worker *w, int point) {
    simrun_store(simrun_vector(w->scratch, SIMRUN_SUBSTEPS + point), w->x);
    simrun_store(simrun_vector(w->scratch, SIMRUN_SUBSTEPS + point + 1), w->g);
    simrun_store(simrun_vector(w->scratch, SIMRUN_SUBSTEPS + point + 2), w->r);
}

SIMRUN_INLINE void simrun_load_point(const simrun_worker *w, int point) {
    simrun_load(w->x, simrun_vector(w->scratch, SIMRUN_SUBSTEPS + point));
    simrun_load(w->g, simrun_vector(w->scratch, SIMRUN_SUBSTEPS + point + 1));
    simrun_load(w->r, simrun_vector(w->scratch, SIMRUN_SUBSTEPS + point + 2));
}

SIMRUN_INLINE void simrun_divide_step(simrun_substeps *parts, real step, int halvings) {
    parts->left = 1 << halvings;
    parts->size = step / parts->left;
}

SIMRUN_INLINE void simrun_open_substeps(const simrun_worker *w, simrun_substeps *parts, real step) {
    simrun_store_point(w, SIMRUN_DEPARTURE);
    parts->step = step;
    parts->halvings = 0;
    parts->back = -1;
    simrun_divide_step(parts, step, 0);
}

SIMRUN_INLINE void simrun_begin_substep(const simrun_worker *w, const simrun_substeps *parts) {
    simrun_kick(w, parts->size / 2);
    simrun_drift(w, parts->size);
}

// Takes an evaluation, and says whether the step needs more. If not, the worker and `density` are
// as the arrival's evaluation left them, and `size` is that of the last part.
SIMRUN_INLINE bool simrun_end_substep(const simrun_worker *w, const simrun_chain *chain,
                                      simrun_substeps *parts, simrun_density *density,
                                      simrun_wide start_kinetic, simrun_wide start_density) {
    bool is_back = parts->back >= 0;
    if (--parts->left == 0 && !is_back) {
        simrun_store_point(w, SIMRUN_ARRIVAL);
        parts->arrival = *density;
    }
    simrun_verdict end =
        simrun_arrive(w, chain, parts->size, *density, start_kinetic, start_density);
    simrun_kick(w, parts->size / 2);
    if (parts->left > 0)
        return true;

    real change = end.error - (is_back ? parts->arrival_error : parts->near_error);
    bool is_kept = simrun_abs(change) <= SIMRUN_STEP_ERROR || end.blocked || chain->uses_own_step;
    if (parts->halvings == 0)
        parts->first_error = end.error;
    if (!is_back && !is_kept && parts->halvings < SIMRUN_MOST_HALVINGS) {
        simrun_load_point(w, SIMRUN_DEPARTURE);
        simrun_divide_step(parts, parts->step, ++parts->halvings);
        return true;
    }
    if (!is_back)
        parts->arrival_error = end.error;
    parts->is_reversible = !(is_back && is_kept);
    simrun_load_point(w, SIMRUN_ARRIVAL);
    parts->size = parts->step / (1 << parts->halvings);
    if (parts->is_reversible && ++parts->back < parts->halvings &&
        parts->arrival_error <= SIMRUN_DIVERGENT_ERROR) {
        simrun_whiten_gradient(w);
        simrun_kick(w, parts->size / 2);
        simrun_divide_step(parts, -parts->step, parts->back);
        return true;
    }
    *density = parts->arrival;
    parts->near_error = parts->arrival_error;
    return false;
}
