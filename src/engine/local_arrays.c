#include "engine/local_arrays.h"

// Of the type that a token names, or 0.
static size_t type_bytes(const Model *model, const Token *token) {
    for (ScalarType type = SCALAR_FLOAT; type <= SCALAR_BOOL; type++)
        if (token_is(token, scalar_name(type)))
            return scalar_size(type);
    const Layout *layout = model_struct(model, token->text);
    return layout ? layout->bytes : token_is(token, "real") ? scalar_size(model->real) : 0;
}

// The product of the lengths in brackets from `at` on. One that is no constant counts as 1.
static double element_count(const Model *model, TokenRange tokens, size_t at) {
    double count = 1, length;
    Error ignored;
    while (at < tokens.count && token_is(&tokens.items[at], "[")) {
        size_t close = tokens_closing(tokens, at);
        TokenRange inside = tokens_between(tokens, at + 1, close);
        at = close + 1;
        if (inside.count && model_evaluate(model, inside, NULL, &length, &ignored))
            count *= length;
    }
    return count;
}

bool check_arrays_of_group(const Job *job, size_t items, Error *err) {
    const Model *model = &job->model;
    double limit = (double)CPU_PRIVATE_BYTES / (double)items, bytes = 0;
    for (size_t f = 0; !job->device_info->is_gpu && f < model->functions.count; f++) {
        TokenRange tokens = model->functions.items[f].tokens;
        bool in_body = false;
        for (size_t i = 0; i + 1 < tokens.count; i++) {
            const Token *token = &tokens.items[i];
            in_body |= token_is(token, "{");
            size_t each = in_body && token[1].kind == TOKEN_NAME ? type_bytes(model, token) : 0;
            bytes += each ? (double)each * element_count(model, tokens, i + 2) : 0;
            if (bytes > limit)
                return refuse(err, token->origin,
                              "with %s, the model's local arrays take %s, over the limit of %s on "
                              "a CPU; make them smaller",
                              token[1].text, bytes_text(bytes).chars, bytes_text(limit).chars);
        }
    }
    return true;
}

bool check_local_arrays(const Job *job, Error *err) {
    return check_arrays_of_group(job, 1, err);
}
