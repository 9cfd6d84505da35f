#include "engine/chain/search.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { BATCH_BYTES = 4 << 20, REVIEWED_AT_ONCE = 4096 };

// The best score of all chains. Of equal ones it is the earliest, then the lowest chain's.
typedef struct {
    double score; // -INFINITY while none has been finite
    size_t chain, sweeps;
    uint64_t non_finite; // scores that any chain passed over
} Leader;

static bool find_leader(const Sweeper *sweeper, Leader *leader, Error *err) {
    ScalarType type = sweeper->job->model.real;
    size_t real = scalar_size(type);
    char scores[REVIEWED_AT_ONCE * sizeof(double)];
    simrun_record records[REVIEWED_AT_ONCE];
    *leader = (Leader){.score = -INFINITY};
    for (size_t first = 0, count; first < sweeper->plan.chains; first += count) {
        count = min_size(REVIEWED_AT_ONCE, sweeper->plan.chains - first);
        TRY(buffer_read(sweeper->best_scores, first * real, count * real, scores, err));
        TRY(buffer_read(sweeper->records, first * sizeof *records, count * sizeof *records, records,
                        err));
        for (size_t i = 0; i < count; i++) {
            double score = scalar_load(type, scores + i * real);
            leader->non_finite += records[i].non_finite;
            if (score > leader->score ||
                (score == leader->score && records[i].sweeps < leader->sweeps))
                *leader = (Leader){score, first + i, records[i].sweeps, leader->non_finite};
        }
    }
    return true;
}

// The first draw that is `patience` sweeps or more after sweep `improved`, or else the last draw.
static size_t deadline(const Sweeper *sweeper, size_t improved) {
    const Config *config = &sweeper->job->config;
    if (!config->anneal.patience)
        return sweeper->plan.sweeps;
    size_t warmup = config->mcmc.warmup, due = improved + config->anneal.patience;
    size_t after_warmup = round_up(max_size(due, warmup + 1) - warmup, config->mcmc.thin);
    return min_size(warmup + after_warmup, sweeper->plan.sweeps);
}

// Improvements only put the deadline off, so it is enough to look at the scores on reaching it.
bool chain_search_advance(ChainSearch *search, size_t sweeps, Progress *progress, Error *err) {
    Sweeper *sweeper = search->sweeper;
    while (sweeper->sweeps < sweeps && !chain_search_is_over(search)) {
        TRY(sweeper_advance(sweeper, min_size(sweeps, search->last_sweep), progress, err));
        if (chain_search_is_over(search) && sweeper->sweeps < sweeper->plan.sweeps) {
            Leader leader;
            TRY(find_leader(sweeper, &leader, err));
            search->last_sweep = deadline(sweeper, leader.sweeps);
        }
    }
    return true;
}

bool chain_search_open(Sweeper *sweeper, ChainSearch *search, Error *err) {
    const ChainPlan *plan = &sweeper->plan;
    Job *job = sweeper->job;
    *search =
        (ChainSearch){.sweeper = sweeper,
                      .last_sweep = deadline(sweeper, 0),
                      .batch_length = clamp_size(BATCH_BYTES / plan->slot_bytes, 1, plan->chains)};
    if (!plan->is_scored)
        return true;
    LeadingAxes axes = {1, {"chain"}, {plan->chains}, search->batch_length};
    Field score = {.name = "score", .type = job->model.real, .count = 1};
    TRY(result_add(job->result, "best", &axes, &score, &search->scores, err));
    TRY(NEW(job->arena, search->fields, plan->state->fields.count, err));
    for (size_t i = 0; i < plan->state->fields.count; i++)
        TRY(result_add(job->result, "best", &axes, &plan->state->fields.items[i],
                       &search->fields[i], err));
    return true;
}

static void gather(const Field *field, const char *slots, size_t slot_bytes, size_t count,
                   char *values) {
    size_t size = scalar_size(field->type);
    for (size_t k = 0; k < field->count; k++) {
        const char *from = slots + field_offset(field, k);
        for (size_t chain = 0; chain < count; chain++)
            memcpy(values + (chain * field->count + k) * size, from + chain * slot_bytes, size);
    }
}

static bool store_states(const ChainSearch *search, Error *err) {
    const Sweeper *sweeper = search->sweeper;
    const ChainPlan *plan = &sweeper->plan;
    size_t real = scalar_size(sweeper->job->model.real), slot = plan->slot_bytes;
    char *slots = arena_alloc(sweeper->job->arena, 2 * search->batch_length, slot, err);
    TRY(slots);
    char *values = slots + search->batch_length * slot;
    for (size_t first = 0, count; first < plan->chains; first += count) {
        count = min_size(search->batch_length, plan->chains - first);
        TRY(buffer_read(sweeper->best_scores, first * real, count * real, values, err));
        TRY(result_write(search->scores, first, count, values, err));
        TRY(buffer_read(sweeper->best_states, first * slot, count * slot, slots, err));
        for (size_t i = 0; i < plan->state->fields.count; i++) {
            gather(&plan->state->fields.items[i], slots, slot, count, values);
            TRY(result_write(search->fields[i], first, count, values, err));
        }
    }
    return true;
}

bool chain_search_store(const ChainSearch *search, Error *err) {
    const Sweeper *sweeper = search->sweeper;
    Result *result = sweeper->job->result;
    if (!sweeper->plan.is_scored)
        return true;
    Leader leader;
    TRY(store_states(search, err) && find_leader(sweeper, &leader, err));
    return result_set_number(result, "best_score", leader.score, err) &&
           result_set_count(result, "best_chain", leader.chain, err) &&
           result_set_count(result, "best_sweeps", leader.sweeps, err) &&
           result_set_count(result, "non_finite_scores", leader.non_finite, err) &&
           result_set_count(result, "patience", sweeper->job->config.anneal.patience, err);
}
