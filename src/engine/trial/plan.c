#include "engine/trial/plan.h"

#include <math.h>

#include "base/numbers.h"
#include "engine/trial/protocol.h"

// Sobol points are most even in powers of 2.
static const size_t DEFAULT_TRIALS[] = {[SEQUENCE_RANDOM] = 1000000, [SEQUENCE_SOBOL] = 1 << 20};

enum {
    MOST_OUTCOME_BYTES = 128 << 10, // a GPU reserves this much for every resident work-item
    BLOCK_BYTES = 32 << 20,
    GPU_BATCH_BYTES = 1 << 30,
    LONGEST_BATCH = 1 << 24,
    HISTOGRAM_LOCAL_BYTES = 32 << 10,
    MOST_REFINED_NUMBERS = 1 << 15, // so that every block has all the scramblings
    MOST_COVARYING = 256,
    MOST_COVARYING_UNASKED = 8,
};

static bool settle_trials(Config *config, Error *err) {
    bool has_target = !isnan(config->trial.target_error);
    if (!config->trial.trials)
        config->trial.trials = has_target ? MOST_TRIALS
                                          : max_size(DEFAULT_TRIALS[config->trial.sequence],
                                                     round_up(config->trial.save, 2));
    size_t trials = config->trial.trials;
    if (config->trial.antithetic && trials % 2)
        return refuse(err, config_origin(config, "trial.trials"),
                      "antithetic trials come in pairs, so their number must be even, not %zu",
                      trials);
    if (config->trial.save > trials)
        return refuse(err, config_origin(config, "trial.save"),
                      "cannot save %zu trials out of %zu; lower save, or raise trials",
                      config->trial.save, trials);
    if (config->output.save.count && !config->trial.save)
        return refuse(err, config_origin(config, "output.save"),
                      "this chooses the fields of saved trials, but none is saved; say how many "
                      "with save in [trial]");
    if (config->trial.target_fields.count && !has_target)
        return refuse(err, config_origin(config, "trial.target_fields"),
                      "target_fields needs a target_error");
    return true;
}

static bool measure_outcome(TrialPlan *plan, Error *err) {
    const Layout *outcome = plan->outcome;
    if (outcome->bytes > MOST_OUTCOME_BYTES)
        return refuse(err, outcome->origin,
                      "Outcome takes %s%s, past the limit of %s; keep only what is to be averaged",
                      bytes_text((double)outcome->bytes).chars,
                      plan->inputs.count ? " with its derivatives" : "",
                      bytes_text(MOST_OUTCOME_BYTES).chars);
    for (size_t i = 0; i < outcome->fields.count; i++) {
        const Field *field = &outcome->fields.items[i];
        if (field->rank == MAX_RANK)
            return refuse(err, field->origin, "'%s' is past the limit of %d axes for an outcome",
                          field->name, MAX_RANK - 1);
        plan->numbers += field->count;
        plan->written_numbers += i < plan->written->fields.count ? field->count : 0;
    }
    return true;
}

static bool number_fields(Arena *arena, TrialPlan *plan, Error *err) {
    TRY(NEW(arena, plan->field_of, plan->numbers, err));
    for (size_t i = 0, number = 0; i < plan->outcome->fields.count; i++)
        for (size_t k = 0; k < plan->outcome->fields.items[i].count; k++)
            plan->field_of[number++] = (uint32_t)i;
    return true;
}

const char *plan_number_name(Arena *arena, const TrialPlan *plan, size_t number, Error *err) {
    size_t first = number;
    while (first > 0 && plan->field_of[first - 1] == plan->field_of[number])
        first--;
    return field_element_name(arena, plan_field(plan, number), number - first, err);
}

bool plan_check_name(const TrialPlan *plan, const char *name, Origin origin, Error *err) {
    return layouts_check_names(&plan->outcome, 1, &(StringList){&name, 1, 1}, origin, "in Outcome",
                               err);
}

// `name` may be NULL.
static bool find_number(const TrialPlan *plan, const char *name, Origin origin, const char *role,
                        int *number, Error *err) {
    *number = -1;
    if (!name)
        return true;
    TRY(layouts_check_names(&plan->written, 1, &(StringList){&name, 1, 1}, origin, "in Outcome",
                            err));
    const Field *named = layout_field(plan->outcome, name);
    if (!named || named->count != 1)
        return refuse(err, origin, "the %s must be one number, which '%s' is not", role, name);
    for (*number = 0; plan_field(plan, (size_t)*number) != named;)
        ++*number;
    return true;
}

static bool may_have_gaps(const Layout *outcome) {
    for (size_t i = 0; i < outcome->fields.count; i++)
        if (outcome->fields.items[i].marks.missing)
            return true;
    return false;
}

static bool find_weights(const Config *config, TrialPlan *plan, Error *err) {
    Origin origin = config_origin(config, "trial.weight");
    TRY(find_number(plan, config->trial.weight, origin, "weight", &plan->weight, err));
    TRY(find_number(plan, config->trial.importance, config_origin(config, "trial.importance"),
                    "likelihood ratio", &plan->ratio, err));
    // One field under both keys is still one factor.
    if (plan->weight == plan->ratio)
        plan->weight = -1;
    NumberList quantiles = config->trial.quantiles;
    plan->counters = plan->ratio < 0 ? PLAIN_COUNTS
                                     : counter_format_for_ratios(quantiles.items, quantiles.count,
                                                                 may_have_gaps(plan->outcome));
    return true;
}

static bool find_controls(TrialPlan *plan, Error *err) {
    Controls *controls = &plan->controls;
    size_t most = plan->is_sobol ? MOST_SOBOL_CONTROLS : MOST_CONTROLS;
    for (uint32_t number = 0; number < plan->numbers; number++) {
        const Field *field = plan_field(plan, number);
        if (field->marks.control && controls->count == most)
            return refuse(err, field->origin,
                          "'%s' is past the limit of %zu numbers marked CONTROL%s; keep those that "
                          "follow the other outcomes most closely",
                          field->name, most, plan->is_sobol ? " with Sobol points" : "");
        if (field->marks.control)
            controls->numbers[controls->count++] = number;
    }
    return controls->count < plan->written_numbers ||
           refuse(err, plan->outcome->origin,
                  "every field of Outcome is a CONTROL, so there is no mean for them to improve");
}

static bool plan_refinement(const Config *config, TrialPlan *plan, Error *err) {
    plan->is_sobol = config->trial.sequence == SEQUENCE_SOBOL;
    TRY(find_controls(plan, err));
    if (plan_is_refined(plan) && plan->numbers > MOST_REFINED_NUMBERS)
        return refuse(err, plan->outcome->origin,
                      "Outcome has %zu numbers, past the limit of %d for Sobol points and CONTROL",
                      plan->numbers, MOST_REFINED_NUMBERS);
    plan->has_covariances = config->trial.covariance == STORE_AUTO
                                ? plan->controls.count && plan->numbers <= MOST_COVARYING_UNASKED
                                : config->trial.covariance == STORE_YES;
    return !plan->has_covariances || plan->numbers <= MOST_COVARYING ||
           refuse(err, config_origin(config, "trial.covariance"),
                  "Outcome has %zu numbers, past the limit of %d for covariances; save some trials "
                  "instead",
                  plan->numbers, MOST_COVARYING);
}

// A float rounds whole numbers above 2^24, and their quantiles must be exact.
static bool needs_remainders(const Job *job, const Layout *outcome) {
    bool has_large = false;
    for (size_t i = 0; i < outcome->fields.count; i++) {
        ScalarType type = outcome->fields.items[i].type;
        has_large |= type == SCALAR_INT || type == SCALAR_UINT;
    }
    return has_large && job->model.real == SCALAR_FLOAT && job->config.trial.quantiles.count;
}

static void size_batches(const Job *job, TrialPlan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t number_bytes = max_size(plan->numbers, 1) * scalar_size(job->model.real);
    plan->block = clamp_size(power_of_two_below(BLOCK_BYTES / number_bytes), 2, LONGEST_BLOCK);
    plan->rows = plan->numbers * (needs_remainders(job, plan->outcome) ? 2 : 1);
    size_t block_bytes = plan->rows * plan->block * scalar_size(job->model.real) +
                         number_bytes * (SIMRUN_MOMENTS + job->config.trial.bins + 2);
    size_t sums = (plan->is_sobol ? SIMRUN_SCRAMBLINGS : 0) + plan_columns(plan);
    block_bytes += number_bytes * sums * SIMRUN_SUM_PAIR;
    size_t budget = min_size(device->is_gpu ? GPU_BATCH_BYTES : BLOCK_BYTES, device->memory / 8);
    size_t most_blocks = divide_up(min_size(job->config.trial.trials, LONGEST_BATCH), plan->block);
    plan->room = clamp_size(budget / block_bytes, 1, most_blocks) * plan->block;
}

static void size_groups(const Job *job, TrialPlan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t most = power_of_two_below(device->max_group);
    size_t cell_bytes = (job->config.trial.bins + 2) * scalar_size(job->model.real);
    // PoCL gains nothing from a group, and puts all its members' private memory on one stack.
    size_t cpu_group = platform_is_pocl(device->platform) ? 1 : 16;
    plan->trial_group = min_size(device->is_gpu ? 128 : cpu_group, most);
    plan->wave = device->units * (device->is_gpu ? 1024 : 16);
    plan->moment_group = min_size(min_size(device->is_gpu ? 128 : 4, most), plan->block);
    plan->histogram_group = min_size(min_size(device->is_gpu ? 64 : 4, most),
                                     power_of_two_below(HISTOGRAM_LOCAL_BYTES / cell_bytes));
}

bool trial_plan(Job *job, TrialPlan *plan, Error *err) {
    *plan = (TrialPlan){.written = model_struct(&job->model, "Outcome")};
    TRY(settle_trials(&job->config, err) && inputs_plan(job, &plan->inputs, &plan->outcome, err));
    TRY(measure_outcome(plan, err));
    TRY(number_fields(job->arena, plan, err) && find_weights(&job->config, plan, err));
    TRY(plan_refinement(&job->config, plan, err));
    job->config.device.shared = SPACE_PRIVATE; // no hook takes a shared pointer
    size_batches(job, plan);
    size_groups(job, plan);
    return true;
}
