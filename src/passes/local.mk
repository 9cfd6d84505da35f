libsimrun_a_SOURCES += \
    src/passes/bounds/accesses.c \
    src/passes/bounds/bounds.c src/passes/bounds/bounds.h \
    src/passes/bounds/cells.c \
    src/passes/bounds/draws.c src/passes/bounds/draws.h \
    src/passes/bounds/fat_pointers.c \
    src/passes/bounds/messages.c \
    src/passes/bounds/prove.c \
    src/passes/bounds/prover.h \
    src/passes/bounds/rewrite.c \
    src/passes/bounds/rewriter.h \
    src/passes/bounds/states.c \
    src/passes/bounds/values.c \
    src/passes/calls.c src/passes/calls.h \
    src/passes/compensate.c src/passes/compensate.h \
    src/passes/derivative/activity.c src/passes/derivative/activity.h \
    src/passes/derivative/chain_rule.c \
    src/passes/derivative/deferred.c \
    src/passes/derivative/derivative.c src/passes/derivative/derivative.h \
    src/passes/derivative/derived_fields.c \
    src/passes/derivative/gradient.c src/passes/derivative/gradient.h \
    src/passes/derivative/partials.c src/passes/derivative/partials.h \
    src/passes/derivative/parts.c src/passes/derivative/parts.h \
    src/passes/derivative/records.c src/passes/derivative/records.h \
    src/passes/derivative/refusals.c \
    src/passes/derivative/reverse.c src/passes/derivative/reverse.h \
    src/passes/derivative/reverse_loops.c \
    src/passes/distribute/accesses.c \
    src/passes/distribute/dependence.c \
    src/passes/distribute/distribute.c src/passes/distribute/distribute.h \
    src/passes/distribute/filling.c \
    src/passes/distribute/grid.c \
    src/passes/distribute/hook.h \
    src/passes/distribute/recurrence.c \
    src/passes/distribute/scatter.c \
    src/passes/distribute/schedule.c \
    src/passes/distribute/sharing.c src/passes/distribute/sharing.h \
    src/passes/distribute/tables.c src/passes/distribute/tables.h \
    src/passes/flow.c src/passes/flow.h \
    src/passes/intervals.c src/passes/intervals.h \
    src/passes/lints/arithmetic.c \
    src/passes/lints/categories.c \
    src/passes/lints/conversions.c src/passes/lints/conversions.h \
    src/passes/lints/counts.c \
    src/passes/lints/gaps.c \
    src/passes/lints/lints.c src/passes/lints/lints.h \
    src/passes/loops.c src/passes/loops.h \
    src/passes/lower.h \
    src/passes/lower_expressions.c \
    src/passes/lower_statements.c \
    src/passes/lower_vectors.c \
    src/passes/meetings.c src/passes/meetings.h \
    src/passes/output.c src/passes/output.h \
    src/passes/own_rows.c src/passes/own_rows.h \
    src/passes/predictor/predictor.c src/passes/predictor/predictor.h \
    src/passes/prune.c src/passes/prune.h \
    src/passes/ranges.c src/passes/ranges.h \
    src/passes/scopes.c src/passes/scopes.h \
    src/passes/split.c \
    src/passes/stack.c src/passes/stack.h \
    src/passes/subject.h \
    src/passes/tangent/continuity.c \
    src/passes/tangent/forward.c src/passes/tangent/forward.h \
    src/passes/tangent/influence.c src/passes/tangent/influence.h \
    src/passes/tangent/locations.c src/passes/tangent/locations.h \
    src/passes/tangent/tangents.c src/passes/tangent/tangents.h \
    src/passes/tidy.c src/passes/tidy.h \
    src/passes/trips.c src/passes/trips.h \
    src/passes/widen/expand.c src/passes/widen/expand.h \
    src/passes/widen/jam.c src/passes/widen/jam.h \
    src/passes/widen/packs.c src/passes/widen/packs.h \
    src/passes/widen/strips.c src/passes/widen/strips.h \
    src/passes/widen/varying.c src/passes/widen/varying.h \
    src/passes/widen/widen.c src/passes/widen/widen.h
unit_tests += tests/unit/test_bounds tests/unit/test_distribute tests/unit/test_gradient tests/unit/test_lints \
    tests/unit/test_predictor tests/unit/test_strips
EXTRA_DIST += tests/unit/checking.h
