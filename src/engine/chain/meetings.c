#include "engine/chain/meetings.h"

#include "base/numbers.h"

// The first call of sync_lanes that the function reaches, or NULL. Models have no recursion, so
// `visited` only spares repeated work.
static const Token *find_meeting(const Model *model, const Function *function, bool *visited) {
    visited[function - model->functions.items] = true;
    for (size_t i = 0; i < function->tokens.count; i++) {
        const Token *token = &function->tokens.items[i];
        if (token->kind != TOKEN_NAME || !token_is(token_at(function->tokens, i + 1), "("))
            continue;
        const Function *callee = model_function(model, token->text);
        if (!callee && token_is(token, "sync_lanes"))
            return token;
        if (!callee || visited[callee - model->functions.items])
            continue;
        const Token *meeting = find_meeting(model, callee, visited);
        if (meeting)
            return meeting;
    }
    return NULL;
}

bool check_meetings(const Model *model, Error *err) {
    static const char *const lone_hooks[] = {"prepare", "start", "measure", "score"};
    bool *visited;
    TRY(NEW(model->arena, visited, model->functions.count, err));
    for (size_t i = 0; i < LENGTH(lone_hooks); i++) {
        const Function *hook = model_function(model, lone_hooks[i]);
        const Token *meeting = hook ? find_meeting(model, hook, visited) : NULL;
        if (meeting)
            return refuse(err, meeting->origin,
                          "%s reaches this sync_lanes(), but runs on one lane, with no other to "
                          "meet; call it only from sweep",
                          hook->name);
    }
    return true;
}
