// Constant expressions in each place where they are evaluated, and solving them for a size. The
// input is an expression, then a value for K under [sizes].
#include "harness.h"

#include "base/numbers.h"

enum { WANTED_LENGTH = 12 };

static const char head[] = "#include <simrun/trial.h>\n"
                           "#ifndef K\n#define K 4\n#endif\n"
                           "#define TWICE(x) (2 * (x))\n"
                           "enum { ONE = 1, TWO };\n"
                           "constant real HALF = 0.5;\n";

static const char tail[] = "typedef struct { real x; } Outcome;\n"
                           "void trial(Outcome *out, global const Data *d, Context *c) {}\n";

static const struct {
    const char *before, *after;
} places[] = {
    {"typedef struct { real y[", "]; int n[K]; } Data;"},
    {"#define M ", "\ntypedef struct { real y[M]; int n[K]; } Data;"},
    {"#if ", "\n#define L 2\n#else\n#define L 3\n#endif\n"
             "typedef struct { real y[N]; int n[K][L]; } Data;"},
    {"typedef struct { real y[N]; int n[K], m DEFAULT(", "); } Data;"},
};

static bool evaluate_defaults(Arena *arena, const Model *model, Error *err) {
    const Layout *layout = model_struct(model, "Data");
    const void *data = small_struct(arena, layout, err);
    TRY(data);
    for (size_t k = 0; k < layout->fields.count; k++) {
        const Expression *fallback = layout->fields.items[k].marks.fallback;
        double value;
        TRY(!fallback || model_evaluate(model, fallback, data, &value, err));
    }
    return true;
}

static bool solve_length(Arena *arena, const Config *config, Error *err) {
    Model model;
    TRY(model_read(arena, config, &model, err));
    const Field *y = layout_field(model_struct(&model, "Data"), "y");
    bool has_axis = y && y->rank > 0;
    TRY(!has_axis ||
        model_offer_length(&model, y->axes, WANTED_LENGTH, "the length of y", y->origin, err));
    TRY(model_resolve(&model, err));
    y = layout_field(model_struct(&model, "Data"), "y");
    require(!has_axis || y->axes[0].length == WANTED_LENGTH, "an axis is as long as its data", "y");
    return evaluate_defaults(arena, &model, err);
}

bool exercise(Arena *arena, Parts input, Error *err) {
    Config config = {.path = "run.ini", .model.file = "m.cl"};
    Entry size = {.name = "K", .value = input.second, .origin = {.file = "run.ini", .line = 1}};
    TRY(!*input.second || LIST_PUSH(arena, &config.sizes, size, err));
    for (size_t i = 0; i < LENGTH(places); i++) {
        const char *text = arena_printf(arena, err, "%s%s%s%s\n%s", head, places[i].before,
                                        input.first, places[i].after, tail);
        TRY(text);
        write_file("m.cl", text);
        TRY(solve_length(arena, &config, err) || err->status == STATUS_BAD_INPUT);
    }
    return true;
}
