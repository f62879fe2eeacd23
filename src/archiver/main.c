/* flux-archiver -c|-t|-x [-v] [-l] [-o] -- [OPERAND...] */
#include "archiver/archiver.h"
#include "common/base/text.h"

int fail_archive(struct error *err, const char *verb, const char *path,
                 struct archive *archive)
{
    const char *why = archive_error_string(archive);
    int code = archive_errno(archive);

    if (code > 0 && code != EILSEQ) /* which it uses for a damaged archive */
        why = strerror(code);
    return fail(err, "cannot %s %s: %s", verb, path, why ? why : "no reason");
}

void print_path(FILE *out, const char *path)
{
    AUTO(free) char *shown = text_printable(path);

    fprintf(out, "%s\n", shown);
}

int main(int argc, char **argv)
{
    int (*action)(const struct request *request, struct error *err) = NULL;
    struct error err = {.text = "this program is for 'flux archive' to run"};
    struct request request = {0};

    for (int key; (key = getopt(argc, argv, ":ctxvlo")) != -1;) {
        request.verbose |= key == 'v';
        request.long_form |= key == 'l';
        request.overwrite |= key == 'o';
        if (strchr("ctx", key))
            action = key == 'c' ? pack : key == 't' ? list : unpack;
    }
    request.operands = argv + optind;
    if (action && action(&request, &err) == 0) {
        if (fflush(stdout) == 0 && !ferror(stdout))
            return EXIT_SUCCESS;
        error_set(&err, errno, "cannot write to standard output: %m");
    }
    fputs("flux-archive: ", stderr);
    print_path(stderr, err.text);
    return EXIT_FAILURE;
}
