#include "engine/posterior/kernels.h"

static bool move_refreshes(const Plan *plan) {
    return plan->by_group && plan->move->can_refresh;
}

static void write_move(const Plan *plan, Source *source) {
    source_include(source, plan->retries ? plan->move->retrying_file : plan->move->kernel_file);
    if (plan->slice_groups > 1)
        source_include(source, "engine/posterior/driver/relay.cl");
}

void kernels_write(const Job *job, const Plan *plan, Source *source) {
    plan_write_macros(job, plan, source);
    source_include(source, "engine/blocks.cl");
    source_include(source, "engine/posterior/driver/start.cl");
    if (!move_refreshes(plan))
        source_include(source, "engine/posterior/driver/refresh.cl");
    write_move(plan, source);
    source_include(source, "engine/posterior/samplers/adapt.cl");
    source_include(source, "engine/posterior/samplers/tune.cl");
    source_include(source, "engine/posterior/samplers/window.cl");
    if (plan->is_tempered)
        source_include(source, "engine/posterior/samplers/ladder.cl");
    if (plan->sampler->has_particles)
        source_include(source, "engine/posterior/samplers/resample.cl");
}

static bool open_move(Chains *chains, Program *program, Error *err) {
    TRY(program_kernel(program, "simrun_advance", &chains->advance, err));
    if (move_refreshes(&chains->plan))
        chains->refresh = chains->advance;
    return chains->plan.slice_groups == 1 ||
           program_kernel(program, "simrun_evaluate_part", &chains->relay.evaluate_part, err);
}

bool kernels_open(Tuner *tuner, Error *err) {
    Chains *chains = tuner->chains;
    Program *program = chains->program;
    TRY(program_kernel(program, "simrun_start", &chains->start, err));
    TRY(program_kernel(program, "simrun_check_start", &chains->check_start, err));
    TRY(move_refreshes(&chains->plan) ||
        program_kernel(program, "simrun_refresh", &chains->refresh, err));
    TRY(open_move(chains, program, err));
    return !chains->plan.is_tempered ||
           (program_kernel(program, "simrun_draw_reference", &tuner->reference.draw, err) &&
            program_kernel(program, "simrun_swap", &tuner->ladder.swap, err));
}

static bool build_variant(Chains *chains, bool only_moves, Program **built, Error *err) {
    Plan *plan = &chains->plan;
    Source source;
    Program *program;
    TRY(plan_write_model(chains->job, plan, plan->move->uses_gradient, &source, err));
    if (only_moves) {
        plan_write_macros(chains->job, plan, &source);
        write_move(plan, &source);
    } else {
        kernels_write(chains->job, plan, &source);
    }
    TRY(job_build(chains->job, &source, plan->shared, &program, err));
    *built = program;
    return true;
}

bool kernels_change(Tuner *tuner, bool is_tempered, bool retries, Error *err) {
    Chains *chains = tuner->chains;
    Plan *plan = &chains->plan;
    if (plan->is_tempered == is_tempered && plan->retries == retries)
        return true;
    bool only_moves = plan->is_tempered == is_tempered;
    plan->is_tempered = is_tempered;
    plan->retries = retries;
    Program *own = NULL,
            **program =
                plan->variants ? &plan->variants[4 * only_moves + 2 * is_tempered + retries] : &own;
    TRY(*program || build_variant(chains, only_moves, program, err));
    if (only_moves)
        return open_move(chains, *program, err);
    chains->program = *program;
    return kernels_open(tuner, err);
}
