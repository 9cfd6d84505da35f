#include "engine/trial/steps.h"

#include <float.h>
#include <math.h>

#include "engine/precision/precision.h"
#include "stats/linear_algebra.h"
#include "stats/span.h"

enum { MOST_PILOT_TERMS = 1 << 21, MOST_HALVINGS = 40, ERRORS = 4 };

// The pilot cannot tell how fast the chance of an event changes if it sees fewer of them than this.
// Such a chance changes faster than a common one, so the step is cut further.
enum { FEWEST_EVENTS = 25, RARE_EVENT_DIVISOR = 8 };

// A difference of order 4 errs by about the square of what one of order 2 does, which this bounds.
static const double MOST_BEND = 2e-3;

// Where noise hides that error: how far a mean may move, as a share of the outcome's spread.
static const double MOST_SHIFT = 0.2;

// Paths are checked only by a pilot this long. No smooth one changes by STEEPEST times the greatest
// slope of them all, and rounding makes at most so many units in the last place.
enum { FEWEST_CHECKED_TRIALS = 256, STEEPEST = 8, ROUNDED_PLACES = 64 };

// Slopes so many times larger than the differences have blown up, as they do at a cusp.
enum { NOISIEST = 10 };

// How far the average slope may be from the difference, as a share of a slope's usual size.
static const double MOST_MISMATCH = 5e-3;

typedef struct {
    Batch *batch;
    size_t trials;
    double *terms[1 + SIMRUN_MOVES]; // [number][trial], with the data as they are and for each move
    void *reals;                     // [trial]
    bool *is_checked;                // by number, for the derivatives along paths
} Pilot;

// The derivatives along paths are read too, for the data as they are.
static bool run_variant(Pilot *pilot, uint32_t variant, double *terms, bool *is_sound, Error *err) {
    const Batch *batch = pilot->batch;
    const TrialPlan *plan = &batch->plan;
    size_t trials = pilot->trials;
    TRY(batch_run_pilot(pilot->batch, variant, trials, is_sound, err));
    for (size_t number = 0; number < (variant ? plan->written_numbers : plan->numbers); number++) {
        TRY(batch_read(batch, number, 0, trials, pilot->reals, err));
        scalar_load_reals(batch->job->model.real, pilot->reals, 1, trials, terms + number * trials);
    }
    for (size_t i = 0; i < plan->written_numbers * trials; i++)
        if (plan_is_weighted(plan, i / trials)) {
            double ratio = terms[(size_t)plan->ratio * trials + i % trials];
            terms[i] = ratio == 0 ? 0 : ratio * terms[i];
        }
    return true;
}

typedef struct {
    double mean, sd, error;
} Average;

// Of a number's terms, if `weights` is NULL, and otherwise of its changes times those.
static Average average_of(const Pilot *pilot, size_t number, const double *weights) {
    double mean = 0, squares = 0, count = 0;
    for (size_t i = number * pilot->trials; i < (number + 1) * pilot->trials; i++) {
        double x = weights ? 0 : pilot->terms[0][i];
        for (size_t k = 0; weights && k < SIMRUN_MOVES; k++)
            x += weights[k] * (pilot->terms[1 + k][i] - pilot->terms[0][i]);
        double distance = x - mean;
        mean += distance / ++count;
        squares += distance * (x - mean);
    }
    double sd = sqrt(squares / fmax(count - 1, 1));
    return (Average){mean, sd, sd / sqrt(count)};
}

static Span span_of(const Pilot *pilot, size_t number) {
    Span span = EMPTY_SPAN;
    for (size_t i = number * pilot->trials; i < (number + 1) * pilot->trials; i++)
        span = span_union(span, (Span){pilot->terms[0][i], pilot->terms[0][i]});
    return span;
}

static bool is_rare(const Pilot *pilot, size_t number) {
    Span span = span_of(pilot, number);
    size_t above = 0, below = 0;
    for (size_t i = number * pilot->trials; i < (number + 1) * pilot->trials; i++) {
        above += pilot->terms[0][i] > span.low;
        below += pilot->terms[0][i] < span.high;
    }
    return min_size(above, below) < FEWEST_EVENTS;
}

// A mean that keeps its sign, such as a small chance, changes on the scale of its own size.
static bool is_straight(const Pilot *pilot, size_t input, size_t number) {
    const Variants *variants = &pilot->batch->variants;
    const double *moves = variants->moves[input];
    Average own = average_of(pilot, number, NULL);
    Span span = span_of(pilot, number);
    double scale = span.low < 0 && span.high > 0 ? own.sd : fmin(own.sd, fabs(own.mean)), slope = 0;
    bool stays_near = true;
    for (size_t k = 0; k < SIMRUN_MOVES; k++) {
        double only[SIMRUN_MOVES] = {0};
        only[k] = 1;
        Average shift = average_of(pilot, number, only);
        stays_near &= fabs(shift.mean) <= fmax(MOST_SHIFT * scale, ERRORS * shift.error);
        slope = fmax(slope, fabs(shift.mean / moves[k]));
    }
    double weights[SIMRUN_MOVES], rougher[SIMRUN_MOVES] = {0};
    difference_weights(moves, SIMRUN_MOVES, weights);
    difference_weights(moves, 2, rougher);
    vector_add_multiple(weights, -1, rougher, SIMRUN_MOVES);
    Average bend = average_of(pilot, number, weights);
    double rounding = model_epsilon(&pilot->batch->job->model) * hypot(own.mean, own.sd);
    double tolerated = MOST_BEND * slope + ERRORS * rounding / variants->steps[input];
    return ERRORS * bend.error <= tolerated ? fabs(bend.mean) <= tolerated
                                            : stays_near && fabs(bend.mean) <= ERRORS * bend.error;
}

typedef struct {
    bool is_sound, has_rare_event;
    const Field *bent; // a field whose mean is not straight across the step, or NULL
} Finding;

static void judge_step(const Pilot *pilot, size_t input, Finding *finding) {
    const TrialPlan *plan = &pilot->batch->plan;
    for (size_t i = 0; i < plan->inputs.derivative_count; i++) {
        const DerivativeField *derivative = &plan->inputs.derivatives[i];
        if (!derivative->by_differences || derivative->by != plan->inputs.items[input].field)
            continue;
        size_t first = derivative->first_of;
        for (size_t number = first; number < first + derivative->of->count; number++) {
            finding->has_rare_event |= is_rare(pilot, number);
            finding->bent = is_straight(pilot, input, number) ? finding->bent : derivative->of;
        }
    }
}

static bool run_moves(Pilot *pilot, size_t input, double step, bool *is_sound, Error *err) {
    Variants *variants = &pilot->batch->variants;
    TRY(variants_move(variants, input, step, is_sound, err));
    for (uint32_t k = 0; *is_sound && k < SIMRUN_MOVES; k++)
        TRY(run_variant(pilot, variants_first_moved(variants, input) + k, pilot->terms[1 + k],
                        is_sound, err));
    return true;
}

static bool try_step(Pilot *pilot, size_t input, double step, Finding *finding, Error *err) {
    *finding = (Finding){0};
    TRY(run_moves(pilot, input, step, &finding->is_sound, err));
    if (finding->is_sound)
        judge_step(pilot, input, finding);
    return true;
}

static bool refuse_input(const Pilot *pilot, size_t input, Finding finding, Error *err) {
    const Batch *batch = pilot->batch;
    const char *name = batch->plan.inputs.items[input].field->name;
    double value = variants_input_value(&batch->variants, input);
    Origin origin = config_origin(&batch->job->config, "trial.derivatives");
    if (finding.is_sound)
        refuse(err, origin,
               "the mean of '%s' jumps or turns where %s is %g, so it has no derivative there",
               finding.bent->name, name, value);
    else
        refuse(err, origin,
               "the model fails when %s moves from %g, however little; if that is its limit, mark "
               "it with LOWER or UPPER",
               name, value);
    return finding.is_sound &&
           error_blame_single(err, "single cannot take a short enough step in %s", name);
}

static double least_step(const Variants *variants, size_t input) {
    bool is_float = variants->inputs->items[input].field->type == SCALAR_FLOAT;
    return 256 * (is_float ? FLT_EPSILON : DBL_EPSILON) *
           fabs(variants_input_value(variants, input));
}

static bool choose_step(Pilot *pilot, size_t input, Error *err) {
    Variants *variants = &pilot->batch->variants;
    double least = least_step(variants, input), step = variants->longest_steps[input];
    Finding finding;
    for (int halvings = 0;; halvings++) {
        TRY(try_step(pilot, input, step, &finding, err));
        if (finding.is_sound && !finding.bent)
            break;
        step /= 2;
        if (step < least || halvings == MOST_HALVINGS)
            return refuse_input(pilot, input, finding, err);
    }
    return !finding.has_rare_event || step / RARE_EVENT_DIVISOR < least ||
           variants_move(variants, input, step / RARE_EVENT_DIVISOR, &finding.is_sound, err);
}

// Whether a number's differences disagree with its slopes, on average, in size or in one trial.
static bool contradicts(const Pilot *pilot, size_t input, size_t number, size_t slope_number) {
    const Variants *variants = &pilot->batch->variants;
    double weights[SIMRUN_MOVES], count = (double)pilot->trials;
    double gaps = 0, gap_squares = 0, slope_squares = 0, steepest = 0, widest = 0, largest = 0;
    difference_weights(variants->moves[input], SIMRUN_MOVES, weights);
    for (size_t trial = 0, i = number * pilot->trials; trial < pilot->trials; trial++, i++) {
        double slope = pilot->terms[0][slope_number * pilot->trials + trial], gap = -slope;
        for (size_t k = 0; k < SIMRUN_MOVES; k++)
            gap += weights[k] * (pilot->terms[1 + k][i] - pilot->terms[0][i]);
        gaps += gap;
        gap_squares += gap * gap;
        slope_squares += slope * slope;
        steepest = fmax(steepest, fabs(slope));
        widest = fmax(widest, fabs(gap));
        largest = fmax(largest, fabs(pilot->terms[0][i]));
    }
    double rounding = ROUNDED_PLACES * model_epsilon(&pilot->batch->job->model) * largest /
                      variants->steps[input];
    double error = sqrt(fmax(gap_squares - gaps * gaps / count, 0)) / count;
    double usual = sqrt(slope_squares / count);
    Average difference = average_of(pilot, number, weights);
    return fabs(gaps / count) > ERRORS * error + MOST_MISMATCH * usual + rounding ||
           usual > NOISIEST * hypot(difference.mean, difference.sd) + rounding ||
           (widest > STEEPEST * steepest + rounding && !is_rare(pilot, number));
}

// Checks each number at the first step across which its mean is straight, and returns whether any
// is left. With `gives_up`, those count as contradicted.
static bool check_at_step(Pilot *pilot, size_t input, bool gives_up) {
    Inputs *inputs = &pilot->batch->plan.inputs;
    bool is_any_left = false;
    for (size_t i = 0; i < inputs->derivative_count; i++) {
        DerivativeField *derivative = &inputs->derivatives[i];
        if (derivative->by_differences || derivative->by != inputs->items[input].field)
            continue;
        for (size_t k = 0; k < derivative->of->count; k++) {
            size_t number = derivative->first_of + k;
            size_t own =
                derivative->first_number + k * derivative->by->count + inputs->items[input].index;
            if (pilot->is_checked[own] || derivative->is_contradicted)
                continue;
            pilot->is_checked[own] = gives_up || is_straight(pilot, input, number);
            derivative->is_contradicted =
                gives_up || (pilot->is_checked[own] && contradicts(pilot, input, number, own));
            is_any_left |= !pilot->is_checked[own];
        }
    }
    return is_any_left;
}

// A mean that no step makes straight usually moves in steps itself, which paths take as fixed. At
// 0, or at the edge of what the model allows, its slope may instead be infinite.
static bool check_paths(Pilot *pilot, size_t input, Error *err) {
    const Variants *variants = &pilot->batch->variants;
    double least = least_step(variants, input), step = variants->longest_steps[input];
    bool is_sound = true;
    if (step == 0)
        return true;
    for (int halvings = 0; step >= least && halvings <= MOST_HALVINGS; halvings++) {
        TRY(run_moves(pilot, input, step, &is_sound, err));
        if (is_sound && !check_at_step(pilot, input, false))
            return true;
        step /= 2;
    }
    if (!is_sound || least == 0)
        check_at_step(pilot, input, true);
    return true;
}

typedef bool InputTask(Pilot *pilot, size_t input, Error *err);

// If the model fails with the data as they are, the run is left to say so.
static bool run_tasks(Pilot *pilot, InputTask *task, uint32_t inputs, Arena *scratch, Error *err) {
    const TrialPlan *plan = &pilot->batch->plan;
    TRY(NEW(scratch, pilot->is_checked, plan->numbers, err));
    for (size_t k = 0; k < LENGTH(pilot->terms); k++)
        TRY(NEW(scratch, pilot->terms[k],
                (k ? plan->written_numbers : plan->numbers) * pilot->trials, err));
    TRY(pilot->reals = arena_alloc(scratch, pilot->trials, sizeof(double), err));
    bool is_sound;
    TRY(run_variant(pilot, 0, pilot->terms[0], &is_sound, err));
    for (size_t input = 0; is_sound && input < plan->inputs.count; input++)
        TRY(!(inputs >> input & 1) || task(pilot, input, err));
    return true;
}

static size_t pilot_trials(const Batch *batch) {
    size_t most = min_size(batch->plan.block, MOST_PILOT_TERMS / batch->plan.written_numbers);
    return min_size(batch->job->config.trial.trials, most);
}

static bool run_pilot(Batch *batch, InputTask *task, uint32_t inputs, Error *err) {
    Pilot pilot = {batch, .trials = pilot_trials(batch)};
    Arena scratch = {0};
    bool ok = run_tasks(&pilot, task, inputs, &scratch, err);
    arena_free(&scratch);
    return ok;
}

bool steps_choose(Batch *batch, Error *err) {
    uint32_t inputs = batch->plan.inputs.differenced;
    return !inputs || run_pilot(batch, choose_step, inputs, err);
}

// In single the difference may be the one at fault, as where 1 + rate * dt hardly moves.
bool steps_check_paths(Batch *batch, bool *is_contradicted, Error *err) {
    const Inputs *inputs = &batch->plan.inputs;
    *is_contradicted = false;
    if (!inputs->followed || pilot_trials(batch) < FEWEST_CHECKED_TRIALS)
        return true;
    TRY(run_pilot(batch, check_paths, inputs->followed, err));
    for (size_t i = 0; i < inputs->derivative_count; i++) {
        const DerivativeField *derivative = &inputs->derivatives[i];
        if (derivative->is_contradicted && batch->job->model.real == SCALAR_FLOAT)
            return precision_demand(batch->job, err, "single cannot confirm the slope of %s by %s",
                                    derivative->of->name, derivative->by->name);
        *is_contradicted |= derivative->is_contradicted;
    }
    return true;
}

bool steps_describe(const Batch *batch, Error *err) {
    const Inputs *inputs = &batch->plan.inputs;
    Arena *arena = batch->job->arena;
    Text text = {.arena = arena};
    size_t count = 0;
    for (size_t k = 0; k < inputs->count; k++) {
        const char *name =
            field_element_name(arena, inputs->items[k].field, inputs->items[k].index, err);
        TRY(name);
        if (inputs->differenced >> k & 1)
            text_printf(&text, "%s%g in %s", count++ ? ", " : "", batch->variants.steps[k], name);
    }
    return !count || (text_finish(&text, err) &&
                      result_set_text(batch->job->result, "difference_steps", text.chars, err));
}
