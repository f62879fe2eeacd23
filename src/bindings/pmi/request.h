/* request.h - a PMI-2 request as it is put together.  A failure to add to it
 * is reported when it is sent. */
#pragma once

#include "common/pmi/link.h"

struct request {
    const char *name;
    FILE *out;
    char *text; /* the header, then the body */
    size_t size;
    bool invalid;
};

void request_start(struct request *request, const char *name);
void request_clear(struct request *request);
#define auto_request request_clear

/* A value that is NULL makes the request invalid. */
void request_add(struct request *request, const char *key, const char *value);
void request_add_number(struct request *request, const char *key, int value);

/* Adds PREFIX<index>=VALUE. */
void request_add_item(struct request *request, const char *prefix, int index,
                      const char *value);

/* Both return a PMI2 status.  The second leaves the response in link. */
int request_send(struct request *request, const struct pmi_link *link);
int request_call(struct request *request, struct pmi_link *link);
