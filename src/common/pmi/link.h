/* link.h - a process's blocking connection to the launcher that started it.
 *
 * libpmi and libpmi2 bring this into other people's programs, so it needs only
 * libc, and reports even a lack of memory. */
#pragma once

#include "common/pmi/line.h"

struct pmi_link {
    int fd, cancel_fd;
    int rank, size;
    int version; /* of the protocol that responses come in */
    char *received;
    size_t capacity;
    struct pmi_line response; /* the last, until the next call */
};

/* Reads PMI_FD, PMI_RANK and PMI_SIZE, and agrees on version 1 or 2.  Any call
 * fails, instead of waiting, once cancel_fd is readable; that may be -1.  On
 * failure the link must still be cleared. */
int pmi_link_open(struct pmi_link *link, int version, int cancel_fd,
                  struct error *err);

/* The same for version 1, on this socket; the rank and size are left at 0. */
int pmi_link_attach(struct pmi_link *link, int fd, int cancel_fd,
                    struct error *err);

/* Leaves the descriptor open, for whatever next uses PMI in this task. */
void pmi_link_clear(struct pmi_link *link);

int pmi_link_send(const struct pmi_link *link, const char *request,
                  struct error *err);

/* Sends a request and reads the response, which must be the command named.
 * err->code is ENOENT if that says that the request failed. */
int pmi_link_call(struct pmi_link *link, struct error *err,
                  const char *expected, const char *format, ...) PRINTF(4);

/* A word of the last response; each fails if that lacks it. */
const char *pmi_link_word(const struct pmi_link *link, const char *key,
                          struct error *err);
int pmi_link_number(const struct pmi_link *link, const char *key, int *number,
                    struct error *err);
