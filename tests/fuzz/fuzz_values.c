// Value lists, from an INI file to bound data. The input is the rest of run.ini, then the text of
// both t.csv and t.json.
#include "harness.h"

#include "config/sweep.h"
#include "data/data.h"

static const char model_text[] =
    "#include <simrun/posterior.h>\n"
    "typedef struct {\n"
    "    real y[N] MISSING DEFAULT(0), X[R][C] DEFAULT(0), s LOWER(0) DEFAULT(1);\n"
    "    int n[N] BETWEEN(0, 99) DEFAULT(0), g[M] CATEGORY(G);\n"
    "    bool b[2][2] DEFAULT(0);\n"
    "} Data;\n"
    "typedef struct { real mu, z[G][2]; } Params;\n"
    "real log_prior(shared const Params *p, global const Data *d) { return 0; }\n";

static bool bind(Arena *arena, DataSources *sources, Model *model, Error *err) {
    TRY(offer_unknown_sizes(model, 3, err) && model_resolve(model, err));
    void *data = small_struct(arena, model_struct(model, "Data"), err);
    return data && data_bind(sources, model, data, NULL, err);
}

static bool bind_start(Arena *arena, const Config *config, const Model *model, Error *err) {
    const Layout *params = model_struct(model, "Params");
    const Entry **given;
    void *start = small_struct(arena, params, err);
    return start && NEW(arena, given, params->fields.count, err) &&
           data_bind_entries(arena, &config->init, params, start, given, err);
}

// Results store their configuration as text that must make the same run.
static bool read_stored_text(Arena *arena, const Config *config, Error *err) {
    const char *text = config_text(arena, config, "posterior", err);
    TRY(text);
    write_file("again.ini", text);
    Config again;
    require(config_read(arena, "again.ini", NULL, &again, err),
            "the stored configuration can be read", err->message);
    return true;
}

bool exercise(Arena *arena, Parts input, Error *err) {
    const char *settings = arena_printf(arena, err, "[model]\nfile = m.cl\n%s", input.first);
    TRY(settings);
    write_file("run.ini", settings);
    Config whole, config;
    Sweep sweep;
    TRY(config_read(arena, "run.ini", NULL, &whole, err) && sweep_read(arena, &whole, &sweep, err));
    TRY(sweep_task(arena, &sweep, sweep.tasks - 1, &config, err));
    write_file("m.cl", model_text);
    write_file("t.csv", input.second);
    write_file("t.json", input.second);
    Model model;
    DataSources *sources = NULL;
    bool bound = model_read(arena, &config, &model, err) &&
                 data_open(arena, &config, &model, &sources, err) &&
                 bind(arena, sources, &model, err);
    data_close(sources);
    return bound && bind_start(arena, &config, &model, err) &&
           read_stored_text(arena, &config, err);
}
