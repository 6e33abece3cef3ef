#include "base/output.h"

#include "base/setting.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *output_open_stream(const char *path) {
    if (g_str_equal(path, "-"))
        return stdout;
    struct stat file, stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (stat(path, &file) == 0 && !S_ISCHR(file.st_mode) && fstat(fd, &stream) == 0 &&
            file.st_dev == stream.st_dev && file.st_ino == stream.st_ino)
            return fd == STDOUT_FILENO ? stdout : stderr;
    return NULL;
}

bool output_open(struct output *output, const char *path, bool replace, struct error *err) {
    *output = (struct output){.file = output_open_stream(path), .replace = replace};
    if (output->file) {
        output->path = g_strdup(output->file == stdout ? "standard output" : "standard error");
        return true;
    }
    output->path = g_strdup(path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        output->file = fopen(path, "we");
    } else {
        if (exists && !replace)
            return error_set(err, "%s: already exists; %s replaces it", path,
                             setting_name(SETTING_FORCE));
        g_autofree char *behind_links = exists ? realpath(path, NULL) : NULL;
        if (!scratch_open(&output->scratch, behind_links ? behind_links : path, err))
            return false;
        if (exists)
            fchmod(output->scratch.fd, status.st_mode & 0777);
        output->file = fdopen(dup(output->scratch.fd), "w");
    }
    return output->file || error_errno(err, path, "cannot write");
}

bool output_commit(struct output *output, struct error *err) {
    if (fflush(output->file) != 0 || ferror(output->file))
        return error_errno(err, output->path, "cannot write");
    return !output_is_file(output) || scratch_publish(&output->scratch, output->replace, err);
}

void output_close(struct output *output) {
    if (output->file && output->file != stdout && output->file != stderr)
        fclose(output->file);
    scratch_close(&output->scratch);
    g_free(output->path);
    *output = (struct output){0};
}
