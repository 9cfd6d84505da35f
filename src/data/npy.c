// NumPy's .npy: a signature, a Python dict that gives the type and the shape, and then the values.
#include <ctype.h>
#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/numbers.h"
#include "data/input.h"

enum { MAX_HEADER_BYTES = 1 << 16, UNICODE_BYTES = 4 };

typedef struct {
    char kind;   // b, i, u, f, S or U
    size_t size; // bytes
    bool is_big_endian, is_fortran_order;
} Dtype;

static bool refuse_damaged(const char *path, Error *err) {
    return refuse(err, (Origin){.file = path},
                  "this .npy file is cut short or damaged; write it again with numpy.save");
}

static bool read_exactly(InputFile *file, void *bytes, size_t wanted, Error *err) {
    size_t count;
    return file_read(file, bytes, wanted, &count, err) &&
           (count == wanted || refuse_damaged(file->path, err));
}

static uint64_t load_bits(const unsigned char *bytes, size_t size, bool is_big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return bits;
}

static bool read_header(Arena *arena, InputFile *file, char **header, Error *err) {
    enum { VERSION_AT = 6 };
    unsigned char start[8], length_bytes[4];
    TRY(read_exactly(file, start, sizeof start, err));
    size_t size = start[VERSION_AT] == 1 ? 2 : 4;
    TRY(read_exactly(file, length_bytes, size, err));
    size_t length = load_bits(length_bytes, size, false);
    TRY(length <= MAX_HEADER_BYTES || refuse_damaged(file->path, err));
    return NEW(arena, *header, length + 1, err) && read_exactly(file, *header, length, err);
}

// What follows the key in the dict; empty if it is not there.
static const char *header_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool is_plain(const Dtype *dtype) {
    size_t size = dtype->size;
    bool is_word = size == 1 || size == 2 || size == 4 || size == 8;
    if (dtype->kind == 'f')
        return (is_word && size > 1) || (size == sizeof(long double) && !dtype->is_big_endian);
    return dtype->kind == 'S' || dtype->kind == 'U' || (is_word && strchr("biu", dtype->kind));
}

static bool parse_dtype(const char *path, const char *header, Dtype *dtype, Error *err) {
    const char *descr = header_value(header, "descr"),
               *order = header_value(header, "fortran_order");
    TRY((*descr && descr[1] && (*order == 'T' || *order == 'F')) || refuse_damaged(path, err));
    *dtype = (Dtype){descr[1], min_size(strtoul(descr + 2, NULL, 10), MAX_VALUES), *descr == '>',
                     *order == 'T'};
    dtype->size *= dtype->kind == 'U' ? UNICODE_BYTES : 1;
    if (*descr == '[')
        return refuse(err, (Origin){.file = path},
                      "this array has named fields; save each with numpy.save(FILE, x[\"NAME\"])");
    if (is_plain(dtype) && dtype->size > 0)
        return true;
    return refuse(err, (Origin){.file = path},
                  "this array holds %s; convert it with astype(float) or astype(str)",
                  dtype->kind == 'O'                           ? "Python objects"
                  : dtype->kind == 'c'                         ? "complex numbers"
                  : tolower((unsigned char)dtype->kind) == 'm' ? "dates or durations"
                                                               : "neither plain numbers nor text");
}

static bool parse_shape(const char *header, Array *array, Error *err) {
    char *at = (char *)header_value(header, "shape");
    TRY(*at == '(' || refuse_damaged(array->origin.file, err));
    for (at++; isdigit((unsigned char)*at); at += strspn(at, "L, ")) {
        if (array->rank == MAX_RANK)
            return refuse(err, array->origin, "%s has more axes than the limit of %d", array->name,
                          MAX_RANK);
        array->shape[array->rank++] = strtoul(at, &at, 10);
    }
    return (*at == ')' || refuse_damaged(array->origin.file, err)) &&
           array_count_values(array, err);
}

static double half_value(uint64_t bits) {
    int exponent = bits >> 10 & 31;
    double fraction = (double)(bits & 1023);
    double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double number_value(const Dtype *dtype, const unsigned char *bytes) {
    if (dtype->size > sizeof(double)) {
        long double wide;
        memcpy(&wide, bytes, sizeof wide);
        return (double)wide;
    }
    union {
        uint64_t bits;
        double value;
    } word = {load_bits(bytes, dtype->size, dtype->is_big_endian)};
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)word.bits};
    if (dtype->kind == 'f')
        return dtype->size == 8   ? word.value
               : dtype->size == 4 ? single.value
                                  : half_value(word.bits);
    uint64_t sign = dtype->kind == 'i' ? UINT64_C(1) << (8 * dtype->size - 1) : 0;
    return sign ? (double)(int64_t)((word.bits ^ sign) - sign) : (double)word.bits;
}

// The row-major place of the file's value number `index`.
static size_t place_of(const Dtype *dtype, const Array *array, size_t index) {
    if (!dtype->is_fortran_order)
        return index;
    size_t place = 0;
    for (int k = 0; k < array->rank; index /= array->shape[k++])
        place = place * array->shape[k] + index % array->shape[k];
    return place;
}

static bool read_numbers(Arena *arena, InputFile *file, const Dtype *dtype, Array *array,
                         Error *err) {
    unsigned char chunk[1 << 14];
    size_t room = sizeof chunk / dtype->size;
    TRY(NEW(arena, array->numbers, array->count, err));
    for (size_t first = 0; first < array->count; first += room) {
        size_t count = min_size(room, array->count - first);
        TRY(read_exactly(file, chunk, count * dtype->size, err));
        for (size_t i = 0; i < count; i++)
            array->numbers[place_of(dtype, array, first + i)] =
                number_value(dtype, chunk + i * dtype->size);
    }
    return true;
}

// UTF-8 never takes more bytes than UTF-32.
static bool convert_texts(Arena *arena, InputFile *file, const Dtype *dtype, iconv_t to_utf8,
                          Array *array, Error *err) {
    char *stored, *texts = arena_alloc(arena, array->count, dtype->size + 1, err);
    TRY(texts && NEW(arena, array->texts, array->count, err) &&
        NEW(arena, stored, dtype->size, err));
    for (size_t i = 0; i < array->count; i++) {
        char *from = stored, *to = texts + i * (dtype->size + 1);
        size_t left = dtype->size, room = dtype->size;
        array->texts[place_of(dtype, array, i)] = to;
        TRY(read_exactly(file, stored, dtype->size, err));
        if (iconv(to_utf8, &from, &left, &to, &room) == SIZE_MAX)
            return refuse(err, array->origin, "%s holds text that is not Unicode; save it as str",
                          array->name);
    }
    return true;
}

static bool read_texts(Arena *arena, InputFile *file, const Dtype *dtype, Array *array,
                       Error *err) {
    const char *encoding = dtype->kind == 'S'     ? "UTF-8"
                           : dtype->is_big_endian ? "UTF-32BE"
                                                  : "UTF-32LE";
    iconv_t to_utf8 = iconv_open("UTF-8", encoding);
    if ((intptr_t)to_utf8 == -1)
        return fail(err, "this system cannot convert the %s text in '%s'", encoding, file->path);
    bool ok = convert_texts(arena, file, dtype, to_utf8, array, err);
    iconv_close(to_utf8);
    return ok;
}

static bool read_array(Input *input, InputFile *file, Array *array, Error *err) {
    char *header;
    Dtype dtype;
    array->found = true;
    array->origin = (Origin){.file = input->path};
    TRY(read_header(input->arena, file, &header, err) &&
        parse_dtype(input->path, header, &dtype, err) && parse_shape(header, array, err));
    size_t left = input->bytes - (size_t)gztell(file->stream);
    TRY(array->count <= left / dtype.size || refuse_damaged(input->path, err));
    if (array->count * dtype.size < left)
        return refuse(err, array->origin, "more follows the first array; give each its own file");
    array->is_all_text = dtype.kind == 'S' || dtype.kind == 'U';
    return array->count == 0 ||
           (array->is_all_text ? read_texts : read_numbers)(input->arena, file, &dtype, array, err);
}

bool npy_read(Input *input, Error *err) {
    if (!input->is_reference || input->arrays.items[0].part)
        return refuse(err, input->named_at,
                      "'%s' is one array without a name; give it to a field under [data], as in "
                      "y = @%s",
                      input->path, path_name(input->path));
    InputFile file;
    TRY(file_open(&file, input->path, input->named_at, err));
    bool ok = read_array(input, &file, input->arrays.items, err);
    file_close(&file);
    return ok;
}
