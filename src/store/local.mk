libsimrun_a_SOURCES += \
    src/store/checkpoint.c src/store/checkpoint.h \
    src/store/checksum.c src/store/checksum.h \
    src/store/chunk_map.c src/store/chunk_map.h \
    src/store/committed.c src/store/committed.h \
    src/store/destination.c src/store/destination.h \
    src/store/disk.c src/store/disk.h \
    src/store/final_state.c src/store/final_state.h \
    src/store/format_1.c src/store/format_1.h \
    src/store/gaps.c src/store/gaps.h \
    src/store/group.c src/store/group.h \
    src/store/identity.c src/store/identity.h \
    src/store/library.c src/store/library.h \
    src/store/reader.c src/store/reader.h \
    src/store/request.c src/store/request.h \
    src/store/result.c src/store/result.h src/store/result_file.h \
    src/store/sealed.c src/store/sealed.h \
    src/store/unfinished.c \
    src/store/workplace.c src/store/workplace.h
unit_tests += tests/unit/test_checkpoint tests/unit/test_destination tests/unit/test_request tests/unit/test_result

# What merging adds.
libsimrun_a_SOURCES += \
    src/store/inventory.c src/store/inventory.h \
    src/store/pieces.c src/store/pieces.h \
    src/store/reading.h \
    src/store/stack.c src/store/stack.h \
    src/store/stacked_array.c src/store/stacked_array.h \
    src/store/value.c src/store/value.h
unit_tests += tests/unit/test_pieces
