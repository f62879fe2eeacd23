/* measure.h - times some work beside its reference, and prints the ratio.
 * The two take turns, so that a busy moment of the machine falls on both. */
#pragma once

#include <stdbool.h>

#define ARGV(...) ((char *[]){__VA_ARGS__, NULL})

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
    double target;
};

/* Returns whether it met its target. */
bool measure(const struct row *row);

/* In seconds. */
double time_once(const struct side *side);

/* The number that the program prints. */
double read_number(char *const *argv);

void run_once(char *const *argv);
void run_into_cat(char *const *argv);

/* Waits for any child, and gives up if it failed. */
void reap(const char *program);
_Noreturn void give_up(const char *program, const char *problem);
