/* require.h - for test programs: exit with 1, saying what was not so. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static inline void require(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: not so: %s\n", line, condition);
    exit(1);
}

/* A value that only this rank and length have; valid until the next call. */
static inline const char *value_of(int rank, int length)
{
    static const char odd[] = " ;=;;\\\"value=x\t";
    static char text[2048];

    for (int i = 0; i < length; i++)
        text[i] = odd[(rank + length + i) % strlen(odd)];
    text[length] = '\0';
    return text;
}

struct check {
    const char *name;
    void (*run)(void);
};

/* The list ends with a zeroed one. */
static inline void run_check(const struct check *checks, const char *name)
{
    while (checks->name && name && strcmp(checks->name, name) != 0)
        checks++;
    REQUIRE(checks->name && name);
    checks->run();
}
