/* replay.c - runs each target on its corpus, as a TAP test.
 *
 * A corpus has one input a line, with %XX for any byte, as in a URL. */
#include "fuzz.h"

/* Decodes in place, and returns the size. */
static size_t unquote(char *line)
{
    size_t size = 0;

    for (const char *in = line; *in != '\n'; size++) {
        line[size] = *in++;
        if (line[size] == '%') {
            line[size] = (char)strtol((char[]){in[0], in[1], 0}, NULL, 16);
            in += 2;
        }
    }
    return size;
}

/* Returns how many inputs there were. */
static int replay(const struct fuzz_target *target)
{
    AUTO(free) char *path =
        xasprintf(SOURCEDIR "/t/fuzz/corpus/%s", target->name);
    AUTO(file) FILE *corpus = fopen(path, "re");
    AUTO(free) char *line = NULL;
    size_t room = 0;
    int count = 0;

    for (; corpus && getline(&line, &room, corpus) > 0; count++)
        fuzz_run(target, line, unquote(line));
    return count;
}

int main(void)
{
    size_t index = 0;

    setlinebuf(stdout); /* so that the log shows how far it came */
    for (const struct fuzz_target *each; (each = fuzz_target(index++));) {
        int count = replay(each);
        printf("%sok %zu - %s takes %d inputs\n", count ? "" : "not ", index,
               each->name, count);
    }
    printf("1..%zu\n", index - 1);
    return 0;
}
