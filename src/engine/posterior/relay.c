#include "engine/posterior/relay.h"

#include "base/numbers.h"
#include "engine/posterior/chains.h"

// Evaluations are queued in bursts. Those past the chains' need return at once, and cost less than
// asking after each would.
enum { SHORTEST_BURST = 2, LONGEST_BURST = 128 };

static size_t chain_groups(const Chains *chains) {
    return chains_padded(chains) / chains->plan.group_chains;
}

static size_t pauses_bytes(const Chains *chains) {
    return chains_padded(chains) * SIMRUN_PAUSE_BYTES;
}

bool relay_open(Chains *chains, Error *err) {
    Relay *relay = &chains->relay;
    size_t groups = chain_groups(chains);
    size_t bytes = pauses_bytes(chains) + groups * sizeof *relay->requests;
    BufferRequest request = {&relay->pauses, (double)bytes, "the chains' trajectories"};
    TRY(device_allocate(chains->job->device, &request, 1, chains_origin(chains), err));
    return NEW(chains->job->arena, relay->requests, groups, err);
}

static bool queue_burst(Chains *chains, size_t evaluations, const Buffer *extra, Error *err) {
    size_t items = chains_padded(chains) * chains->plan.slices * chains->plan.slice_groups;
    for (size_t i = 0; i < evaluations; i++) {
        TRY(chains_launch_on(chains, chains->relay.evaluate_part, items, NULL, err));
        chains->launch.evaluations++;
        TRY(chains_launch(chains, chains->advance, extra, err));
    }
    return true;
}

static bool read_requests(Chains *chains, bool *finished, size_t *most_used, Error *err) {
    Relay *relay = &chains->relay;
    size_t groups = chain_groups(chains);
    TRY(buffer_read(relay->pauses, pauses_bytes(chains), groups * sizeof *relay->requests,
                    relay->requests, err));
    *finished = true;
    for (size_t i = 0; i < groups; i++) {
        *finished &= relay->requests[i].wants == SIMRUN_WANTS_NOTHING;
        *most_used = max_size(*most_used, relay->requests[i].evaluations);
    }
    return true;
}

bool relay_advance(Chains *chains, const Buffer *extra, Error *err) {
    Relay *relay = &chains->relay;
    simrun_launch *launch = &chains->launch;
    size_t expected = relay->evaluations * launch->count, used = 0;
    launch->evaluations = 0;
    TRY(chains_launch(chains, chains->advance, extra, err));
    for (bool finished = false; !finished;) {
        size_t burst = used < expected ? expected - used : (used - expected) / 2;
        TRY(queue_burst(chains, clamp_size(burst, SHORTEST_BURST, LONGEST_BURST), extra, err));
        TRY(read_requests(chains, &finished, &used, err));
    }
    relay->evaluations = divide_up(used, launch->count);
    return true;
}
