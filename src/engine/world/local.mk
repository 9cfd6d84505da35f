libsimrun_a_SOURCES += \
    src/engine/world/backlog.c \
    src/engine/world/backlog.h \
    src/engine/world/evaluation.c \
    src/engine/world/evolution.c \
    src/engine/world/finalists.c \
    src/engine/world/finalists.h \
    src/engine/world/genes.c \
    src/engine/world/genes.h \
    src/engine/world/genome_file.c \
    src/engine/world/genome_file.h \
    src/engine/world/observations.c \
    src/engine/world/observations.h \
    src/engine/world/optimizers/ars.c \
    src/engine/world/optimizers/cmaes.c \
    src/engine/world/optimizers/eigen.c \
    src/engine/world/optimizers/eigen.h \
    src/engine/world/optimizers/es.c \
    src/engine/world/optimizers/ga.c \
    src/engine/world/optimizers/mirrored.h \
    src/engine/world/optimizers/optimizer.c \
    src/engine/world/optimizers/optimizer.h \
    src/engine/world/optimizers/pso.c \
    src/engine/world/optimizers/random.c \
    src/engine/world/optimizers/random.h \
    src/engine/world/plan.c \
    src/engine/world/plan.h \
    src/engine/world/rollouts.c \
    src/engine/world/rollouts.h \
    src/engine/world/stopped_genomes.c \
    src/engine/world/stopped_genomes.h \
    src/engine/world/study.c \
    src/engine/world/study.h \
    src/engine/world/tallies.c \
    src/engine/world/tallies.h \
    src/engine/world/trajectory.c \
    src/engine/world/trajectory.h \
    src/engine/world/world.c \
    src/engine/world/world.h \
    src/report/world_summary.c

kernel_files += \
    kernels/engine/world/emit.cl \
    kernels/engine/world/protocol.h \
    kernels/engine/world/rigid/colours.h \
    kernels/engine/world/rigid/contacts.h \
    kernels/engine/world/rigid/couples.h \
    kernels/engine/world/rigid/impacts.h \
    kernels/engine/world/rigid/islands.h \
    kernels/engine/world/rigid/manifold.h \
    kernels/engine/world/rigid/movers.h \
    kernels/engine/world/rigid/pairs.h \
    kernels/engine/world/rigid/phase.h \
    kernels/engine/world/rigid/state.h \
    kernels/engine/world/rigid/step.h \
    kernels/engine/world/rigid/survey.h \
    kernels/engine/world/rollout.cl \
    kernels/engine/world/tally.h \
    kernels/engine/world/worker.h \
    kernels/simrun/physics/neighbours.h \
    kernels/simrun/world.h

unit_tests += tests/unit/test_optimizers
