libsimrun_a_SOURCES += \
    src/device/cache.c src/device/cache.h \
    src/device/catalog.c src/device/catalog.h \
    src/device/compiler_log.c src/device/compiler_log.h \
    src/device/device.c src/device/device.h src/device/drivers.c src/device/drivers.h \
    src/device/host_memory.c src/device/host_memory.h \
    src/device/loop_watch.c \
    src/device/meter.c src/device/meter.h \
    src/device/natives.c src/device/natives.h \
    src/device/opencl.c src/device/opencl.h \
    src/device/pocl.c src/device/pocl.h \
    src/device/program.c src/device/program.h \
    src/device/queue.c \
    src/device/squad.c src/device/squad.h \
    src/device/squad_orders.c src/device/squad_orders.h \
    src/device/self_test.c src/device/self_test.h
unit_tests += tests/unit/test_device
