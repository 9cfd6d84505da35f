// Finds each chain's density and whitened gradient where it stands.
#include <engine/posterior/samplers/chain.h>

SIMRUN_KERNEL(simrun_refresh) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    if (w->leads)
        simrun_load(w->x, w->position);
    simrun_density density = simrun_evaluate(w);
    if (!w->leads)
        return;
    if (SIMRUN_GRADIENTS)
        simrun_whiten_gradient(w);
    simrun_move_here(w);
    if (SIMRUN_RECORDS)
        simrun_store_density(w, density);
}
