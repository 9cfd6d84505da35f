// Scopes, and what to say of a name that none of them has.
#include <ctype.h>

#include "lang/library.h"
#include "lang/parser.h"

void borrow(Parser *parser, const Token *name) {
    NameTable *borrowed = &parser->unit->parsed.borrowed;
    if (parser->unit->host && !table_find(borrowed, name->text))
        bind_name(borrowed, name->text, MAKE(Name, name->text, name->origin));
}

void note_mentions(Unit *unit, TokenRange tokens) {
    for (size_t i = 0; i < tokens.count; i++)
        note_name(&unit->preprocessed.mentioned, tokens.items[i].text);
}

void refuse_if_mark(const Parser *parser, const Token *token) {
    const Host *host = parser->unit->host;
    REQUIRE(!host || host->check_not_a_mark((Name){token->text, token->origin}, workspace_error()));
}

// A struct of the kind that the model leaves out is empty.
static const Symbol *imply_struct(Parser *parser, const Token *name) {
    Type *type = new_struct(TYPE_STRUCT, name->text);
    type->is_implied = type->is_complete = true;
    measure_type(type);
    PUSH(&parser->unit->parsed.tree.structs, type);
    return add_symbol(parser, (Symbol){name->text, name->origin, .type = type}, true);
}

const Symbol *look_up(Parser *parser, const Token *name) {
    const Unit *unit = parser->unit;
    if (name->kind != TOKEN_NAME || parser->dialect == DIALECT_CONDITION)
        return NULL;
    const Symbol *symbol = table_find(&parser->locals, name->text);
    if (!symbol && parser->dialect == DIALECT_MARK && word_among(name->text, "d p"))
        return NULL;
    if (symbol || (symbol = unit_symbol(unit, name->text)) || !unit->library)
        return symbol;
    if (unit->host && unit->host->names_struct(unit->context, name->text))
        return imply_struct(parser, name);
    return unit_symbol(unit->library, name->text);
}

// Outside a call, a capitalised name is a size or a constant, and mean or sum is likelier a field.
const Symbol *look_up_value(Parser *parser, const Token *name, bool is_called) {
    const Symbol *symbol = look_up(parser, name);
    bool may_be_function =
        is_called || (parser->dialect == DIALECT_CODE && islower((unsigned char)name->text[0]) &&
                      !word_among(name->text, "true false"));
    if (!symbol && may_be_function && parser->unit->library && !is_builtin_function(name->text)) {
        REQUIRE(library_complete(parser->unit, workspace_error()));
        symbol = look_up(parser, name);
    }
    const Function *function = symbol ? symbol->function : NULL;
    bool is_unmeant = function && function->kind == FUNCTION_LIBRARY && !is_called &&
                      (function->is_macro || parser->dialect == DIALECT_MARK);
    return is_unmeant ? NULL : symbol;
}

static _Noreturn void refuse_early_use(const char *name, Origin use, Origin declaration) {
    give_up(use, "'%s' is used before its declaration at %s:%d; move that up", name,
            declaration.file, declaration.line);
}

static const Symbol *rival_of(const Parser *parser, const char *name, bool is_global) {
    if (is_global)
        return unit_symbol(parser->unit, name);
    const Symbol *local = table_find(&parser->locals, name);
    for (size_t i = parser->open_locals.count; local && i-- > parser->scope_start;)
        if (parser->open_locals.items[i] == local)
            return local;
    return NULL;
}

Symbol *add_symbol(Parser *parser, Symbol wanted, bool is_global) {
    Parsed *parsed = &parser->unit->parsed;
    const Symbol *rival = *wanted.name ? rival_of(parser, wanted.name, is_global) : NULL;
    const Name *use = is_global ? table_find(&parsed->borrowed, wanted.name) : NULL;
    // Otherwise the earlier use would silently mean the library's function, or a size.
    if (use || (rival && rival->type && rival->type->is_implied))
        refuse_early_use(wanted.name, use ? use->origin : rival->origin, wanted.origin);
    if (rival && !(rival->type && rival->type == wanted.type))
        give_up(wanted.origin, "'%s' is already declared, at %s:%d", wanted.name,
                rival->origin.file, rival->origin.line);
    Symbol *symbol = allocate(1, sizeof *symbol);
    *symbol = wanted;
    symbol->shadowed = table_find(&parser->locals, wanted.name);
    bind_name(is_global ? &parsed->symbols : &parser->locals, wanted.name, symbol);
    if (!is_global)
        PUSH(&parser->open_locals, symbol);
    return symbol;
}

void claim_name(Parser *parser, const Token *name, bool is_inner) {
    check_not_reserved(parser->unit, name);
    if (!is_inner && token_is(name, "real"))
        give_up(name->origin, "simrun defines 'real'; choose it with [device] precision");
    if (token_is(name, "half"))
        give_up(name->origin, "'half' is a keyword, so it cannot be a name");
    if (is_inner && isupper((unsigned char)name->text[0]))
        PUSH(&parser->unit->parsed.inner_names, ((Name){name->text, name->origin}));
}

const char *device_name(const Parser *parser, const char *name) {
    const Unit *unit = parser->unit;
    return !unit->host || unit->host->names_struct(unit->context, name)
               ? name
               : FORMAT(OWN_PREFIX "%s", name);
}

size_t open_scope(Parser *parser) {
    size_t outer = parser->scope_start;
    parser->scope_start = parser->open_locals.count;
    return outer;
}

void close_scope(Parser *parser, size_t outer) {
    while (parser->open_locals.count > parser->scope_start) {
        const Symbol *symbol = parser->open_locals.items[--parser->open_locals.count];
        bind_name(&parser->locals, symbol->name, symbol->shadowed);
    }
    parser->scope_start = outer;
}

static Expression *size_named(Parser *parser, const Token *name) {
    Parsed *parsed = &parser->unit->parsed;
    Constant *size = table_find(&parsed->sizes, name->text);
    if (!size) {
        size = MAKE(Constant, CONSTANT_SIZE, name->text, .origin = name->origin);
        bind_name(&parsed->sizes, name->text, size);
    }
    // What is parsed after the unit's last line is the caller's to look through.
    if (parser->tokens.items == parsed->tokens.items &&
        !table_find(&parsed->borrowed, name->text)) {
        PUSH(&parsed->used_sizes, ((Name){name->text, name->origin}));
        borrow(parser, name);
    }
    Expression *node = constant(name->text, &int_type);
    node->constant = size;
    return node;
}

Expression *undeclared_value(Parser *parser, const Token *name) {
    const Unit *unit = parser->unit;
    if (parser->dialect == DIALECT_CONDITION)
        return use(new_variable(name->text, &long_type));
    refuse_if_mark(parser, name);
    Expression *builtin = builtin_constant(name->text);
    if (builtin)
        return builtin;
    if (unit_allows_size(unit, name->text))
        return size_named(parser, name);
    if (parser->dialect == DIALECT_MARK)
        return use(new_variable(name->text, &untyped_type));
    refuse_unknown(parser, name, "name");
}

// Messages

static const char *ending_of(const char *name) {
    const char *last = strrchr(name, '_');
    return last ? last : "";
}

// One letter swapped, dropped or added. Another letter often makes another function, as in log1m
// for log1p, and so does another of the endings that say which function of a distribution it is.
static bool is_misspelling(const char *written, const char *offered, bool is_function) {
    enum { SHORTEST = 3 };
    size_t distance = is_reserved(offered) ? SIZE_MAX : spelling_distance(written, offered);
    if (distance != 1 || strlen(written) < SHORTEST || !is_function)
        return distance <= (strlen(written) >= SHORTEST);
    size_t replaced = 0;
    for (size_t i = 0; strlen(written) == strlen(offered) && written[i]; i++)
        replaced += tolower((unsigned char)written[i]) != tolower((unsigned char)offered[i]);
    if (word_among(ending_of(written), "_cdf _lcdf _lccdf") &&
        strcmp(ending_of(written), ending_of(offered)) != 0)
        return false;
    return replaced != 1 || (word_among(ending_of(written), "_lpdf _lpmf") &&
                             word_among(ending_of(offered), "_lpdf _lpmf"));
}

// Where two names are as near, neither is offered.
static const char *intended_name(const Parser *parser, const char *written, bool is_function) {
    const Unit *unit = parser->unit;
    const NameTable *tables[] = {&parser->locals, &unit->parsed.symbols,
                                 unit->library ? &unit->library->parsed.symbols : NULL, NULL};
    const char *found = NULL, *name;
    size_t count = 0;
    for (const NameTable **table = tables; *table; table++)
        for (size_t place = 0; (name = table_next(*table, &place));)
            if (is_function == (((Symbol *)table_find(*table, name))->function != NULL) &&
                is_misspelling(written, name, is_function) && !count++)
                found = name;
    for (size_t place = 0; is_function && (name = next_builtin_function(&place));)
        if (is_misspelling(written, name, true) && !count++)
            found = name;
    return count == 1 ? found : NULL;
}

static void refuse_if_declared_later(const Parser *parser, const Token *name) {
    int depth = 0;
    for (size_t i = 0; i < parser->tokens.count; i++) {
        const Token *token = &parser->tokens.items[i];
        depth += token_depth_change(token);
        if (depth == 0 && token > name && token_is(token, name->text) &&
            token_at(parser->tokens, i + 1) && token[1].kind == TOKEN_PUNCTUATION &&
            !token_is(token + 1, "*"))
            refuse_early_use(name->text, name->origin, token->origin);
    }
}

// What a Stan or R user types first, and names that a release has withdrawn.
static const struct {
    const char *names, *advice;
} habits[] = {
    {"target", "add up the log density in a variable of your own, and return it"},
    {"vector row_vector matrix array simplex ordered", "declare an array, as in real x[N]"},
    {"dnorm normal", "the log density is normal_lpdf(y, mu, sigma)"},
    {"rnorm normal_rng", "a draw is rng_normal(c->rng, mu, sigma)"},
    {"runif uniform_rng rand", "a draw is rng_uniform(c->rng)"},
    {"pnorm normal_cdf", "write Phi(z), or for the logarithm normal_lcdf(y, mu, sigma)"},
    {"qnorm", "write inv_Phi(p)"},
    {"cumsum", "write cumulative_sum(out, x, n)"},
    {"ode_rk45 ode_bdf ode_adams", "write ode_solve(rhs, state, n, t0, t1, ...)"},
    {"pi", "write M_PI"},
    {"resolve_contacts Response",
     "a world's contacts now come from the hooks rigid_body, rigid_scene and rigid_motion; see "
     "'Upgrading from resolve_contacts' in docs/reference/bodies.md"},
};

static void advise(const Parser *parser, const char *name, bool is_function) {
    Error *err = workspace_error();
    EACH_ITEM (Symbol, local, parser->open_locals)
        if (!is_function && local->value && local->value->type->kind == TYPE_POINTER &&
            find_member(local->value->type->element, name)) {
            error_append(err, "; write %s->%s for that field", local->name, name);
            return;
        }
    const char *intended = intended_name(parser, name, is_function);
    if (intended)
        error_append(err, "; did you mean '%s'?", intended);
    for (size_t i = 0; !intended && i < sizeof habits / sizeof *habits; i++)
        if (word_among(name, habits[i].names))
            error_append(err, "; %s", habits[i].advice);
}

void refuse_unknown(Parser *parser, const Token *name, const char *what) {
    refuse_if_mark(parser, name);
    refuse_if_declared_later(parser, name);
    if (*what == 'n')
        refuse(workspace_error(), name->origin, "'%s' is not declared", name->text);
    else
        refuse(workspace_error(), name->origin, "there is no %s '%s'", what, name->text);
    advise(parser, name->text, *what == 'f');
    abandon();
}

void refuse_member(const Type *structure, const Token *name) {
    const char *whole = structure->name ? structure->name : "this struct";
    whole += strncmp(whole, OWN_PREFIX, strlen(OWN_PREFIX)) == 0 ? strlen(OWN_PREFIX) : 0;
    if (structure->is_implied)
        give_up(name->origin,
                "%s has no fields so far; above this, write typedef struct { ... } %s;", whole,
                whole);
    refuse(workspace_error(), name->origin, "%s has no field '%s'", whole, name->text);
    for (size_t i = 0; i < structure->members.count; i++)
        if (is_misspelling(name->text, structure->members.items[i].name, false)) {
            error_append(workspace_error(), "; did you mean '%s'?",
                         structure->members.items[i].name);
            abandon();
        }
    if (isupper((unsigned char)name->text[0]))
        error_append(workspace_error(), "; if it is a size, write plain %s", name->text);
    abandon();
}
