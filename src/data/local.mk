libsimrun_a_SOURCES += \
    src/data/attribute.c src/data/attribute.h \
    src/data/bounds.c src/data/bounds.h \
    src/data/cell.c src/data/cell.h \
    src/data/csv.c src/data/csv.h \
    src/data/csv_header.c \
    src/data/csv_matrix.c \
    src/data/csv_rows.c src/data/csv_rows.h \
    src/data/csv_sample.c \
    src/data/data.c src/data/data.h \
    src/data/column.c src/data/column.h \
    src/data/format.c src/data/format.h \
    src/data/hdf5.c \
    src/data/input.c src/data/input.h \
    src/data/json.c \
    src/data/json_pandas.c src/data/json_pandas.h \
    src/data/labels.c src/data/labels.h \
    src/data/list.c \
    src/data/near_miss.c src/data/near_miss.h \
    src/data/netcdf.c src/data/netcdf.h \
    src/data/npy.c \
    src/data/rounding.c src/data/rounding.h \
    src/data/shape.c src/data/shape.h \
    src/data/sources.c src/data/sources.h \
    src/data/stale_reference.c src/data/stale_reference.h
unit_tests += tests/unit/test_csv tests/unit/test_data tests/unit/test_limits
EXTRA_DIST += tests/unit/binding.h
