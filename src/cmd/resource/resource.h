/* resource.h - what the subcommands of `flux resource` share. */
#pragma once

#include "cmd/support/listing.h"
#include "cmd/support/nodes.h"
#include "cmd/support/site.h"

extern const struct command resource_list_command, resource_info_command,
    resource_r_command, resource_status_command, resource_drain_command,
    resource_undrain_command;

/* -q and -i; and --skip-empty and --no-skip-empty */
extern const struct flag scope_flags[], skip_flags[];

/* What to show. */
struct view {
    struct listing listing;
    struct strv states, queues;
    const char *include;
    enum { SKIP_BY_DEFAULT, SKIP_EMPTY, SKIP_NOTHING } skip;
};

void view_clear(struct view *view);
#define auto_view view_clear

/* Takes an option of those above, of listing_flags, or -s. */
void view_take_flag(struct view *view, const struct cli *cli, int key);

/* Fills an empty set with the ranks that -q and -i leave.  config may be NULL
 * if there is no -q. */
void view_find_ranks(const struct view *view, const json_t *config,
                     const struct rset *all, struct idset *ranks);

/* Nodes sorted into rows: those that differ in nothing shown share one. */
struct grouping {
    const struct table *table;
    json_t *index; /* of each row, by its labels */
    json_t *rows;
    struct idset *ranks; /* of each row */
};

struct grouping grouping_create(const struct table *table);
void grouping_clear(struct grouping *grouping);
#define auto_grouping grouping_clear

/* Takes labels, an object by column.  With IDSET_NONE it only makes the row. */
void grouping_add(struct grouping *grouping, json_t *labels, int rank);

/* Sets the columns nnodes, ranks and nodelist. */
void row_set_nodes(json_t *row, const struct rset *nodes);
