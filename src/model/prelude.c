#include "model/prelude.h"

#include "base/numbers.h"
#include "lang/library.h"
#include "model/drawing.h"
#include "model/reading.h"

// A function's macro takes arguments, so that it leaves a member of the same name alone.
static void write_renaming(const char *prefix, const char *name, bool is_function, Text *text) {
    if (is_function)
        text_printf(text, "#undef %s\n#define %s(...) %s%s(__VA_ARGS__)\n", name, name, prefix,
                    name);
    else
        text_printf(text, "#undef %s\n#define %s %s%s\n", name, name, prefix, name);
}

typedef struct {
    const Unit *unit;
    Text *text;
} Request;

static void write_names(void *context) {
    const Unit *unit = ((Request *)context)->unit;
    Text *text = ((Request *)context)->text;
    const char *name;
    for (size_t place = 0; (name = table_next(&unit->parsed.symbols, &place));)
        if (unit_symbol(unit->library, name) || library_has_macro(unit, name) ||
            is_builtin_function(name))
            write_renaming(OWN_PREFIX, name, unit_symbol(unit, name)->function, text);
    for (size_t place = 0; (name = table_next(&unit->parsed.borrowed, &place));)
        if (is_adapted(name))
            write_renaming(CALL_PREFIX, name, true, text);
    for (size_t i = 0; i < unit->parsed.marks.count; i++) {
        name = unit->parsed.marks.items[i].text;
        text_printf(text, "#define %s%s\n", name, mark_argument_count(name) ? "(...)" : "");
    }
}

// The host expands these for the device.
static void write_solvers(const Unit *unit, Text *text) {
    static const char *const names[] = {"ode_rk4", "ode_solve", "ode_solve_tol"};
    text_printf(text, "#include <simrun/ode.h>\n");
    for (size_t i = 0; i < LENGTH(names); i++)
        if (unit_symbol(unit, names[i]))
            text_printf(text, "#undef %s\n", names[i]);
}

bool model_write_prelude(const Model *model, Text *text, Error *err) {
    const Reading *reading = model->reading;
    if (model->robot) // whose functions have no bodies until it is built
        text_printf(text, "#pragma clang diagnostic ignored \"-Wundefined-internal\"\n%s",
                    reading->robot_declarations);
    for (size_t i = 0; i < unit_of(model)->preprocessed.headers.count; i++)
        text_printf(text, "#include <%s>\n", unit_of(model)->preprocessed.headers.items[i]);
    TRY(library_complete(unit_of(model), err));
    text_printf(text, "#include <simrun/on_demand.h>\n");
    write_solvers(unit_of(model), text);
    for (size_t i = 0; i < model->sizes.count; i++) {
        const Size *size = &model->sizes.items[i];
        const SizeDefinition *own = table_find(&reading->definitions, size->name);
        if (!own || !own->fixed)
            text_printf(text, "#undef %s\n#define %s %zu\n", size->name, size->name, size->value);
    }
    for (const StructRule *rule = kind_rules(model->kind)->structs; rule->name; rule++)
        if (rule->may_be_empty && !declared_struct(model, rule->name))
            text_printf(text, "typedef struct { char simrun_unused; } %s;\n", rule->name);
    return unit_run(unit_of(model), false, write_names, &(Request){unit_of(model), text}, err);
}
