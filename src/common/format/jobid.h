/* jobid.h - job ids (RFC 19): 40 bits of milliseconds since the instance
 * began, 14 that name the generator, and 10 of sequence. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

enum jobid_form { JOBID_F58, JOBID_DEC, JOBID_HEX, JOBID_DOTHEX, JOBID_KVS };

struct jobid_text {
    char text[24];
};

struct jobid_text jobid_encode(uint64_t id, enum jobid_form form);

/* The usual form, with an ASCII "f".  Valid to the end of the statement. */
#define JOBID(id) (jobid_encode(id, JOBID_F58).text)

/* Reads every form above, with "ƒ" for "f" too. */
int jobid_decode(const char *text, uint64_t *id, struct error *err);

/* Reads a form's name: f58, f58plain, dec, hex, dothex or kvs. */
int jobid_form_decode(const char *name, enum jobid_form *form,
                      struct error *err);

/* The id to follow `last`, at this time.  Ids ascend even if time does not:
 * a full millisecond borrows from the next one rather than wait for it. */
uint64_t jobid_next(uint64_t last, uint64_t elapsed_ms);

/* The time in an id. */
uint64_t jobid_elapsed_ms(uint64_t id);
