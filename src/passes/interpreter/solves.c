// Finds the calls of simrun/ode.h's macros, and lets the caller make their solutions finer.
#include "passes/interpreter/nodes.h"

// ode_solve then takes at least so many steps, with a tolerance so many times smaller.
enum { REFINEMENT = 64 };

static bool has_fixed_steps(const Variable *variable) {
    return strcmp(variable->name, "ode__steps") == 0;
}

static bool begins_solve(const Variable *variable) {
    return has_fixed_steps(variable) || strcmp(variable->name, "ode__refinement") == 0;
}

typedef struct {
    const Tree *tree;
    Arena *arena;
    SolveList *solves;
} Search;

static void list_solves(void *context) {
    const Search *search = context;
    EACH_ITEM (Function, function, search->tree->functions)
        EACH (Statement, statement, every_statement(function->body)) {
            const Variable *variable = statement->variable;
            if (variable && begins_solve(variable))
                REQUIRE(LIST_PUSH(search->arena, search->solves,
                                  ((Solve){variable, variable->origin, has_fixed_steps(variable)}),
                                  workspace_error()));
        }
}

bool find_solves(Arena *arena, const Subject *subject, SolveList *solves, Error *err) {
    *solves = (SolveList){0};
    return unit_run(subject->unit, false, list_solves,
                    &(Search){&subject->unit->parsed.tree, arena, solves}, err);
}

void interpreter_refine(Interpreter *self, const Solve *solves, size_t count) {
    self->refined = solves;
    self->refined_count = count;
}

static Word run_refinement(Node *node, Interpreter *self) {
    Word value = RUN(node->a);
    for (size_t i = 0; i < self->refined_count; i++)
        if (self->refined[i].variable == node->variable)
            value.whole *= self->refined[i].has_fixed_steps ? 2 : REFINEMENT;
    return value;
}

Node *watch_solve(Interpreter *self, const Variable *variable, Node *value) {
    return begins_solve(variable) ? NODE(run_refinement, value, .variable = variable) : value;
}
