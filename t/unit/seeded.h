/* seeded.h - random inputs that are the same on every run and every machine. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

enum { ROUNDS = 500 };

static unsigned short seed[3] = {0x4566, 0x666c, 0x7578};

/* From least to most, both included. */
static inline int pick(int least, int most)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no range is empty */
    return least + (int)(nrand48(seed) % (most - least + 1));
}

/* Of any magnitude. */
static inline uint64_t pick_u64(void)
{
    uint64_t high = (uint32_t)jrand48(seed), low = (uint32_t)jrand48(seed);
    return (high << 32 | low) >> pick(0, 63);
}

static inline void pick_bytes(char *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        data[i] = (char)pick(0, 255);
}

/* Up to 15 bytes of any value but NUL, until the next call. */
static inline const char *pick_text(void)
{
    static char text[16];

    pick_bytes(text, sizeof(text));
    text[pick(0, sizeof(text) - 1)] = '\0';
    return text;
}
