libsimrun_a_SOURCES += \
    src/robot/code/code.c src/robot/code/code.h \
    src/robot/code/constraints.c \
    src/robot/code/declarations.c \
    src/robot/code/drives.c \
    src/robot/code/dynamics.c \
    src/robot/code/kinematics.c \
    src/robot/code/links.c \
    src/robot/code/newton.c \
    src/robot/code/readings.c \
    src/robot/code/sites.c \
    src/robot/code/spatial.c src/robot/code/spatial.h \
    src/robot/code/tables.c \
    src/robot/code/terms.c src/robot/code/terms.h \
    src/robot/code/writer.h \
    src/robot/fingerprint.c \
    src/robot/outline.c \
    src/robot/robot.h \
    src/robot/strain.c

mjcf_sources = \
    src/robot/mjcf/features.c \
    src/robot/mjcf/library.c \
    src/robot/mjcf/load.c \
    src/robot/mjcf/members.c \
    src/robot/mjcf/misread.c \
    src/robot/mjcf/pairs.c

if HAVE_MUJOCO
libsimrun_a_SOURCES += $(mjcf_sources) src/robot/mjcf/mjcf.h
else
libsimrun_a_SOURCES += src/robot/absent.c
endif

# For the tests: `make other-mujoco OUT=FILE INCLUDE=FOLDER LIBRARY=FILE` links simrun with another
# MuJoCo than the configured one.
.PHONY: other-mujoco
other-mujoco: $(simrun_OBJECTS) libsimrun.a
	$(AM_V_CCLD)$(CC) -isystem '$(INCLUDE)' $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) \
	    -UMUJOCO_LIBRARY -DMUJOCO_LIBRARY='"$(LIBRARY)"' $(LDFLAGS) -o '$(OUT)' \
	    $$(for file in $(mjcf_sources); do echo $(srcdir)/$$file; done) \
	    $(simrun_OBJECTS) libsimrun.a $(LIBS)
