#include "data/format.h"

#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/numbers.h"

// The bytes that a format has at some offset. None could start a table of text.
#define SIGNATURE(offset, bytes) offset, bytes, sizeof(bytes) - 1

#define UNPACK "unpack it, or compress the one file with gzip instead"
#define SAVE_SHEET "save the sheet as CSV in UTF-8"
#define FROM_R "load it in R, and use write.csv(x, \"x.csv\")"
#define TO_NETCDF4 \
    "convert it with nccopy -k nc4 OLD.nc NEW.nc, or xarray's to_netcdf(engine=\"h5netcdf\")"

static const struct {
    size_t offset;
    const char *bytes;
    size_t length;
    const char *ending; // of the file's name, where formats share a signature
    const char *name, *remedy;
} foreign_formats[] = {
    {SIGNATURE(0, "PK\3\4"), ".xlsx", "an Excel workbook (xlsx)", SAVE_SHEET},
    {SIGNATURE(0, "PK\3\4"), ".ods", "an OpenDocument spreadsheet", SAVE_SHEET},
    {SIGNATURE(0, "PK\3\4"), ".npz", "a NumPy archive (npz)",
     "save each array with numpy.save, or unzip it into its .npy files"},
    {SIGNATURE(0, "PK\3\4"), NULL, "a zip archive, as xlsx and npz files are",
     "save a sheet as CSV, or unzip an archive"},
    {SIGNATURE(0, "\xD0\xCF\x11\xE0"), NULL, "an Excel workbook (xls)", SAVE_SHEET},
    {SIGNATURE(0, "PAR1\x15"), NULL, "a Parquet file",
     "export it with pandas.read_parquet(FILE).to_csv(\"x.csv\", index=False)"},
    {SIGNATURE(0, "ARROW1\0"), NULL, "an Arrow or Feather file",
     "export it with pandas.read_feather(FILE).to_csv(\"x.csv\", index=False)"},
    {SIGNATURE(0, "CDF\1"), NULL, "classic netCDF (netCDF-3)", TO_NETCDF4},
    {SIGNATURE(0, "CDF\2"), NULL, "classic netCDF (netCDF-3)", TO_NETCDF4},
    {SIGNATURE(0, "CDF\5"), NULL, "classic netCDF (CDF-5)", TO_NETCDF4},
    {SIGNATURE(0, "X\n\0\0"), NULL, "an R object (rds)", FROM_R},
    {SIGNATURE(4, "\nX\n\0"), NULL, "an R workspace (RData)", FROM_R},
    {SIGNATURE(0, "MATLAB 5.0 MAT"), NULL, "a MATLAB file", "export it with writematrix"},
    {SIGNATURE(0, "<stata_dta>"), NULL, "a Stata file", "use export delimited"},
    {SIGNATURE(0, "$FL2@"), NULL, "an SPSS file", "export it as CSV"},
    {SIGNATURE(0, "SQLite format 3\0"), NULL, "an SQLite database", "export a table as CSV"},
    {SIGNATURE(0, "\x80\4\x95"), NULL, "a Python pickle", "use numpy.save or pandas' to_csv"},
    {SIGNATURE(0, "\x80\5\x95"), NULL, "a Python pickle", "use numpy.save or pandas' to_csv"},
    {SIGNATURE(3, "91AY&SY"), NULL, "compressed with bzip2", UNPACK},
    {SIGNATURE(0, "\3757zXZ\0"), NULL, "compressed with xz", UNPACK},
    {SIGNATURE(0, "\x28\xB5\x2F\xFD"), NULL, "compressed with zstd", UNPACK},
    {SIGNATURE(257, "ustar\0"), NULL, "a tar archive", UNPACK},
    {SIGNATURE(257, "ustar  \0"), NULL, "a tar archive", UNPACK},
    {SIGNATURE(0, "\x89HDF"), NULL, "HDF5 inside gzip", "unpack it with gunzip"},
};

typedef struct {
    char bytes[512];
    size_t count;
} Start;

static bool has_signature(const Start *start, size_t offset, const char *bytes, size_t length) {
    return offset + length <= start->count && memcmp(start->bytes + offset, bytes, length) == 0;
}

static bool has_ending(const char *path, const char *ending) {
    size_t length = strlen(path), wanted = strlen(ending);
    return length >= wanted && strcasecmp(path + length - wanted, ending) == 0;
}

static bool check_not_foreign(const char *path, const Start *start, Error *err) {
    for (size_t i = 0; i < LENGTH(foreign_formats); i++)
        if (has_signature(start, foreign_formats[i].offset, foreign_formats[i].bytes,
                          foreign_formats[i].length) &&
            (!foreign_formats[i].ending || has_ending(path, foreign_formats[i].ending)))
            return refuse(err, (Origin){.file = path}, "this is %s, which simrun does not read; %s",
                          foreign_formats[i].name, foreign_formats[i].remedy);
    return true;
}

static bool read_start(Input *input, Start *start, Error *err) {
    InputFile file;
    TRY(file_open(&file, input->path, input->named_at, err));
    bool ok = file_read(&file, start->bytes, sizeof start->bytes, &start->count, err) &&
              file_measure(&file, &input->bytes, err);
    file_close(&file);
    return ok;
}

bool format_of(Input *input, Format *format, Error *err) {
    const char *path = input->path;
    *format = FORMAT_HDF5;
    if (hdf5_recognises(path))
        return true;
    Start start;
    TRY(read_start(input, &start, err) && check_not_foreign(path, &start, err));
    if (start.count == 0)
        return refuse(
            err, (Origin){.file = path},
            "the file is empty; for an array with no values, write NAME = [] under [data]");
    if (has_signature(&start, SIGNATURE(0, "\x93NUMPY")))
        *format = FORMAT_NPY;
    else if (has_ending(path, ".json") || has_ending(path, ".json.gz"))
        *format = FORMAT_JSON;
    else if (!has_ending(path, ".h5"))
        *format = FORMAT_CSV;
    return true;
}
