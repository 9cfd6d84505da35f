#include "model/guards.h"

#include <stdlib.h>
#include <string.h>

#include "model/evaluate.h"

size_t guard_opening(const Model *model, size_t close) {
    size_t at = close;
    for (int depth = -1; depth < 0 && at > 0;)
        depth += token_depth_change(&model->tokens.items[--at]);
    return at;
}

// An `&` after an operand is the operator "and". A cast ends as an operand does, and gets the
// benefit of the doubt.
static bool takes_address(const Token *variable) {
    return token_is(variable - 1, "&") &&
           (variable[-2].kind == TOKEN_PUNCTUATION || token_is(variable - 2, "return"));
}

// Goes back over members and subscripts to a variable. A declaration's brackets lead to none.
Guard guard_at(const Model *model, size_t site) {
    TokenRange all = tokens_all(&model->tokens);
    const Token *tokens = all.items;
    if (site == 0 || !token_is(token_at(all, site), "["))
        return (Guard){0};
    size_t at = site - 1;
    while (at > 1 && !tokens[at].uses_variable) {
        if (token_is(&tokens[at], "]"))
            at = guard_opening(model, at) - 1;
        else if (tokens[at].kind == TOKEN_NAME && word_among(tokens[at - 1].text, ". ->"))
            at -= 2;
        else
            break;
    }
    if (!tokens[at].uses_variable)
        return (Guard){0};
    const Token *next = token_at(all, tokens_closing(all, site) + 1);
    bool is_last = !next || !word_among(next->text, "[ . ->");
    return (Guard){tokens_between(all, at, site), is_last && takes_address(&tokens[at])};
}

// The tokens do not say which struct the pointer has, so each with such a field must agree.
bool guard_is_of_empty_axis(const Model *model, Guard guard) {
    bool is_empty = false;
    for (size_t i = 0; !guard.is_address && i < model->structs.count; i++) {
        Reference reference = {0};
        size_t next = 1;
        Error ignored;
        int axis = 0;
        if (reference_read(&model->structs.items[i], guard.array, &next, &reference, &ignored) ||
            !reference.field)
            continue;
        while (axis < reference.field->rank && reference.indices[axis].count)
            axis++;
        TRY(is_empty = axis < reference.field->rank && reference.field->axes[axis].length == 0);
    }
    return is_empty;
}

bool guard_check_line(const Model *model, const char *line, Error *err) {
    static const char mark[] = "simrun_subscript ";
    if (strncmp(line, mark, strlen(mark)) != 0)
        return true;
    char *end;
    size_t site = strtoul(line + strlen(mark), &end, 10);
    long index = strtol(end, &end, 10), length = strtol(end, &end, 10);
    Guard guard = guard_at(model, site);
    // llvmpipe also prints from branches that were not taken.
    if (!guard.array.count || (index >= 0 && index < length))
        return true;
    TokenRange all = tokens_all(&model->tokens);
    const char *array = tokens_text(model->arena, guard.array, err);
    const char *subscript =
        tokens_text(model->arena, tokens_between(all, site + 1, tokens_closing(all, site)), err);
    TRY(array && subscript);
    if (length == GUARD_EMPTY)
        return refuse(err, all.items[site].origin,
                      "overrun: the subscript %s reaches %ld, but %s is empty", subscript, index,
                      array);
    return refuse(err, all.items[site].origin,
                  "overrun: the subscript %s reaches %ld, but those of %s run from 0 to %ld",
                  subscript, index, array, length - 1);
}
