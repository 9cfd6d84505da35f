// What the tests of the model reader share.
#pragma once

#include "support.h"

#include "base/numbers.h"
#include "model/model.h"

// Each is one line or less, so that a test's own text keeps its line numbers.
#define HEADER "#include <simrun/posterior.h>\n"
#define PARAMS "typedef struct { real mu; } Params; "
#define PRIOR "real log_prior(shared const Params *p, global const Data *d) { return 0; } "
#define DERIVE "void derive(shared Params *p, global const Data *d) {} "
#define PREPARE "void prepare(global Data *d) {} "
#define LIKELIHOOD \
    "real log_likelihood(shared const Params *p, global const Data *d, int i) { return 0; } "
#define WITH_DATA(fields) "typedef struct { " fields " } Data; " PARAMS PRIOR
#define WITH_PARAMS(fields) "typedef struct { " fields " } Params; " PRIOR

// A model's text after HEADER, and a part of what must come of it.
typedef struct {
    const char *text, *expected;
} Example;

static Config config = {.path = "run.ini", .model.file = "m.cl"};
static Model model;

static inline void configure_size(const char *name, const char *value) {
    Entry entry = {.name = name, .value = value, .origin = {.file = "run.ini", .line = 7}};
    assert_ok(LIST_PUSH(arena, &config.sizes, entry, err));
}

// The text starts on line 2 of m.cl.
static inline bool read_model(const char *text) {
    write_file("m.cl", arena_printf(arena, err, HEADER "%s", text));
    return model_read(arena, &config, &model, err);
}

static inline bool load_model(const char *text) {
    return read_model(text) && model_resolve(&model, err);
}

static inline const Field *field_of(const char *layout, const char *name) {
    const Field *field = layout_field(model_struct(&model, layout), name);
    ck_assert_msg(field, "%s has no field %s", layout, name);
    return field;
}

static inline const char *text_of(const Expression *expression) {
    return axis_text(arena, &(Axis){.expression = expression}, err);
}
