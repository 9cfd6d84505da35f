libsimrun_a_SOURCES +=
