#include "passes/meetings.h"

#include "base/numbers.h"
#include "passes/subject.h"

static const Expression *meeting_in(Block block);

const Expression *meeting_of(const Function *function) {
    static const char pass;
    struct {
        bool is_known;
        const Expression *meeting;
    } *notes = notes_on(&pass, function, sizeof *notes);
    if (!notes->is_known)
        notes->meeting = meeting_in(function->body);
    notes->is_known = true;
    return notes->meeting;
}

static const Expression *meeting_at(const Expression *node) {
    if (node->callee && node->callee->kind == FUNCTION_AUTHOR)
        return meeting_of(node->callee);
    return is_call_of(node, "sync_lanes") ? node : NULL;
}

static const Expression *meeting_in(Block block) {
    EACH (Expression, node, every_node(block))
        if (meeting_at(node))
            return meeting_at(node);
    return NULL;
}

bool holds_meeting(const Statement *statement) {
    return meeting_in(block_of((Statement *)statement));
}

// As in `for (int i = 0; i < N; i++)`: the head names only its own counter and constants, and the
// body leaves the counter alone.
static bool is_counted_loop(const Statement *loop) {
    const Variable *counter = loop->start.count == 1 ? loop->start.items[0]->variable : NULL;
    Statement head = *loop;
    head.body = (Block){0};
    TRY(counter && !counter->is_addressed);
    EACH (Expression, node, every_node(block_of(&head)))
        TRY(!node->callee && (!node->variable || node->variable == counter));
    EACH (Expression, node, every_node(loop->body))
        TRY(node->kind < EXPRESSION_ASSIGNMENT || !is_variable(node->operands[0], counter));
    return true;
}

static bool chooses_meeting(const Expression *value) {
    EACH (Expression, node, all_nodes(value, NULL))
        if ((is_operator(node, OP_LOGICAL) || node->kind >= EXPRESSION_SEQUENCE ||
             node->kind == EXPRESSION_CONDITIONAL) &&
            meeting_in(block_of(&(Statement){STATEMENT_EVALUATE, .value = node})))
            return true;
    return false;
}

// What a jump from here would leave out.
typedef struct {
    bool loop_meets, function_meets;
} Ahead;

static bool has_fixed_meetings(Block block, Ahead ahead) {
    for (size_t i = block.count; i-- > 0;) {
        Statement *statement = block.items[i];
        StatementKind kind = statement->kind;
        bool meets = meeting_in(block_of(statement));
        bool is_loop = kind == STATEMENT_LOOP || kind == STATEMENT_DO;
        TRY(kind != STATEMENT_GOTO && !(kind == STATEMENT_RETURN && ahead.function_meets));
        TRY(!ahead.loop_meets || (kind != STATEMENT_BREAK && kind != STATEMENT_CONTINUE));
        TRY(!meets || (is_loop ? is_counted_loop(statement)
                               : kind != STATEMENT_IF && kind != STATEMENT_SWITCH &&
                                     !chooses_meeting(statement->value)));
        Ahead inside = is_loop ? (Ahead){meets, ahead.function_meets || meets} : ahead;
        TRY(has_fixed_meetings(statement->body, inside) &&
            has_fixed_meetings(statement->otherwise, inside));
        ahead.function_meets |= meets;
    }
    return true;
}

typedef struct {
    const Tree *tree;
    bool *are_fixed;
} Request;

static void check_all(void *context) {
    static const char *const lone_hooks[] = {"prepare", "start", "measure", "score"};
    const Request *request = context;
    for (size_t i = 0; i < LENGTH(lone_hooks); i++) {
        const Function *hook = tree_function(request->tree, lone_hooks[i]);
        if (hook && meeting_of(hook))
            give_up(meeting_of(hook)->origin,
                    "%s reaches this sync_lanes(), but runs on one lane, with no other to meet; "
                    "call it only from sweep",
                    hook->name);
    }
    *request->are_fixed = true;
    EACH_ITEM (Function, function, request->tree->functions)
        *request->are_fixed &=
            !meeting_of(function) || has_fixed_meetings(function->body, (Ahead){0});
}

bool check_meetings(const Subject *subject, bool *are_fixed, Error *err) {
    return unit_run(subject->unit, false, check_all,
                    &(Request){&subject->unit->parsed.tree, are_fixed}, err);
}
