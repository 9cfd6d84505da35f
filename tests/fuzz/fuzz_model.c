// The parser and every pass. The input is m.cl, then other.h.
#include "harness.h"

#include <string.h>

#include "model/glue/posterior.h"
#include "passes/derivative/gradient.h"

static bool write_posterior(Arena *arena, const Model *model, Source *source, Error *err) {
    const Entry **given;
    FreeSpace space;
    (void)gradient_private_bytes(model->subject, true);
    return NEW(arena, given, model_struct(model, "Params")->fields.count, err) &&
           free_space_of(model, given, &space, err) &&
           glue_write_posterior(model, &space, true, &(LikelihoodForms){true, true}, source, err);
}

bool exercise(Arena *arena, Parts input, Error *err) {
    Config config = {.path = "run.ini", .model.file = "m.cl"};
    Model model;
    size_t size = strlen(input.first) % 2 ? 3 : 70; // too few for a CPU's strips, or enough
    write_file("m.cl", input.first);
    write_file("other.h", input.second);
    TRY(model_read(arena, &config, &model, err));
    TRY(offer_unknown_sizes(&model, size, err) && model_resolve(&model, err));
    const void *data = small_struct(arena, model_struct(&model, "Data"), err);
    if (data) // zeroed data fails many checks, which must not keep a model from the stages below
        require(model_check(&model, data, err) || err->status == STATUS_BAD_INPUT,
                "only a refusal stops the checks against the data", err->message);
    Source source = source_new(arena);
    if (model.kind == KIND_POSTERIOR)
        TRY(write_posterior(arena, &model, &source, err));
    else
        TRY(model_write(&model, &source, err));
    return source_finish(&source, err) != NULL;
}
