// What the tests of src/data share: the path from a model and a configuration to bound data.
#pragma once

#include "support.h"

#include "base/numbers.h"
#include "data/data.h"

static Config config;
static Model model;
static void *bound;

// `settings` continue [model] from line 3 of run.ini, which names m.cl.
static inline bool bind_files(const char *settings) {
    write_file("run.ini", arena_printf(arena, err, "[model]\nfile = m.cl\n%s\n", settings));
    DataSources *sources = NULL;
    bool ok = config_read(arena, "run.ini", NULL, &config, err) &&
              model_read(arena, &config, &model, err) &&
              data_open(arena, &config, &model, &sources, err) && model_resolve(&model, err) &&
              (bound = arena_alloc(arena, model_struct(&model, "Data")->bytes, 1, err)) &&
              data_bind(sources, &model, bound, NULL, err);
    data_close(sources);
    return ok;
}

// `fields` are those of Data, on line 2 of m.cl.
static inline bool bind_data(const char *fields, const char *settings) {
    write_file("m.cl", arena_printf(arena, err,
                                    "#include <simrun/posterior.h>\ntypedef struct { %s } Data;\n"
                                    "typedef struct { real mu, z[2][2], w DERIVED; } Params;\n"
                                    "real log_prior(shared const Params *p, global const Data *d) "
                                    "{ return 0; }\n"
                                    "void prepare(global Data *d) {}\n"
                                    "void derive(shared Params *p, global const Data *d) {}\n",
                                    fields));
    return bind_files(settings);
}

// As "x: 1 2; y: 3", where y has no axes and x any number of them.
static inline const char *values_of(const Layout *layout, const void *bytes) {
    Text text = {.arena = arena};
    for (size_t k = 0; k < layout->fields.count; k++) {
        const Field *field = &layout->fields.items[k];
        text_printf(&text, "%s%s:", k ? "; " : "", field->name);
        for (size_t i = 0; i < field->count; i++)
            text_printf(&text, " %.7g",
                        scalar_load(field->type, (const char *)bytes + field_offset(field, i)));
    }
    return text_finish(&text, err);
}

// `expected` is the bound values or, after a !, part of the refusal.
static inline void expect(const char *fields, const char *settings, const char *expected) {
    bool ok = bind_data(fields, settings);
    const char *outcome = ok ? values_of(model_struct(&model, "Data"), bound) : err->message;
    bool is_right = *expected == '!'
                        ? !ok && err->status == STATUS_BAD_INPUT && strstr(outcome, expected + 1)
                        : ok && strcmp(outcome, expected) == 0;
    ck_assert_msg(is_right, "expected \"%s\", got \"%s\"", expected, outcome);
}
