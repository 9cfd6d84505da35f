// A step of nuts in a stiff region, as in WALNUTS (Bou-Rabee, Carpenter, Kleppe and Marsden, 2025).
// It is halved until its parts keep the energy. The way back must need as many halvings, or else
// the tree ends before this step.
#include <engine/posterior/samplers/points.h>

#define SIMRUN_MOST_HALVINGS 10
#define SIMRUN_STEP_ERROR 1 // of the energy

// What an evaluation says of the point that a leap has reached.
typedef struct {
    simrun_density density;
    simrun_verdict verdict;
} simrun_landing;

// A step of the tree, between two places.
typedef struct {
    int departure, arrival;
    real size;            // negative going back in time
    real departure_error; // of the energy
} simrun_step;

typedef struct {
    int halvings; // of the way forward; 0 unless the step is being retried
    int back;     // those of the way back that is being tried, or -1
    int left;     // parts
    simrun_density arrival_density;
    simrun_wide arrival_kinetic;
    real arrival_error;
    bool is_irreversible;
} simrun_substeps;

SIMRUN_INLINE bool simrun_keeps_energy(const simrun_chain *chain, simrun_verdict end,
                                       real start_error) {
    return (simrun_abs(end.error - start_error) <= SIMRUN_STEP_ERROR) | end.blocked |
           chain->uses_own_step;
}

SIMRUN_INLINE void simrun_halve_step(simrun_substeps *parts, simrun_step step, simrun_leap *leap) {
    parts->back = -1;
    parts->left = 1 << ++parts->halvings;
    leap->from = step.departure;
    leap->size /= 2;
}

// The ways back have 0 halvings, then 1, and so on.
SIMRUN_INLINE void simrun_go_back(simrun_substeps *parts, simrun_step step, simrun_leap *leap) {
    parts->left = 1 << ++parts->back;
    leap->from = step.arrival;
    leap->to = SIMRUN_PASSING_PLACE;
    leap->size = parts->back ? leap->size / 2 : -step.size;
}

SIMRUN_INLINE void simrun_note_arrival(simrun_substeps *parts, const simrun_landing *end) {
    parts->arrival_density = end->density;
    parts->arrival_kinetic = end->verdict.kinetic;
    parts->arrival_error = end->verdict.error;
}

// Only a sound arrival is ever left.
SIMRUN_INLINE void simrun_recall_arrival(const simrun_substeps *parts, simrun_landing *end) {
    end->density = parts->arrival_density;
    end->verdict.kinetic = parts->arrival_kinetic;
    end->verdict.error = parts->arrival_error;
    end->verdict.diverged = end->verdict.blocked = end->verdict.non_finite = false;
}

// Says whether the step needs another leap. If not, the worker and `end` are at its arrival. The
// cases are decided first, so that a GPU need not branch on them.
SIMRUN_INLINE bool simrun_end_substep(const simrun_worker *w, const simrun_chain *chain,
                                      simrun_substeps *parts, simrun_step step, simrun_leap *leap,
                                      simrun_landing *end) {
    bool is_halved = parts->halvings > 0, is_back = is_halved & (parts->back >= 0);
    bool is_kept = simrun_keeps_energy(chain, end->verdict,
                                       is_back ? parts->arrival_error : step.departure_error);
    parts->left = is_halved ? parts->left - 1 : 0;
    bool has_arrived = !parts->left & !is_back, has_returned = !parts->left & is_back;
    bool halves = has_arrived & !is_kept & (parts->halvings < SIMRUN_MOST_HALVINGS);
    bool turns_round =
        has_arrived & is_halved & !halves & (end->verdict.error <= SIMRUN_DIVERGENT_ERROR);
    bool returns_again = has_returned & !is_kept & (parts->back + 1 < parts->halvings);
    parts->is_irreversible = has_returned & is_kept;
    if (halves)
        simrun_halve_step(parts, step, leap);
    if (turns_round)
        simrun_note_arrival(parts, end);
    if (turns_round | returns_again)
        simrun_go_back(parts, step, leap);
    if (has_returned & !returns_again) {
        simrun_go_to(w, leap, step.arrival);
        simrun_recall_arrival(parts, end);
    }
    leap->goes_on = (parts->left > 1) | (leap->to == SIMRUN_PASSING_PLACE);
    parts->halvings = parts->left ? parts->halvings : 0;
    return parts->left > 0;
}
