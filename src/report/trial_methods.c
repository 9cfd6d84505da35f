#include "report/trial_methods.h"

#include <inttypes.h>

bool trial_methods_read(Reader *reader, TrialMethods *methods, Error *err) {
    *methods = (TrialMethods){0};
    return reader_get_count(reader, "scramblings", &methods->scramblings, err) &&
           reader_get_text(reader, "control_fields", &methods->controls, err) &&
           reader_get_text(reader, "pathwise_fields", &methods->pathwise, err) &&
           reader_get_text(reader, "differenced_fields", &methods->differenced, err) &&
           reader_get_text(reader, "difference_steps", &methods->difference_steps, err) &&
           reader_get_text(reader, "difference_cause", &methods->difference_cause, err);
}

void trial_methods_describe(const TrialMethods *methods, Text *out) {
    if (methods->scramblings)
        text_printf(out, "The errors come from %" PRIu64 " scramblings of Sobol points.\n",
                    methods->scramblings);
    if (methods->controls)
        text_printf(out, "Control variates, which correct the other means: %s.\n",
                    methods->controls);
    if (methods->pathwise)
        text_printf(out, "Derivatives along each path: %s.\n", methods->pathwise);
    if (methods->differenced)
        text_printf(out, "Derivatives by differences: %s.\n", methods->differenced);
    if (methods->difference_cause)
        text_printf(out, "  Cause: %s.\n", methods->difference_cause);
    if (methods->difference_steps)
        text_printf(out, "  Steps: %s.\n", methods->difference_steps);
}

bool trial_methods_add_json(const TrialMethods *methods, json_t *run, Error *err) {
    json_t *more = json_pack("{ss* ss* ss* ss*}", "sequence", methods->scramblings ? "sobol" : NULL,
                             "control_fields", methods->controls, "pathwise_fields",
                             methods->pathwise, "differenced_fields", methods->differenced);
    return json_object_update_new(run, more) == 0 || fail(err, "out of memory");
}
