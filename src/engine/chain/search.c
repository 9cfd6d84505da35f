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

// `rival` is of later chains.
static void challenge(Leader *leader, Leader rival) {
    rival.non_finite += leader->non_finite;
    if (rival.score > leader->score ||
        (rival.score == leader->score && rival.sweeps < leader->sweeps))
        *leader = rival;
    leader->non_finite = rival.non_finite;
}

static bool find_own_leader(const Sweeper *sweeper, Leader *leader, Error *err) {
    ScalarType type = sweeper->job->model.real;
    size_t real = scalar_size(type);
    char scores[REVIEWED_AT_ONCE * sizeof(double)];
    simrun_record records[REVIEWED_AT_ONCE];
    *leader = (Leader){.score = -INFINITY};
    for (size_t first = 0, count; first < sweeper->share.count; first += count) {
        count = min_size(REVIEWED_AT_ONCE, sweeper->share.count - first);
        TRY(buffer_read(sweeper->best_scores, first * real, count * real, scores, err));
        TRY(buffer_read(sweeper->records, first * sizeof *records, count * sizeof *records, records,
                        err));
        for (size_t i = 0; i < count; i++)
            challenge(leader, (Leader){scalar_load(type, scores + i * real),
                                       sweeper->share.first + first + i, records[i].sweeps,
                                       records[i].non_finite});
    }
    return true;
}

static bool find_leader(const Sweeper *sweeper, Leader *leader, Error *err) {
    Arena scratch = {0};
    Leader *leaders;
    TRY(NEW(&scratch, leaders, cluster_size(), err));
    bool found = find_own_leader(sweeper, &leaders[cluster_rank()], err) &&
                 cluster_gather_everywhere(cluster_share_of_ranks(), sizeof *leaders, leaders, err);
    *leader = leaders[0];
    for (size_t rank = 1; rank < cluster_size(); rank++)
        challenge(leader, leaders[rank]);
    arena_free(&scratch);
    return found;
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
static bool review_deadline(ChainSearch *search, Error *err) {
    const Sweeper *sweeper = search->sweeper;
    if (!chain_search_is_over(search) || sweeper->sweeps == sweeper->plan.sweeps)
        return true;
    Leader leader = {0};
    TRY(!sweeper->plan.is_scored || find_leader(sweeper, &leader, err));
    search->last_sweep = deadline(sweeper, leader.sweeps);
    return true;
}

bool chain_search_advance(ChainSearch *search, size_t sweeps, Progress *progress, Error *err) {
    Sweeper *sweeper = search->sweeper;
    while (sweeper->sweeps < sweeps && !chain_search_is_over(search)) {
        TRY(sweeper_advance(sweeper, min_size(sweeps, search->last_sweep), progress, err));
        TRY(review_deadline(search, err));
    }
    return true;
}

// A checkpoint may fall between the deadline and its review, or at the end of a shorter run.
bool chain_search_keep(ChainSearch *search, Snapshot *snapshot, Error *err) {
    return KEEP(snapshot, "last_sweep", search->last_sweep, err) &&
           (!snapshot->is_loading || review_deadline(search, err));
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

// Each rank adds those of the chains that it has to zeros. `items` has room for whole words.
static bool collect(const Sweeper *sweeper, Buffer *buffer, size_t item_bytes, size_t first,
                    size_t count, uint64_t *items, Error *err) {
    Share share = sweeper->share;
    size_t words = divide_up(count * item_bytes, sizeof *items);
    size_t begin = max_size(first, share.first),
           end = min_size(first + count, share.first + share.count);
    memset(items, 0, words * sizeof *items);
    TRY(begin >= end ||
        buffer_read(buffer, (begin - share.first) * item_bytes, (end - begin) * item_bytes,
                    (char *)items + (begin - first) * item_bytes, err));
    return cluster_sum(items, words, err);
}

static bool store_states(const ChainSearch *search, Error *err) {
    const Sweeper *sweeper = search->sweeper;
    const ChainPlan *plan = &sweeper->plan;
    size_t real = scalar_size(sweeper->job->model.real), slot = plan->slot_bytes;
    size_t words = divide_up(search->batch_length * max_size(slot, real), sizeof(uint64_t));
    uint64_t *slots;
    TRY(NEW(sweeper->job->arena, slots, 2 * words, err));
    char *values = (char *)(slots + words);
    for (size_t first = 0, count; first < plan->chains; first += count) {
        count = min_size(search->batch_length, plan->chains - first);
        TRY(collect(sweeper, sweeper->best_scores, real, first, count, slots, err));
        TRY(result_write(search->scores, first, count, slots, err));
        TRY(collect(sweeper, sweeper->best_states, slot, first, count, slots, err));
        for (size_t i = 0; i < plan->state->fields.count; i++) {
            gather(&plan->state->fields.items[i], (char *)slots, slot, count, values);
            TRY(result_write(search->fields[i], first, count, values, err));
        }
    }
    return true;
}

bool chain_search_store(const ChainSearch *search, Error *err) {
    return !search->sweeper->plan.is_scored || store_states(search, err);
}

bool chain_search_describe(const ChainSearch *search, Error *err) {
    const Sweeper *sweeper = search->sweeper;
    Result *result = sweeper->job->result;
    if (!sweeper->plan.is_scored)
        return true;
    Leader leader;
    TRY(find_leader(sweeper, &leader, err));
    return result_set_number(result, "best_score", leader.score, err) &&
           result_set_count(result, "best_chain", leader.chain, err) &&
           result_set_count(result, "best_sweeps", leader.sweeps, err) &&
           result_set_count(result, "non_finite_scores", leader.non_finite, err) &&
           result_set_count(result, "patience", sweeper->job->config.anneal.patience, err);
}
