libsimrun_a_SOURCES += \
	src/model/gradient/gradient.c src/model/gradient/gradient.h
