libsimrun_a_SOURCES += \
    src/model/glue/fields.c src/model/glue/fields.h \
    src/model/glue/posterior.c src/model/glue/posterior.h
