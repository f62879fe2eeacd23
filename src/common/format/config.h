/* config.h - a configuration: its values, and where each key was written.
 *
 * Reading files is left to a helper program, so that only those who have a
 * configuration pay for a TOML parser. */
#pragma once

#include <stdarg.h>
#include <sys/types.h>

#include "common/base/json.h"
#include "common/base/strv.h"

struct config {
    json_t *values;
    json_t *origins; /* {"resource.config[1].hosts": "site.toml:7", ...} */
};

struct config config_empty(void);
void config_clear(struct config *config); /* accepts a zeroed one */
#define auto_config config_clear

/* As {"values", "origins"}.  Decoding replaces what config held. */
json_t *config_encode(const struct config *config);
int config_decode(struct config *config, json_t *json, struct error *err);

/* Tables are merged key by key; any other value replaces what was there. */
void config_merge(struct config *config, const struct config *update);

/* Sets err to "FILE:LINE: KEY: text", and returns -1.  A key that was never
 * written takes the place of the nearest table around it. */
int config_fail(const struct config *config, struct error *err, const char *key,
                const char *format, ...) PRINTF(4);

/* What to read, in this order.  Both parts are optional. */
struct config_sources {
    const char *path;    /* a file, a folder of *.toml, or "-" for stdin */
    struct strv updates; /* the values of --conf: see flux-config(5) */
};

/* Blocks.  On failure config is left as it was. */
int config_read(struct config *config, const struct config_sources *sources,
                struct error *err);

/* The same in two halves, for a loop.  The first returns the pid to wait for,
 * and sets *answer to a descriptor for the second; the caller closes it. */
pid_t config_read_begin(const struct config_sources *sources, int *answer,
                        struct error *err);
int config_read_end(struct config *config, int answer, int wait_status,
                    struct error *err);

/* Adds the XDG folders for configuration, the user's own first. */
void config_list_folders(struct strv *folders);
