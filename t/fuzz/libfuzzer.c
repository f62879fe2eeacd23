/* libfuzzer.c - libFuzzer's way into the target that FUZZ_TARGET names. */
#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");

    for (size_t i = 0; name && (chosen = fuzz_target(i)); i++)
        if (streq(chosen->name, name))
            return 0;
    fprintf(stderr, "FUZZ_TARGET must name a file of t/fuzz/corpus\n");
    exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(chosen, data, size);
    return 0;
}
