// The rules of the world, trial and chain kinds.
#include "model_support.h"

#define INPUTS "shared const Genome *g, global const Data *d, Context *c)"
#define WORLD_WITH(text)                                                                   \
    "#include <simrun/world.h>\n" text "\n"                                                \
    "typedef struct { real x[2]; } Agent; typedef struct { Agent agents[AGENTS]; } World;" \
    "void reset(shared World *w, " INPUTS " {}"                                            \
    "void act(Agent *me, shared const World *w, " INPUTS " {}"                             \
    "real fitness(shared const World *w, " INPUTS " { return 0; }"
#define CHAIN_WITH(text)                                                              \
    "#include <simrun/chain.h>\n" text "\n"                                           \
    "typedef struct { struct { int n; } a; } State; typedef struct { real x; } Draw;" \
    "void start(shared State *s, global const Data *d, Context *c) {}"                \
    "void sweep(shared State *s, global const Data *d, Context *c) {}"                \
    "void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {}"
#define GENOME_WITH(field) \
    WORLD_WITH("typedef struct { real b; } Data; typedef struct { " field " } Genome;")

static bool load(const char *text) {
    write_file("m.cl", text);
    return model_read(arena, &config, &model, err) && model_resolve(&model, err);
}

static const struct {
    const char *text, *size; // the size is configured as 6
    size_t count;
} counts[] = {
    {WORLD_WITH(""), NULL, 1},
    {WORLD_WITH(""), "AGENTS", 6},
    {WORLD_WITH("#define AGENTS 4"), NULL, 4},
    {WORLD_WITH("#ifndef AGENTS\n#define AGENTS 4\n#endif"), NULL, 4},
    {WORLD_WITH("#ifndef AGENTS\n#define AGENTS 4\n#endif"), "AGENTS", 6},
    {WORLD_WITH("#if AGENTS > 1\n#error many\n#endif"), NULL, 1},
    {WORLD_WITH("enum { AGENTS = 3 };"), NULL, 3},
    {CHAIN_WITH(""), NULL, 1},
    {CHAIN_WITH("#define LANES (L / 2)"), "L", 3},
    {CHAIN_WITH("#ifndef LANES\n#define LANES 32\n#endif"), NULL, 32},
    {CHAIN_WITH("int stride(void) { return LANES; }"), NULL, 1},
    {CHAIN_WITH("int stride(void) { return LANES; }"), "LANES", 6},
};

START_TEST(agents_and_lanes_are_one_unless_set) {
    if (counts[_i].size)
        configure_size(counts[_i].size, "6");
    assert_ok(load(counts[_i].text));
    ck_assert_uint_eq(model.count, counts[_i].count);
}
END_TEST

START_TEST(a_sweep_written_for_one_lane_gets_no_more) {
    configure_size("LANES", "6");
    assert_refused(load(CHAIN_WITH("")), "m.cl has no size 'LANES'");
}
END_TEST

START_TEST(a_genome_is_optional) {
    assert_ok(load(WORLD_WITH("")));
    ck_assert_uint_eq(model_struct(&model, "Genome")->fields.count, 0);
    ck_assert_str_eq(field_of("World", "agents_x")->axes[0].name, "AGENTS");
}
END_TEST

static const Example faults[] = {
    {GENOME_WITH("real w UPPER(d->b);"), "m.cl:2: a mark in Genome cannot read 'd'"},
    {GENOME_WITH("real w BETWEEN(2, 1);"), "leave it no room"},
    {GENOME_WITH("real w[2] SIMPLEX;"), "SIMPLEX has no meaning in Genome"},
    {CHAIN_WITH("#define LANES 0"), "m.cl:2: the value of LANES is 0"},
    {CHAIN_WITH("") "real score(State *s, global const Data *d) { return 0; }",
     "m.cl:3: the hook score must be declared as"},
    {"#include <simrun/trial.h>\n", "a trial model needs: typedef struct { ... } Outcome;"},
    {"#include <simrun/trial.h>\ntypedef struct { real y; } Outcome;",
     "needs the hook: void trial("},
};

START_TEST(faults_name_their_cause) {
    assert_refused(load(faults[_i].text), faults[_i].expected);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, agents_and_lanes_are_one_unless_set, 0, LENGTH(counts));
    tcase_add_test(tests, a_sweep_written_for_one_lane_gets_no_more);
    tcase_add_test(tests, a_genome_is_optional);
    tcase_add_loop_test(tests, faults_name_their_cause, 0, LENGTH(faults));
}
