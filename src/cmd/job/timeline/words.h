/* words.h - the numbers and sentences that both pictures have. */
#pragma once

#include "cmd/job/timeline/model.h"

/* As a function's result, its text is valid to the end of the statement. */
struct word {
    char text[48];
};

struct word word_count(double count);      /* "12,345" */
struct word word_duration(double seconds); /* "250ms", "3.5s", "2h05m" */

/* For a legend: "3 timed out". */
struct word word_outcome(const struct timeline *timeline, enum outcome outcome);
const char *outcome_name(enum outcome outcome);

/* The greatest that is no more than value. */
double power_of_ten(double value);

/* The least round number that is no less than value, nor than 1. */
double round_count(double value);

/* The same for the seconds between two ticks, and the label of one of them. */
double round_step(double seconds);
struct word word_tick(double seconds, double step);

/* A host in at most so many bytes: its end, which tells it from others. */
struct word word_host(const char *host, size_t most);

/* The local date and time at which the axis begins. */
struct word word_origin(const struct timeline *timeline);

/* "12 jobs on 4 nodes in 3m10s".  The caller frees it. */
char *words_headline(const struct timeline *timeline);

/* Adds phrases about utilisation and waits. */
void words_summary(const struct timeline *timeline, struct strv *phrases);
