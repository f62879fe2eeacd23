/* config_hosts.h - the table [bootstrap], checked and laid out by rank. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/format/config.h"

struct config_host {
    const char *bind, *connect, *parent; /* as written; NULL if not */
    size_t entry; /* the last that speaks of it, for errors */
};

/* Strings are borrowed from the configuration. */
struct config_hosts {
    const struct config *config;
    const char *cert_path;
    bool ipv6, names_parents;
    struct strv names;
    struct config_host *hosts;
    uint32_t *parents;
    json_t *ranks; /* by name */
};

/* Fills a zeroed one.  On failure it must still be cleared. */
int config_hosts_read(struct config_hosts *all, const struct config *config,
                      struct error *err);
void config_hosts_clear(struct config_hosts *all);
#define auto_config_hosts config_hosts_clear

/* -1 if it is not listed. */
int config_hosts_find(const struct config_hosts *all, const char *name);

/* A rank's "bind" or "connect" endpoint, with %h and %p filled in.  The caller
 * frees it. */
char *config_hosts_endpoint(const struct config_hosts *all, uint32_t rank,
                            const char *which, struct error *err);
