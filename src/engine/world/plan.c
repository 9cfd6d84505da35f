#include "engine/world/plan.h"

#include "base/numbers.h"
#include "engine/local_arrays.h"
#include "engine/world/figures.h"
#include "engine/world/observations.h"
#include "engine/world/protocol.h"
#include "model/glue/world.h"
#include "model/robot.h"
#include "robot/code/code.h"

enum {
    WARP = 32,
    WIDEST_FIELD = 8, // bytes
    LARGEST_GROUP = 256,
    REGISTER_BYTES = 1 << 10,
    GPU_PRIVATE_BYTES = 4 << 10, // per work-item; the driver reserves it for every possible one
    CPU_COPIED_BYTES = 64 << 10, // a launch copies a private world in and out
    LOCAL_BYTES_PER_ITEM = 768,  // with more, too few groups fit a multiprocessor
    FEW_BODIES = 16,             // agents whose contacts leave most of a work-group idle
    MANY_JOINTS = 16,            // degrees of freedom whose straight code outgrows the registers
    TURNS_OF_MANY_BODIES = 4,
    LOCAL_BOOKKEEPING = 32 + 4 * LARGEST_GROUP,
};

// The first number of the first agent, in World; or NULL.
static const Field *first_of_agents(const Model *model) {
    const Layout *world = model_struct(model, "World"), *agent = model_struct(model, "Agent");
    for (size_t i = 0; i < world->fields.count; i++) {
        const Field *field = &world->fields.items[i];
        if (glue_is_of_agents(field) && field->axes[0].length == model->agents &&
            field->axes[0].stride == agent->bytes)
            return field;
    }
    return NULL;
}

static bool check_agents(const Model *model, Error *err) {
    return first_of_agents(model) || refuse(err, model_struct(model, "World")->origin,
                                            "World needs the field: Agent agents[AGENTS];");
}

static bool check_fixtures(const Model *model, Error *err) {
    return model->bodies <= model->agents + SIMRUN_MOST_FIXTURES ||
           refuse(err, (Origin){.file = model->files.items[0].path},
                  "FIXTURES is %zu, over the limit of %d", model->bodies - model->agents,
                  SIMRUN_MOST_FIXTURES);
}

static size_t slot_bytes(const Model *model, const WorldPlan *plan) {
    size_t word = scalar_size(model->real);
    return round_up(model_struct(model, "World")->bytes, word) + plan->genome_bytes + word;
}

static size_t local_room(const DeviceInfo *device) {
    return device->local_memory - LOCAL_BOOKKEEPING;
}

static size_t largest_group(const DeviceInfo *device) {
    return min_size(LARGEST_GROUP, device->max_group);
}

// Few worlds of thousands of rigid bodies fit a wave, so each must fill a multiprocessor.
static size_t most_lanes(const Job *job) {
    const DeviceInfo *device = job->device_info;
    if (!job->model.bodies || !device->fits_required_groups)
        return largest_group(device);
    size_t wanted = power_of_two_below(job->model.agents / TURNS_OF_MANY_BODIES);
    return min_size(max_size(wanted, LARGEST_GROUP), device->max_group);
}

// Decides whether lanes share the robot's joints. Only NVIDIA's warps can, so elsewhere there is
// one lane, and only on request.
static bool share_joints(Job *job, RobotRoom *room, Error *err) {
    Model *model = &job->model;
    const DeviceInfo *device = job->device_info;
    WorldLayout wish = job->config.world.layout;
    bool has_warps = device->has_tensor_cores;
    model->robot_lanes = 0;
    if (wish != LAYOUT_JOINTS && (wish != LAYOUT_AUTO || !has_warps || !model->robot ||
                                  model->robot->dofs.count < MANY_JOINTS))
        return true;
    const char *obstacle;
    size_t lanes = has_warps ? WARP : 1;
    TRY(robot_obstacle_to_lanes(model, &obstacle, err));
    TRY(obstacle || robot_measure_room(model->robot, lanes, room, err));
    AddressSpace shared = job->config.device.shared;
    if (!obstacle && has_warps && shared != SPACE_AUTO && shared != SPACE_GLOBAL)
        obstacle = "[device] shared = global";
    if (has_warps && room->local_reals * scalar_size(model->real) > local_room(device))
        obstacle = "a robot that fits local memory";
    model->robot_lanes = obstacle ? 0 : lanes;
    return !obstacle || wish == LAYOUT_AUTO ||
           refuse(err, config_origin(&job->config, "world.layout"),
                  "layout = joints needs %s; use layout = auto", obstacle);
}

// Agents that outnumber a group take turns, in equal shares.
static size_t choose_lanes(const Job *job) {
    const Config *config = &job->config;
    if (job->model.robot_lanes)
        return job->model.robot_lanes;
    bool by_agents = config->world.layout == LAYOUT_AUTO
                         ? job->device_info->is_gpu && config->device.shared != SPACE_PRIVATE &&
                               (!job->model.bodies || job->model.agents > FEW_BODIES)
                         : config->world.layout == LAYOUT_AGENTS;
    size_t agents = job->model.agents;
    return by_agents ? divide_up(agents, divide_up(agents, most_lanes(job))) : 1;
}

// The fewest worlds that fill their warps to nine tenths: small groups spread evenly over the
// device, and wait less at barriers. Rigid bodies meet at as many barriers as their own world
// needs.
static size_t choose_group_worlds(const Job *job, size_t lanes) {
    const DeviceInfo *device = job->device_info;
    if (lanes == 1 ? !device->is_gpu : job->model.bodies > 0)
        return 1;
    size_t most = largest_group(device) / lanes, worlds = 1;
    while (worlds < most && 10 * worlds * lanes < 9 * round_up(worlds * lanes, WARP))
        worlds++;
    return min_size(most, round_up(worlds * lanes, WARP) / lanes);
}

static AddressSpace choose_space(const Job *job, const WorldPlan *plan) {
    const DeviceInfo *device = job->device_info;
    size_t bytes = slot_bytes(&job->model, plan);
    if (plan->lanes == 1)
        return bytes <= (device->is_gpu ? GPU_PRIVATE_BYTES : CPU_COPIED_BYTES) ? SPACE_PRIVATE
                                                                                : SPACE_GLOBAL;
    bool fits = bytes <= local_room(device) && bytes <= LOCAL_BYTES_PER_ITEM * plan->lanes;
    return fits && !job->model.robot_lanes ? SPACE_LOCAL : SPACE_GLOBAL;
}

static bool fit_space(const Job *job, WorldPlan *plan, Error *err) {
    const DeviceInfo *device = job->device_info;
    Origin origin = config_origin(&job->config, "device.shared");
    size_t bytes = slot_bytes(&job->model, plan);
    size_t room = plan->shared == SPACE_LOCAL ? local_room(device)
                  : device->is_gpu            ? 16 * GPU_PRIVATE_BYTES
                                              : CPU_PRIVATE_BYTES / 4;
    if (plan->shared == SPACE_PRIVATE && plan->lanes > 1)
        return refuse(err, origin,
                      "with layout = agents, several work-items share a world, so it cannot be "
                      "private; set one of the two to auto");
    if (plan->shared != SPACE_GLOBAL && bytes > room)
        return refuse(err, origin,
                      "a world and its genome take %s, and that memory has room for %s; use shared "
                      "= auto",
                      bytes_text((double)bytes).chars, bytes_text((double)room).chars);
    if (plan->shared == SPACE_LOCAL)
        plan->group_worlds = min_size(plan->group_worlds, room / bytes);
    plan->in_registers = plan->shared == SPACE_PRIVATE && bytes <= REGISTER_BYTES;
    size_t taken = plan->shared == SPACE_LOCAL ? bytes : 0;
    plan->busy_is_local =
        job->model.bodies && plan->lanes > 1 &&
        taken + SIMRUN_BUSY_BYTES(job->model.bodies, scalar_size(job->model.real)) <=
            local_room(device);
    return true;
}

// `me` is always private. The finished copies are too, as long as they are small.
static bool place_copies(const Job *job, WorldPlan *plan, Error *err) {
    const Layout *agent = model_struct(&job->model, "Agent");
    size_t turns = divide_up(job->model.agents, plan->lanes);
    size_t most = CPU_PRIVATE_BYTES / LARGEST_GROUP / 4;
    if (agent->bytes > most)
        return refuse(err, agent->origin,
                      "an Agent takes %s, over the limit of %s; keep large arrays in World, and "
                      "update them in advance",
                      bytes_text((double)agent->bytes).chars, bytes_text((double)most).chars);
    if (turns > 1 && turns * agent->bytes > GPU_PRIVATE_BYTES)
        plan->spill_bytes = plan->lanes * turns * agent->bytes;
    return true;
}

bool world_plan(Job *job, WorldPlan *plan, Error *err) {
    const Model *model = &job->model;
    Config *config = &job->config;
    RobotRoom room = {0};
    TRY(check_agents(model, err) && check_fixtures(model, err) && figures_check(model, err));
    TRY(share_joints(job, &room, err));
    size_t word = scalar_size(model->real);
    *plan = (WorldPlan){.lanes = choose_lanes(job),
                        .figures = figures_count(model),
                        .world_bytes = round_up(model_struct(model, "World")->bytes, word),
                        .genome_bytes = round_up(model_struct(model, "Genome")->bytes, word)};
    plan->state_bytes = model_struct(model, "World")->bytes;
    plan->workspace_bytes = model->robot_lanes ? room.global_reals * word : 0;
    if (model->bodies) {
        plan->state_bytes = plan->world_bytes + SIMRUN_MEMORY_BYTES(model->bodies, word);
        plan->world_bytes = round_up(plan->state_bytes, WIDEST_FIELD);
        plan->workspace_bytes = SIMRUN_WORKSPACE_BYTES(model->bodies, word);
    }
    TRY(observed_field(model, &plan->observed, err));
    if (plan->observed) {
        plan->tally_bytes = tally_length(plan->observed) * word;
        plan->state_bytes = plan->world_bytes + plan->tally_bytes;
        plan->world_bytes = round_up(plan->state_bytes, WIDEST_FIELD);
    }
    plan->group_worlds = choose_group_worlds(job, plan->lanes);
    plan->shared =
        config->device.shared == SPACE_AUTO ? choose_space(job, plan) : config->device.shared;
    TRY(fit_space(job, plan, err) && place_copies(job, plan, err));
    TRY(check_arrays_of_group(job, plan->lanes * plan->group_worlds, err));
    config->device.shared = plan->shared;
    config->world.layout = model->robot_lanes ? LAYOUT_JOINTS
                           : plan->lanes > 1  ? LAYOUT_AGENTS
                                              : LAYOUT_WORLDS;
    return true;
}

bool world_plan_write(const Model *model, const WorldPlan *plan, Source *source, Error *err) {
    TRY(model_write(model, source, err));
    glue_write_nan_tests(model, source);
    if (model_struct(model, "Metrics"))
        glue_write_metrics(model_struct(model, "Metrics"), source);
    model_write_end(model, source);
    const Field *observed = plan->observed, *agents = first_of_agents(model);
    const SourceMacro macros[] = {
        {"OBSERVED", observed ? observed->count : 0},
        {"FIRST_OBSERVED_WORD",
         observed && agents ? (agents->offset + observed->offset) / scalar_size(model->real) : 0},
        {"TALLY_OFFSET", plan->state_bytes - plan->tally_bytes},
        {"AGENTS", model->agents},
        {"ADVANCE_TESTS_DRAWS", model_advance_tests_draws(model)},
        {"BODIES", model->bodies},
        {"SEARCHES", model_searches(model)},
        {"WORLD_BYTES", plan->world_bytes},
        {"FIGURES", plan->figures},
        {"LANES", plan->lanes},
        {"SHARES_JOINTS", model->robot_lanes > 1},
        {"ROBOT_WORKSPACE_BYTES", plan->workspace_bytes},
        {"BUSY_IS_LOCAL", plan->busy_is_local},
        {"GROUP_WORLDS", plan->group_worlds},
        {"IN_REGISTERS", plan->in_registers},
        {"SPILLS", plan->spill_bytes > 0},
        {"HAS_rigid_motion", model_function(model, "rigid_motion") != NULL},
        {"HAS_interact", model_function(model, "interact") != NULL},
        {"HAS_advance", model_function(model, "advance") != NULL},
        {"HAS_measure", model_function(model, "measure") != NULL},
        {"HAS_done", model_function(model, "done") != NULL},
    };
    source_define(source, macros, LENGTH(macros));
    source_include(source, "engine/world/rollout.cl");
    return true;
}
