/* settings.h - the [job-manager] table of the configuration. */
#pragma once

#include "broker/module.h"
#include "common/base/strv.h"

struct perilog_settings {
    struct strv command; /* empty if there is none */
    double timeout;      /* 0: none */
    double kill_timeout; /* from SIGTERM to SIGKILL */
    bool cancel_on_exception;
};

void perilog_settings_clear(struct perilog_settings *settings);
#define auto_perilog_settings perilog_settings_clear

/* kind is "prolog" or "epilog".  On failure it must still be cleared. */
int perilog_settings_read(struct perilog_settings *settings,
                          struct module *module, const char *kind,
                          struct error *err);

int perilog_settings_check(struct module *module, struct error *err);
