#include "engine/trial/steps.h"

#include <float.h>
#include <math.h>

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

typedef struct {
    Batch *batch;
    size_t trials;
    double *terms[1 + SIMRUN_MOVES]; // [number][trial], with the data as they are and for each move
    void *reals;                     // [trial]
} Pilot;

static bool run_variant(Pilot *pilot, uint32_t variant, double *terms, bool *is_sound, Error *err) {
    const Batch *batch = pilot->batch;
    const TrialPlan *plan = &batch->plan;
    size_t trials = pilot->trials;
    TRY(batch_run_pilot(pilot->batch, variant, trials, is_sound, err));
    for (size_t number = 0; number < plan->written_numbers; number++) {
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

static bool try_step(Pilot *pilot, size_t input, double step, Finding *finding, Error *err) {
    Variants *variants = &pilot->batch->variants;
    *finding = (Finding){0};
    TRY(variants_move(variants, input, step, &finding->is_sound, err));
    for (uint32_t k = 0; finding->is_sound && k < SIMRUN_MOVES; k++)
        TRY(run_variant(pilot, variants_first_moved(variants, input) + k, pilot->terms[1 + k],
                        &finding->is_sound, err));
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

static bool choose_step(Pilot *pilot, size_t input, Error *err) {
    Variants *variants = &pilot->batch->variants;
    bool is_float = pilot->batch->plan.inputs.items[input].field->type == SCALAR_FLOAT;
    double least =
        256 * (is_float ? FLT_EPSILON : DBL_EPSILON) * fabs(variants_input_value(variants, input));
    double step = variants->steps[input];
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

// If the model fails with the data as they are, the run is left to say so.
static bool run_pilot(Pilot *pilot, Arena *scratch, Error *err) {
    const TrialPlan *plan = &pilot->batch->plan;
    for (size_t k = 0; k < LENGTH(pilot->terms); k++)
        TRY(NEW(scratch, pilot->terms[k], plan->written_numbers * pilot->trials, err));
    TRY(pilot->reals = arena_alloc(scratch, pilot->trials, sizeof(double), err));
    bool is_sound;
    TRY(run_variant(pilot, 0, pilot->terms[0], &is_sound, err));
    for (size_t input = 0; is_sound && input < plan->inputs.count; input++)
        TRY(!(plan->inputs.differenced >> input & 1) || choose_step(pilot, input, err));
    return true;
}

bool steps_choose(Batch *batch, Error *err) {
    const TrialPlan *plan = &batch->plan;
    if (!plan->inputs.differenced)
        return true;
    size_t most = min_size(plan->block, MOST_PILOT_TERMS / plan->written_numbers);
    Pilot pilot = {batch, .trials = min_size(batch->job->config.trial.trials, most)};
    Arena scratch = {0};
    bool ok = run_pilot(&pilot, &scratch, err);
    arena_free(&scratch);
    return ok;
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
