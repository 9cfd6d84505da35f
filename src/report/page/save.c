#include "report/page/save.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/whole_file.h"

const char page_opening[] =
    "<!DOCTYPE html>\n"
    "<html lang=\"en\">\n"
    "<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\"\n"
    "      content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>simrun report</title>\n";

// A pipe, a terminal or an empty file has nothing to lose, and someone may hold it open to read.
static bool is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ||
                                        (S_ISREG(status.st_mode) && status.st_size == 0));
}

bool page_check_place(const char *result_path, const char *path, Error *err) {
    // An unfinished run's result is not there yet.
    if (is_same_file(result_path, path) || strcmp(result_path, path) == 0)
        return refuse(err, (Origin){0},
                      "the page would overwrite the result '%s'; name another file with -o", path);
    if (strcmp(path_ending(path), ".h5") == 0)
        return refuse(err, (Origin){0}, "'%s' is a name for a result; end the page's in .html",
                      path);
    struct stat status;
    return lstat(path, &status) != 0 || is_stream(path) || file_starts_with(path, page_opening) ||
           refuse(err, (Origin){0},
                  "'%s' exists and is not a page that simrun wrote; move it, or name another file "
                  "with -o",
                  path);
}

static bool write_stream(const Text *html, const char *path, Error *err) {
    FILE *file = fopen(path, "abe");
    if (!file)
        return refuse(err, (Origin){0}, "cannot write '%s': %s", path, strerror(errno));
    bool written = fwrite(html->chars, 1, html->length, file) == html->length;
    return (fclose(file) == 0 && written) ||
           fail(err, "cannot write '%s': %s", path, strerror(errno));
}

bool page_save(const Text *html, const char *result_path, const char *path, Error *err) {
    TRY(page_check_place(result_path, path, err)); // drawing may have taken minutes
    if (is_stream(path) ? write_stream(html, path, err)
                        : file_write_whole(path, html->chars, html->length, err))
        return true;
    error_append(err, "; name another file with -o");
    return false;
}
