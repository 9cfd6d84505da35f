#include "model/gradient/gradient.h"

bool gradient_write(const Model *model, const MovingBoundList *bounds, Source *source, Error *err) {
    static const char *const hooks[][2] = {{"derive", "derive_grad"},
                                           {"log_prior", "log_prior_grad"},
                                           {"log_likelihood", "log_likelihood_grad"}};
    (void)source;
    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++) {
        const Function *hook = model_function(model, hooks[i][0]);
        if (hook && !model_function(model, hooks[i][1]))
            return refuse(err, hook->origin, "cannot differentiate %s: write %s", hooks[i][0],
                          hooks[i][1]);
    }
    if (bounds->count)
        return refuse(err, bounds->items[0].expression.items[0].origin,
                      "cannot differentiate a bound that reads parameters");
    return true;
}

size_t gradient_private_bytes(const Model *model, bool with_gradients) {
    (void)model;
    (void)with_gradients;
    return 0;
}
