#include "engine/provenance.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "cluster/cluster.h"
#include "engine/task_attributes.h"
#include "model/kind.h"
#include "store/identity.h"

const char *job_identity(const Job *job, Error *err) {
    const char *settings =
        identity_of_settings(job->arena, &job->config, kind_rules(job->model.kind)->name, err);
    return settings ? arena_printf(job->arena, err, "%s%s", job->inputs, settings) : NULL;
}

bool write_provenance(Job *job, Error *err) {
    const char *kind = kind_rules(job->model.kind)->name;
    const char *const texts[][2] = {
        {"simrun_version", job->leg.version},
        {"numerics", job->leg.numerics},
        {"kind", kind},
        {"configuration", config_text(job->arena, &job->config, kind, err)},
        {"identity", job->identity},
        {"request", job->request},
        {"device", job->leg.device},
        {"driver", job->leg.driver},
        {"legs", job->legs},
        {"build_options", job->build_options},
        {"precision", job->model.real == SCALAR_DOUBLE ? "double" : "single"},
    };
    for (size_t i = 0; i < LENGTH(texts); i++)
        TRY(texts[i][1] && result_set_text(job->result, texts[i][0], texts[i][1], err));
    TRY(!job->precision.reason ||
        result_set_text(job->result, "precision_reason", job->precision.reason, err));
    const NamedCount counts[] = {
        {"seed", job->config.run.seed},
        {"ranks", cluster_size()},
        {"checkpoints", job->checkpoints.count},
        {"resumes", job->resumes},
    };
    TRY(result_set_counts(job->result, counts, LENGTH(counts), err) &&
        write_task_attributes(job, err));

    const struct {
        const char *name;
        double seconds;
    } timings[] = {
        {"seconds_startup", job->seconds.startup},
        {"seconds_derive", job->seconds.derive},
        {"seconds_build", job->seconds.build},
        {"seconds_warmup", job->seconds.warmup},
        {"seconds_sampling", job->seconds.sampling},
        {"seconds_diagnostics", job->seconds.diagnostics},
        {"seconds_checkpoints", job->seconds.checkpoints},
        {"seconds_total", job->seconds.earlier + clock_seconds() - job->started},
    };
    for (size_t i = 0; i < LENGTH(timings); i++)
        TRY(result_set_number(job->result, timings[i].name, timings[i].seconds, err));
    return true;
}
