/* command.h - a command of `flux`: its options, its help and its broker. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cmd/complain.h"
#include "common/base/text.h"
#include "common/message/client.h"

/* Keys from here up are for options that have no letter. */
enum { FLAG_LONG_ONLY = 256 };

struct flag {
    int key;
    const char *name;
    /* As the help shows it; NULL if it takes none.  In brackets, like "[WHEN]",
     * if it may be omitted, and cli->value is then NULL. */
    const char *value;
    const char *help; /* NULL for another spelling, which the help omits */
    bool left_out;
};

/* An option that flux-core has and we refuse.  The letter may be 0, and the
 * reason NULL. */
#define FLAG_LEFT_OUT(letter, name, reason)                                    \
    {                                                                          \
        letter, name, NULL, reason, true                                       \
    }

struct cli;

struct command {
    const char *name, *operands, *summary;
    const struct flag *flags[4]; /* each list ends with a zeroed one */
    /* Its options end at the first operand, which starts another command. */
    bool wraps;
    int (*run)(struct cli *cli); /* returns the exit code */
    const struct command *const
        *subcommands;     /* instead of run; ends with NULL */
    const char *left_out; /* flux-core's other subcommands, between blanks */
};

/* A command being run. */
struct cli {
    const struct command *command;
    char path[64]; /* "flux job attach" */
    int argc;      /* once cli_next has returned 0, of the operands alone */
    char **argv;
    const char *value; /* of the last option */
    const struct flag *flag;
    struct client *client;
};

/* Those that other commands refer to.  main.c lists them all. */
extern const struct command flux_command, cancel_command, help_command,
    mpirun_command, proxy_command;

/* NULL if it has none of that name. */
const struct command *cli_subcommand(const struct command *command,
                                     const char *name);

/* Finds the subcommand, or dies.  Makes it the command, and extends
 * the path. */
void cli_descend(struct cli *cli, const char *name);

/* Returns the next option's key, or 0 after the last.  It deals with --help and
 * with bad options itself. */
int cli_next(struct cli *cli);

/* The command's option of that name, which it must have. */
const struct flag *cli_flag(const struct cli *cli, const char *name);

/* Dies unless there are this many operands; most may be -1 for any. */
void cli_expect(const struct cli *cli, int least, int most);

void cli_print_help(const struct cli *cli);

/* Each reads the last option's value, or dies. */
int cli_int(const struct cli *cli, int least, int most);
double cli_duration(const struct cli *cli);

json_int_t cli_jobid(const char *text);

/* For standard output, by the value of --color; with NULL, as if that was not
 * given.  Dies at a bad value. */
bool cli_wants_colour(const char *when);

/* connection.c */

/* FLUX_URI, or dies. */
const char *cli_uri(void);

/* Connects, the first time, or dies. */
struct client *cli_client(struct cli *cli);

/* Takes json, and returns the response, or dies with its error. */
struct msg *cli_call(struct cli *cli, uint32_t rank, const char *topic,
                     json_t *json);

/* The broker's attribute, which the caller frees; or dies. */
char *cli_attr(struct cli *cli, const char *name);

/* client_run, or dies. */
void cli_run(struct cli *cli);

/* For a stream's callback: false at its end; dies at any other error. */
bool stream_goes_on(struct msg *response);
