#include "engine/precision/episodes.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/world/figures.h"
#include "engine/world/optimizers/random.h"
#include "model/robot.h"

// Any streams serve that differ from each other. A trial's is the device's own.
enum {
    PURPOSE_BEGIN,
    PURPOSE_STEP,
    PURPOSE_END,
    PURPOSE_INTERACT,
    PURPOSE_TRIAL,
    PURPOSE_ADVANCE,
    PURPOSE_MEASURE
};

const Layout *episode_state_layout(const Model *model) {
    return model->kind == KIND_TRIAL
               ? NULL
               : model_struct(model, model->kind == KIND_WORLD ? "World" : "State");
}

static const Model *model_of(const Episode *episode) {
    return &episode->replica.job->model;
}

static bool open_world(Episode *episode, Error *err) {
    Interpreter *code = episode->replica.code;
    const Model *model = model_of(episode);
    episode->steps = episode->replica.job->config.world.steps;
    TRY(figures_layout(model, SCALAR_FLOAT, &episode->report_layout, err));
    episode->report_layout.fields.items[0].name = "the fitness";
    TRY(!model_struct(model, "Metrics") ||
        interpreter_object(code, "Metrics", &episode->metrics, err));
    return genes_describe(model, model_struct(model, "Genome")->bytes, &episode->genes, err) &&
           interpreter_object(code, "Genome", &episode->genome, err) &&
           interpreter_object(code, "World", &episode->agents, err) &&
           interpreter_object(code, "Motion", &episode->motion, err) &&
           interpreter_reals(code, figures_count(model), &episode->report, err);
}

static bool open_report(Episode *episode, const char *name, Error *err) {
    episode->report_layout = *model_struct(model_of(episode), name);
    return interpreter_object(episode->replica.code, name, &episode->report, err);
}

bool episode_open(const Job *job, Arena *arena, Rounded rounded, Episode *episode, Error *err) {
    const Model *model = &job->model;
    const Config *config = &job->config;
    const Layout *state = episode_state_layout(model);
    size_t sweeps = config->mcmc.warmup + config->mcmc.draws * config->mcmc.thin;
    *episode = (Episode){.steps = state ? max_size(sweeps, 1) : 1};
    TRY(robot_stand_in(model, err) && replica_open(job, arena, rounded, &episode->replica, err));
    Interpreter *code = episode->replica.code;
    TRY(interpreter_object(code, "Context", &episode->context, err));
    TRY(!state || interpreter_object(code, state->name, &episode->state, err));
    TRY(model->kind == KIND_WORLD
            ? open_world(episode, err)
            : open_report(episode, model->kind == KIND_TRIAL ? "Outcome" : "Draw", err));
    return replica_prepare(&episode->replica, err);
}

static void set_member(Episode *episode, const char *name, Word value) {
    replica_set_context(&episode->replica, episode->context, name, value);
}

static bool set_context(Episode *episode, size_t purpose, size_t lane, Error *err) {
    const Config *config = &episode->replica.job->config;
    size_t trials = max_size(config->world.trials, 1);
    TRY(replica_give_stream(&episode->replica, episode->context, purpose, episode->number, lane,
                            episode->step, err));
    set_member(episode, model_of(episode)->kind == KIND_WORLD ? "agent" : "lane", whole_word(lane));
    if (purpose != PURPOSE_BEGIN && purpose != PURPOSE_TRIAL)
        return true;
    set_member(episode, "world", whole_word(episode->number));
    set_member(episode, "steps", whole_word(episode->steps));
    set_member(episode, "trial", whole_word(episode->number % trials));
    set_member(episode, "trials", whole_word(trials));
    set_member(episode, "beta",
               (Word){isnan(config->anneal.beta_end) ? 1 : (float)config->anneal.beta_end});
    return true;
}

// A hook takes its own `output` if it has one, then the state, the genome, the data and the
// context.
static bool call_hook(Episode *episode, const char *hook, const Object *output, size_t purpose,
                      size_t lane, Word *result, Error *err) {
    if (!model_function(model_of(episode), hook))
        return true;
    TRY(set_context(episode, purpose, lane, err));
    const Object *objects[] = {output, &episode->state, &episode->genome, &episode->replica.data,
                               &episode->context};
    Word arguments[LENGTH(objects)];
    size_t count = 0;
    for (size_t i = 0; i < LENGTH(objects); i++)
        if (objects[i] && objects[i]->bytes)
            arguments[count++] = objects[i]->pointer;
    return interpreter_call(episode->replica.code, hook, arguments, count, result, err);
}

static void clear(Object object) {
    if (object.bytes)
        memset(object.bytes, 0, object.size);
}

static bool draw_genome(Episode *episode, Error *err) {
    const Genes *genes = &episode->genes;
    double *positions;
    char *genome;
    TRY(NEW(episode->replica.arena, positions, genes->count, err) &&
        NEW(episode->replica.arena, genome, genes->bytes, err));
    random_genome(episode->replica.job->config.run.seed, episode->number, positions, genes->count);
    genes_to_genome(genes, positions, genome);
    for (const Gene *gene = genes->items; gene < genes->items + genes->count; gene++)
        wide_store(gene->field->type, episode->genome.bytes, gene->offset,
                   scalar_load(gene->field->type, genome + gene->offset));
    return true;
}

bool episode_begin(Episode *episode, size_t number, Error *err) {
    episode->number = number;
    episode->step = 0;
    clear(episode->context);
    clear(episode->state);
    clear(episode->report);
    Kind kind = model_of(episode)->kind;
    if (kind == KIND_TRIAL)
        return call_hook(episode, "trial", &episode->report, PURPOSE_TRIAL, 0, NULL, err);
    TRY(episode->genes.count == 0 || draw_genome(episode, err));
    return call_hook(episode, kind == KIND_WORLD ? "reset" : "start", NULL, PURPOSE_BEGIN, 0, NULL,
                     err);
}

// Each agent changes its copy, and all see the world as the phase began.
static bool run_phase(Episode *episode, const char *hook, size_t purpose, Error *err) {
    const Model *model = model_of(episode);
    size_t first = interpreter_offset(episode->replica.code, "World", "agents");
    size_t each = model_struct(model, "Agent")->bytes, all = 2 * each * model->agents;
    char *agents = object_part(episode->state, first).bytes;
    memcpy(episode->agents.bytes, agents, all);
    for (size_t agent = 0; agent < model->agents; agent++) {
        Object me = object_part(episode->agents, agent * each);
        TRY(call_hook(episode, hook, &me, purpose, agent, NULL, err));
    }
    memcpy(agents, episode->agents.bytes, all);
    return true;
}

// The rigid bodies coast, as simrun/physics/bodies.h says.
static bool move_bodies(Episode *episode, Error *err) {
    const Model *model = model_of(episode);
    Interpreter *code = episode->replica.code;
    if (!model_function(model, "rigid_motion"))
        return true;
    size_t first = interpreter_offset(code, "World", "agents");
    size_t each = model_struct(model, "Agent")->bytes;
    Word inputs[] = {episode->state.pointer, episode->replica.data.pointer, {0}};
    Word scene, remoteness, coasting[] = {episode->motion.pointer, {0}, {0}};
    TRY(interpreter_call(code, "rigid_scene", inputs, 2, &scene, err) &&
        interpreter_call(code, "simrun_step_of", &scene, 1, &coasting[2], err));
    for (size_t agent = 0; agent < model->agents; agent++) {
        Word moved[] = {object_part(episode->state, first + agent * each).pointer, coasting[0]};
        inputs[2] = whole_word(agent);
        TRY(interpreter_call(code, "rigid_body", inputs, 3, &coasting[1], err) &&
            interpreter_call(code, "simrun_coast", coasting, 3, NULL, err) &&
            interpreter_call(code, "simrun_remoteness", &coasting[1], 1, &remoteness, err) &&
            interpreter_call(code, "rigid_motion", moved, 2, NULL, err));
        episode->remoteness = fmax(episode->remoteness, remoteness.real);
    }
    return true;
}

bool episode_step(Episode *episode, bool *is_done, Error *err) {
    const Model *model = model_of(episode);
    Word done = {0};
    for (size_t lane = 0; model->kind == KIND_CHAIN && lane < model->lanes; lane++)
        TRY(call_hook(episode, "sweep", NULL, PURPOSE_STEP, lane, NULL, err));
    if (model->kind == KIND_WORLD)
        TRY(run_phase(episode, "act", PURPOSE_STEP, err) && move_bodies(episode, err) &&
            run_phase(episode, "interact", PURPOSE_INTERACT, err) &&
            call_hook(episode, "advance", NULL, PURPOSE_ADVANCE, 0, NULL, err) &&
            call_hook(episode, "done", NULL, PURPOSE_END, 0, &done, err));
    *is_done = ++episode->step >= episode->steps || done.whole;
    return true;
}

// A `measure` that the host cannot run must not cost the test of the fitness.
static bool measure_world(Episode *episode, Error *err) {
    const Layout *metrics = model_struct(model_of(episode), "Metrics");
    if (!metrics || episode->lacks_metrics)
        return true;
    clear(episode->metrics);
    if (!call_hook(episode, "measure", &episode->metrics, PURPOSE_MEASURE, 0, NULL, err)) {
        episode->lacks_metrics = true;
        return is_inconclusive(err);
    }
    const Field *figure = episode->report_layout.fields.items + 1;
    for (const Field *field = metrics->fields.items; field != LIST_END(metrics->fields);
         field++, figure++)
        for (size_t i = 0; i < field->count; i++)
            wide_store(figure->type, episode->report.bytes, field_offset(figure, i),
                       wide_load(field->type, episode->metrics.bytes, field_offset(field, i)));
    return true;
}

bool episode_end(Episode *episode, Error *err) {
    Kind kind = model_of(episode)->kind;
    if (kind != KIND_WORLD)
        return kind == KIND_TRIAL ||
               call_hook(episode, "measure", &episode->report, PURPOSE_END, 0, NULL, err);
    Word fitness = {0};
    TRY(call_hook(episode, "fitness", NULL, PURPOSE_END, 0, &fitness, err));
    wide_store(SCALAR_FLOAT, episode->report.bytes, 0, fitness.real);
    return measure_world(episode, err);
}
