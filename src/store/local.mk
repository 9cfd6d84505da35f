libsimrun_a_SOURCES += \
    src/store/destination.c src/store/destination.h \
    src/store/group.c src/store/group.h \
    src/store/library.c src/store/library.h \
    src/store/result.c src/store/result.h
