/* session.h - a PMI connection to whichever launcher started this broker.
 *
 * The methods have the names that FLUX_PMI_CLIENT_METHODS uses.  All end in the
 * PMI-1 wire protocol, and only "simple" needs no other process for that. */
#pragma once

#include "broker/boot/aide.h"
#include "common/pmi/client.h"

struct session {
    struct pmi_client *pmi; /* NULL if the user has asked to be alone */
    char *method;

    /* For the methods. */
    const char *timeout;
    int cancel; /* readable after a signal, or once the time is up */
    int signals, timer;
    int lender; /* to stay open for as long as pmi; or -1 */
    struct aide aide;
};

/* Whether there is a launcher to talk to.  It only reads the environment. */
bool session_is_needed(void);

/* The timeout is a valid duration, for the whole session, and is borrowed. */
struct session *session_open(const char *timeout, struct error *err);

/* Ends the session in the way that launchers expect. */
int session_finish(struct session *session, struct error *err);

/* Turns an error of session->pmi into the cause and what to do about it, and
 * returns -1.  The code is EINTR after a signal. */
int session_explain(struct session *session, struct error *err);

void session_destroy(struct session *session); /* accepts NULL */
DEFINE_AUTO(session, struct session *, session_destroy)
