#include "cmd/support/jobformat.h"

#include "cmd/support/jobrow.h"
#include "cmd/support/listing.h"

#define WHOSE "{id.f58:>12} ?:{queue:<8.8} +:{username:<8} {name:<10.10+} "
#define SIZE " {ntasks:>6} {nnodes:>6h} "
#define CONTEXT "{contextual_time!F:>8h} {contextual_info}"
#define USUAL WHOSE "{status_abbrev:>2.2}" SIZE CONTEXT

#define LONG                                                                   \
    {                                                                          \
        "long", "Also when it was submitted, and the time left",               \
            WHOSE "{status:>9.9}" SIZE                                         \
                  "{t_submit!d:%b%d %R::>12} {t_remaining!F:>12h} " CONTEXT    \
    }
#define DEPS                                                                   \
    {                                                                          \
        "deps", "Urgency, priority and unmet dependencies",                    \
            "{id.f58:>12} ?:{queue:<8.8} {name:<10.10+} {urgency:<3} "         \
            "{priority:<12} "                                                  \
            "{state:<8.8} {dependencies}"                                      \
    }

static const struct named_format jobs_formats[] = {
    {"default", "State, size, time, and nodes or reason", USUAL},
    {"cute", "The default, with emoji for states",
     WHOSE "{status_emoji:>5.5}" SIZE CONTEXT},
    LONG,
    DEPS,
    {"endreason", "When and why it ended",
     WHOSE
     "{status_abbrev:>2.2} {t_inactive!d:%b%d %R::>12h} {inactive_reason}"},
    {0},
};

static const struct named_format pgrep_formats[] = {
    {"default", "Only the ids", "{id.f58}"},
    {"full", "The default of flux jobs", USUAL},
    LONG,
    DEPS,
    {0},
};

struct table *job_table_create(enum job_lister lister, const char *choice)
{
    bool jobs = lister == LISTER_JOBS;

    return listing_open(&(struct listing){
        job_columns, jobs ? jobs_formats : pgrep_formats,
        jobs ? "FLUX_JOBS_FORMAT_DEFAULT" : "FLUX_PGREP_FORMAT_DEFAULT",
        .file = "jobs", .format = choice});
}
