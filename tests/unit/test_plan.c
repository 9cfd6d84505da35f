// How a posterior is laid out on a device, which need not be there.
#include "model_support.h"

#include "engine/posterior/plan.h"
#include "engine/posterior/sharing.h"

static const DeviceInfo gpu = {.name = "GPU",
                               .is_gpu = true,
                               .has_double = true,
                               .has_tensor_cores = true,
                               .has_fast_tensor_cores = true,
                               .units = 132,
                               .max_buffer = 1UL << 34,
                               .local_memory = 48 << 10,
                               .max_group = 1024};
static const DeviceInfo cpu = {.name = "CPU",
                               .has_double = true,
                               .units = 4,
                               .max_buffer = 1UL << 32,
                               .local_memory = 1 << 20,
                               .max_group = 4096};

#define CROSSED(users, items, rows, term)                                                     \
    "typedef struct { int user[" #rows "] BETWEEN(0, " #users " - 1), item[" #rows            \
    "] BETWEEN(0, " #items " - 1); real y[" #rows "]; } Data;\n"                              \
    "typedef struct { real sigma LOWER(0), u[" #users "], v[" #items "]; } Params;\n"         \
    "#define OBSERVATIONS " #rows "\n"                                                        \
    "real log_likelihood(shared const Params *p, global const Data *d, int i) { return " term \
    "; }"
#define EFFECTS "normal_lpdf(d->y[i], p->u[d->user[i]] + p->v[d->item[i]], p->sigma)"
#define REGRESSION(columns)                                                              \
    "typedef struct { real X[5000][" #columns "]; int y[5000] BETWEEN(0, 1); } Data;\n"  \
    "typedef struct { real b[" #columns "]; } Params;\n#define OBSERVATIONS 5000\n"      \
    "real log_likelihood(shared const Params *p, global const Data *d, int i) { return " \
    "bernoulli_logit_lpmf(d->y[i], dot_product(d->X[i], p->b, " #columns ")); }"

static Job job;

static Plan planned(const char *text, const DeviceInfo *device, const char *setting) {
    job = (Job){.arena = arena, .device_info = device};
    write_file("m.cl", arena_printf(arena, err, HEADER "%s", text));
    write_file("run.ini", arena_printf(arena, err, "[model]\nfile = m.cl\n[mcmc]\n%s\n", setting));
    assert_ok(config_read(arena, "run.ini", &(StringList){0}, &job.config, err));
    assert_ok(model_read(arena, &job.config, &job.model, err) && model_resolve(&job.model, err));
    Plan plan = {0};
    Source source;
    assert_ok(plan_run(&job, &plan, &source, err));
    return plan;
}

static const struct {
    const char *text, *setting;
    const DeviceInfo *device;
    bool by_group, in_packs;
} layouts[] = {
    {CROSSED(300, 100, 9000, EFFECTS), "", &gpu, true, false},
    {CROSSED(300, 100, 9000, EFFECTS), "sampler = nuts", &gpu, true, false},
    {CROSSED(300, 100, 9000, EFFECTS), "sampler = metropolis", &gpu, false, false},
    {CROSSED(300, 100, 9000, EFFECTS), "metric = dense", &gpu, true, false},
    {CROSSED(300, 100, 9000, EFFECTS), "slices = 8", &gpu, false, false},
    {CROSSED(9, 9, 9000, EFFECTS), "", &gpu, false, false},
    {REGRESSION(25), "chains = 4096", &gpu, false, false},
    {REGRESSION(150), "", &gpu, true, false},
    {REGRESSION(1000), "chains = 128", &gpu, false, false},
    {CROSSED(300, 100, 9000, EFFECTS), "", &cpu, false, true},
    {CROSSED(9, 9, 9000, EFFECTS), "", &cpu, false, true},
    {CROSSED(9, 9, 90, EFFECTS), "", &cpu, false, false},
    {CROSSED(300, 100, 9000, EFFECTS), "chains = 4", &cpu, false, false},
    {REGRESSION(25), "", &cpu, false, false},
    {REGRESSION(150), "", &cpu, false, true},
};

START_TEST(the_layout_suits_the_model_and_the_device) {
    Plan plan = planned(layouts[_i].text, layouts[_i].device, layouts[_i].setting);
    ck_assert_int_eq(plan.by_group, layouts[_i].by_group);
    ck_assert_int_eq(plan.in_packs, layouts[_i].in_packs);
    ck_assert(!plan.in_packs || plan.chains >= PACK_CHAINS * cpu.units);
}

static const struct {
    const char *text;
    const char *local; // a 1 for each Segment that is
} residences[] = {
    {CROSSED(300, 100, 9000, EFFECTS), "1111111"},
    {CROSSED(3000, 1000, 100000, EFFECTS), "1011101"},
    {CROSSED(900000, 100000, 1000000, EFFECTS), "1000101"},
};

START_TEST(a_chain_keeps_what_fits_in_local_memory) {
    Plan plan = planned(residences[_i].text, &gpu, "");
    size_t bytes = plan.group.exchange_reals * sizeof(float);
    for (Segment segment = 0; segment < SEGMENTS; segment++) {
        bool is_local = plan.group.segments[segment].is_local;
        ck_assert_int_eq(is_local, residences[_i].local[segment] == '1');
        bytes += is_local ? plan.group.segments[segment].bytes : 0;
    }
    ck_assert_uint_lt(bytes, gpu.local_memory);
}

static const struct {
    const char *setting;
    bool uses_tensor_cores;
    size_t team, items;
} teams[] = {
    {"", true, 8, 32},
    {"chains = 16", true, 1, 256},
    {"layout = work_group\nslices = 64", true, 1, 64},
    {"layout = work_group\nslices = 16", false, 1, 16},
};

START_TEST(the_chains_of_a_wide_regression_share_tensor_cores) {
    Plan plan = planned(REGRESSION(150), &gpu, teams[_i].setting);
    ck_assert_int_eq(plan.uses_tensor_cores, teams[_i].uses_tensor_cores);
    ck_assert_uint_eq(plan.group_chains, teams[_i].team);
    ck_assert_uint_eq(plan.slices, teams[_i].items);
}

static const struct {
    const char *text, *setting;
    const DeviceInfo *device;
    bool is_in_beats;
} beats[] = {
    {CROSSED(4, 5, 20, EFFECTS), "sampler = nuts", &gpu, true},
    {CROSSED(4, 5, 20, EFFECTS), "sampler = nuts\nchains = 65536", &gpu, false},
    {CROSSED(4, 5, 20, EFFECTS), "sampler = chees", &gpu, false},
    {CROSSED(4, 5, 900, EFFECTS), "sampler = nuts", &gpu, false},
    {CROSSED(20, 20, 20, EFFECTS), "sampler = nuts", &gpu, false},
    {CROSSED(4, 5, 20, EFFECTS), "sampler = nuts", &cpu, false},
};

START_TEST(small_trees_keep_to_a_beat_on_a_gpu) {
    Plan plan = planned(beats[_i].text, beats[_i].device, beats[_i].setting);
    ck_assert_int_eq(sharing_is_in_beats(&job, &plan), beats[_i].is_in_beats);
}

START_TEST(work_groups_take_no_more_chains_than_fill_the_device) {
    ck_assert_uint_eq(planned(CROSSED(90, 10, 900, EFFECTS), &gpu, "").chains, 256);
    ck_assert_uint_eq(planned(CROSSED(90, 10, 900, EFFECTS), &gpu, "chains = 999").chains, 999);
    ck_assert_uint_gt(planned(CROSSED(90, 10, 900, EFFECTS), &gpu, "sampler = smc").chains, 999);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, work_groups_take_no_more_chains_than_fill_the_device);
    tcase_add_loop_test(tests, the_chains_of_a_wide_regression_share_tensor_cores, 0,
                        LENGTH(teams));
    tcase_add_loop_test(tests, small_trees_keep_to_a_beat_on_a_gpu, 0, LENGTH(beats));
    tcase_add_loop_test(tests, the_layout_suits_the_model_and_the_device, 0, LENGTH(layouts));
    tcase_add_loop_test(tests, a_chain_keeps_what_fits_in_local_memory, 0, LENGTH(residences));
}
