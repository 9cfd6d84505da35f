#include "engine/trial/variants.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

// Of an input's distance from 0 or from a bound, where a mean may well have a pole.
static const double LONGEST_STEP = 1.0 / 32;

static size_t data_bytes(const Variants *variants) {
    return model_struct(&variants->job->model, "Data")->bytes;
}

static size_t offset_of(const Variants *variants, size_t input) {
    Input own = variants->inputs->items[input];
    return field_offset(own.field, own.index);
}

double variants_input_value(const Variants *variants, size_t input) {
    return scalar_load(variants->inputs->items[input].field->type,
                       variants->job->unprepared + offset_of(variants, input));
}

uint32_t variants_first_moved(const Variants *variants, size_t input) {
    const Inputs *inputs = variants->inputs;
    uint32_t first = 1 + (uint32_t)inputs->count;
    size_t place =
        input < inputs->count && inputs->differenced >> input & 1 ? input : inputs->count;
    for (size_t k = 0; k < place; k++)
        first += (inputs->differenced >> k & 1) * SIMRUN_MOVES;
    return first;
}

void difference_weights(const double *moves, size_t count, double *weights) {
    for (size_t i = 0; i < count; i++) {
        weights[i] = 1 / moves[i];
        for (size_t j = 0; j < count; j++)
            weights[i] *= j == i ? 1 : moves[j] / (moves[j] - moves[i]);
    }
}

// Sends the scratch with one input set to `*value`, which becomes what the device has.
static bool send_variant(Variants *variants, size_t place, size_t input, double *value,
                         Error *err) {
    ScalarType type = variants->inputs->items[input].field->type;
    char *at = variants->scratch + offset_of(variants, input);
    scalar_store(type, at, *value);
    *value = scalar_load(type, at);
    return buffer_write(variants->data, place * data_bytes(variants), data_bytes(variants),
                        variants->scratch, err);
}

static bool prepare(const Variants *variants, uint32_t first, size_t count, bool *is_sound,
                    Error *err) {
    unsigned mark = 0;
    const Argument arguments[] = {BUFFER_ARGUMENT(variants->data), VALUE_ARGUMENT(first),
                                  BUFFER_ARGUMENT(variants->failure)};
    TRY(!variants->prepare ||
        (kernel_launch(variants->prepare, (Grid){count, 1}, arguments, LENGTH(arguments), err) &&
         buffer_read(variants->failure, 0, sizeof mark, &mark, err) &&
         buffer_clear(variants->failure, 0, sizeof(simrun_failure), err)));
    *is_sound = mark == 0;
    return true;
}

// How far the marks let an input go down and up.
static bool find_room(const Variants *variants, size_t input, double *room, Error *err) {
    const Job *job = variants->job;
    const Marks *marks = &variants->inputs->items[input].field->marks;
    double lower = -INFINITY, upper = INFINITY, value = variants_input_value(variants, input);
    TRY(!marks->lower || model_evaluate(&job->model, marks->lower, job->unprepared, &lower, err));
    TRY(!marks->upper || model_evaluate(&job->model, marks->upper, job->unprepared, &upper, err));
    ScalarType type = variants->inputs->items[input].field->type;
    room[0] = value - (type == SCALAR_FLOAT ? (float)lower : lower);
    room[1] = (type == SCALAR_FLOAT ? (float)upper : upper) - value;
    return true;
}

// An input that is on a bound moves only away from it.
bool variants_move(Variants *variants, size_t input, double step, bool *is_sound, Error *err) {
    static const double both_ways[SIMRUN_MOVES] = {1, -1, 2, -2};
    ScalarType real = variants->job->model.real;
    uint32_t first = variants_first_moved(variants, input);
    double room[2], weights[SIMRUN_MOVES], value = variants_input_value(variants, input);
    TRY(find_room(variants, input, room, err));
    variants->steps[input] = step;
    memcpy(variants->scratch, variants->job->unprepared, data_bytes(variants));
    for (int k = 0; k < SIMRUN_MOVES; k++) {
        double moved = value + step * (room[0] <= 0 ? k + 1 : room[1] <= 0 ? -k - 1 : both_ways[k]);
        TRY(send_variant(variants, first + k, input, &moved, err));
        variants->moves[input][k] = moved - value;
    }
    double reals[SIMRUN_MOVES];
    difference_weights(variants->moves[input], SIMRUN_MOVES, weights);
    scalar_store_reals(real, reals, 1, SIMRUN_MOVES, weights);
    size_t place = first - 1 - variants->inputs->count, size = scalar_size(real);
    return buffer_write(variants->weights, place * size, SIMRUN_MOVES * size, reals, err) &&
           prepare(variants, first, SIMRUN_MOVES, is_sound, err);
}

static bool move_furthest(Variants *variants, size_t input, Error *err) {
    const Field *field = variants->inputs->items[input].field;
    double room[3], scale = INFINITY, value = variants_input_value(variants, input);
    bool is_differenced = variants->inputs->differenced >> input & 1;
    TRY(find_room(variants, input, room, err));
    if (!isfinite(value) || (room[0] <= 0 && room[1] <= 0))
        return !is_differenced ||
               refuse(err, config_origin(&variants->job->config, "trial.derivatives"),
                      "'%s' cannot move from %g, so there is no derivative by it", field->name,
                      value);
    room[2] = fabs(value);
    for (size_t k = 0; k < LENGTH(room); k++)
        scale = room[k] > 0 ? fmin(scale, room[k]) : scale;
    variants->longest_steps[input] = exp2(logb(LONGEST_STEP * (isinf(scale) ? 1 : scale)));
    bool is_sound;
    return !is_differenced ||
           variants_move(variants, input, variants->longest_steps[input], &is_sound, err);
}

bool variants_open(Variants *variants, Program *program, Error *err) {
    const Job *job = variants->job;
    const Inputs *inputs = variants->inputs;
    size_t bytes = data_bytes(variants),
           count = variants_first_moved(variants, inputs->count) + SIMRUN_MOVES;
    const BufferRequest requests[] = {
        {&variants->data, (double)count * (double)bytes, "the copies of Data for derivatives"},
        {&variants->weights, (double)(count * sizeof(double)), "the weights of differences"},
    };
    TRY(device_allocate(job->device, requests, LENGTH(requests),
                        config_origin(&job->config, "trial.derivatives"), err));
    TRY(!model_function(&job->model, "prepare") ||
        program_kernel(program, "simrun_prepare_variants", &variants->prepare, err));
    TRY(NEW(job->arena, variants->scratch, bytes, err));
    for (size_t input = 0; input < inputs->count; input++) {
        double one = 1;
        memset(variants->scratch, 0, bytes);
        TRY(send_variant(variants, 1 + input, input, &one, err));
    }
    bool is_sound; // as it was for the data themselves
    TRY(buffer_write(variants->data, 0, bytes, job->unprepared, err) &&
        prepare(variants, 0, 1, &is_sound, err));
    for (size_t input = 0; input < inputs->count; input++)
        TRY(move_furthest(variants, input, err));
    return true;
}
