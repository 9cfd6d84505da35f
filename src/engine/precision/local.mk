libsimrun_a_SOURCES += \
    src/engine/precision/densities.c src/engine/precision/densities.h \
    src/engine/precision/episodes.c src/engine/precision/episodes.h \
    src/engine/precision/pilot.c src/engine/precision/pilot.h \
    src/engine/precision/posteriors.c src/engine/precision/posteriors.h \
    src/engine/precision/precision.c src/engine/precision/precision.h \
    src/engine/precision/predictions.c src/engine/precision/predictions.h \
    src/engine/precision/replica.c src/engine/precision/replica.h \
    src/engine/precision/tails.c src/engine/precision/tails.h \
    src/engine/posterior/precision_test.c src/engine/posterior/precision_test.h
