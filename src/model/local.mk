libsimrun_a_SOURCES += \
    src/model/layout.c src/model/layout.h \
    src/model/model.h \
    src/model/token.c src/model/token.h
