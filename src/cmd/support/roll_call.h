/* roll_call.h - how far each host of an ssh launch has come, and telling the
 * user of it. */
#pragma once

#include "common/launch/plan.h"

struct roll_call;

/* Borrows the plan. */
struct roll_call *roll_call_create(const struct launch_plan *plan);
void roll_call_destroy(struct roll_call *roll); /* accepts NULL */

/* Takes note of a report (see plan.h), and prints what the user should see. */
void roll_call_note(struct roll_call *roll, json_t *report);

/* Whether each host has checked in, has failed, or would have been started by
 * one that has. */
bool roll_call_is_over(const struct roll_call *roll);
bool roll_call_has_failed(const struct roll_call *roll);

/* Borrowed: an object, by rank. */
json_t *roll_call_cards(const struct roll_call *roll);

/* On a terminal, draws a line of progress, until it is erased for good. */
void roll_call_draw(struct roll_call *roll);
void roll_call_erase(struct roll_call *roll);

/* Names the hosts that kept the launch waiting. */
void roll_call_time_out(struct roll_call *roll, double seconds);
