/* measure.h - times some work beside its reference, and prints the ratio.
 * The two take turns, and each round has its own ratio, so that a busy spell of
 * the machine falls on both.  The median of those is the result. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ARGV(...) ((char *[]){__VA_ARGS__, NULL})
#define SHELL(script) ARGV("sh", "-ec", script)

struct side {
    void (*run)(char *const *argv); /* NULL if it prints its own time */
    char *const *argv;
    const char *uri; /* optional: becomes FLUX_URI, from then on */
};

struct row {
    const char *name;
    struct side work, reference;
    int rounds;
    enum { TIME, RATE } ratio_of;
    double target; /* that the ratio must reach; 0 if it has none */
    double aim;    /* beyond that; a row that has one is charted */
};

/* Whether $ROW, if it is set, is a part of the name. */
bool is_chosen(const char *name);

/* These return whether the targets were met.  They pass over rows that are not
 * chosen, and add those with an aim to the file $BENCH_RESULTS. */
bool measure(const struct row *row);
bool measure_all(const struct row *rows, size_t count);

/* In seconds. */
double time_once(const struct side *side);

/* The number that the program prints. */
double read_number(char *const *argv);

void run_once(char *const *argv);
void run_into_cat(char *const *argv);

/* Waits for any child, and gives up if it failed. */
void reap(const char *program);
_Noreturn void give_up(const char *program, const char *problem);
