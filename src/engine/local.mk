# Host and device share kernels/engine/posterior/protocol.h.
AM_CPPFLAGS += -I$(srcdir)/kernels

libsimrun_a_SOURCES += \
    src/engine/block_sums.c \
    src/engine/block_sums.h \
    src/engine/checkpoints.c \
    src/engine/checkpoints.h \
    src/engine/diagnose.c src/engine/diagnose.h \
    src/engine/faults.c src/engine/faults.h \
    src/engine/group_limit.c \
    src/engine/group_limit.h \
    src/engine/job.c \
    src/engine/job.h \
    src/engine/job_device.c \
    src/engine/ladder_plan.c src/engine/ladder_plan.h \
    src/engine/legs.c \
    src/engine/legs.h \
    src/engine/local_arrays.c \
    src/engine/local_arrays.h \
    src/engine/pace.c \
    src/engine/pace.h \
    src/engine/posterior/chains.c \
    src/engine/posterior/chains.h \
    src/engine/posterior/chees.c \
    src/engine/posterior/collapse.c \
    src/engine/posterior/collapse.h \
    src/engine/posterior/design.c src/engine/posterior/design.h \
    src/engine/posterior/draws.c \
    src/engine/posterior/draws.h \
    src/engine/posterior/ensemble.c \
    src/engine/posterior/failed_solves.c src/engine/posterior/failed_solves.h \
    src/engine/posterior/findings.c src/engine/posterior/findings.h \
    src/engine/posterior/hidden_modes.c src/engine/posterior/hidden_modes.h \
    src/engine/posterior/inspector.c \
    src/engine/posterior/inspector.h \
    src/engine/posterior/jumps.c src/engine/posterior/jumps.h \
    src/engine/posterior/kernels.c src/engine/posterior/kernels.h \
    src/engine/posterior/ladder.c src/engine/posterior/ladder.h \
    src/engine/posterior/funnels.c src/engine/posterior/funnels.h \
    src/engine/posterior/rescaling.c src/engine/posterior/rescaling.h \
    src/engine/posterior/lengthening.c src/engine/posterior/lengthening.h \
    src/engine/posterior/lineage.c src/engine/posterior/lineage.h \
    src/engine/posterior/metropolis.c \
    src/engine/posterior/marginal.c src/engine/posterior/marginal.h \
    src/engine/posterior/modes.c src/engine/posterior/modes.h \
    src/engine/posterior/nuts.c \
    src/engine/posterior/path.c src/engine/posterior/path.h \
    src/engine/posterior/ode_accuracy.c src/engine/posterior/ode_accuracy.h \
    src/engine/posterior/pack.c src/engine/posterior/pack.h \
    src/engine/posterior/peak.c src/engine/posterior/peak.h \
    src/engine/posterior/rays.c src/engine/posterior/rays.h \
    src/engine/posterior/shelves.c src/engine/posterior/shelves.h \
    src/engine/posterior/plan.c \
    src/engine/posterior/plan.h \
    src/engine/posterior/points.c src/engine/posterior/points.h \
    src/engine/posterior/posterior.c \
    src/engine/posterior/posterior.h \
    src/engine/posterior/reference.c src/engine/posterior/reference.h \
    src/engine/posterior/regions.c src/engine/posterior/regions.h \
    src/engine/posterior/predictions.c src/engine/posterior/predictions.h \
    src/engine/posterior/each/each.c src/engine/posterior/each/each.h \
    src/engine/posterior/each/fit.c src/engine/posterior/each/fit.h \
    src/engine/posterior/each/record.c src/engine/posterior/each/record.h \
    src/engine/posterior/each/sets.c src/engine/posterior/each/sets.h \
    src/engine/posterior/each/tally.c src/engine/posterior/each/tally.h \
    src/engine/posterior/each/wave.c src/engine/posterior/each/wave.h \
    src/engine/posterior/each/judge.c src/engine/posterior/each/simulations.c \
    src/engine/posterior/pointwise.c src/engine/posterior/pointwise.h \
    src/engine/posterior/pooled_rows.c src/engine/posterior/pooled_rows.h \
    src/engine/posterior/replay.c src/engine/posterior/replay.h \
    src/engine/posterior/stored_fit.c src/engine/posterior/stored_fit.h \
    src/engine/posterior/relay.c \
    src/engine/posterior/relay.h \
    src/engine/posterior/review.c \
    src/engine/posterior/review.h \
    src/engine/posterior/sampler.h \
    src/engine/posterior/samplers.c \
    src/engine/posterior/sharing.c \
    src/engine/posterior/sharing.h \
    src/engine/posterior/smc.c \
    src/engine/posterior/start.c \
    src/engine/posterior/start.h \
    src/engine/posterior/state.c \
    src/engine/posterior/state.h \
    src/engine/posterior/stiffness.c src/engine/posterior/stiffness.h \
    src/engine/posterior/stopping.c src/engine/posterior/stopping.h \
    src/engine/posterior/tempering.c \
    src/engine/posterior/terms.c src/engine/posterior/terms.h \
    src/engine/posterior/tiles.c src/engine/posterior/tiles.h \
    src/engine/posterior/tensor.c src/engine/posterior/tensor.h \
    src/engine/posterior/underflow.c src/engine/posterior/underflow.h \
    src/engine/posterior/recent_points.c src/engine/posterior/recent_points.h \
    src/engine/posterior/tuner.c \
    src/engine/posterior/tuner.h \
    src/engine/posterior/tuning.c src/engine/posterior/tuning.h \
    src/engine/posterior/valleys.c src/engine/posterior/valleys.h \
    src/engine/posterior/walls.c src/engine/posterior/walls.h \
    src/engine/posterior/warm_up.c \
    src/engine/posterior/warm_up.h \
    src/engine/posterior/window.c src/engine/posterior/window.h \
    src/engine/posterior/work_group.c src/engine/posterior/work_group.h \
    src/engine/profile.c \
    src/engine/profile.h \
    src/engine/progress.c \
    src/engine/progress.h \
    src/engine/provenance.c \
    src/engine/provenance.h \
    src/engine/recorder.c \
    src/engine/row_choice.c src/engine/row_choice.h \
    src/engine/observed_data.c src/engine/observed_data.h \
    src/engine/recorder.h \
    src/engine/resume.c \
    src/engine/resume.h \
    src/engine/ranking.c src/engine/ranking.h \
    src/engine/run.c \
    src/engine/run.h \
    src/engine/snapshot.c \
    src/engine/snapshot.h \
    src/engine/spaced.c \
    src/engine/spaced.h \
    src/engine/stop.c \
    src/engine/stop.h \
    src/engine/stored_runs.c \
    src/engine/stored_runs.h \
    src/engine/task_attributes.c \
    src/engine/task_attributes.h
unit_tests += tests/unit/test_plan tests/unit/test_tuning
