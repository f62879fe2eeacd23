#include "common/format/mustache.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/jobid.h"

enum fact {
    ID,
    NAME,
    NNODES,
    NTASKS,
    NODE_ID,
    NODE_NAME,
    NODE_RANK,
    NODE_CORES,
    NODE_GPUS,
    NODE_NCORES,
    NODE_NTASKS,
    NODE_TASKS,
    TMPDIR,
    TASK_ID,
    TASK_INDEX,
    UNKNOWN,
};

static const struct {
    const char *name;
    enum fact fact;
} tags[] = {
    {"id", ID},
    {"jobid", ID},
    {"name", NAME},
    {"nnodes", NNODES},
    {"ntasks", NTASKS},
    {"size", NTASKS},
    {"node.id", NODE_ID},
    {"node.name", NODE_NAME},
    {"node.broker_rank", NODE_RANK},
    {"node.cores", NODE_CORES},
    {"node.gpus", NODE_GPUS},
    {"node.ncores", NODE_NCORES},
    {"node.ntasks", NODE_NTASKS},
    {"node.taskids", NODE_TASKS},
    {"tmpdir", TMPDIR},
    {"task.id", TASK_ID},
    {"task.rank", TASK_ID},
    {"taskid", TASK_ID},
    {"task.index", TASK_INDEX},
    {"task.localid", TASK_INDEX},
};

/* One {{...}} in a text. */
struct tag {
    const char *start, *end; /* with its braces */
    char name[64];
    enum fact fact;
    enum jobid_form form; /* for ID */
};

static enum mustache_scope scope_of(enum fact fact)
{
    return fact >= TASK_ID   ? MUSTACHE_TASK
           : fact >= NODE_ID ? MUSTACHE_NODE
                             : MUSTACHE_JOB;
}

/* The FORM of "id.FORM"; NULL for any other name. */
static const char *form_name(const char *name)
{
    const char *form = text_after(name, "id.");
    return form ? form : text_after(name, "jobid.");
}

static enum fact identify(struct tag *tag)
{
    const char *form = form_name(tag->name);

    tag->form = JOBID_F58;
    if (form)
        return jobid_form_decode(form, &tag->form, NULL) < 0 ? UNKNOWN : ID;
    for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
        if (streq(tag->name, tags[i].name))
            return tags[i].fact;
    return UNKNOWN;
}

/* Moves on to the next tag after tag->end. */
static bool next_tag(struct tag *tag)
{
    const char *open = strstr(tag->end, "{{");
    const char *close = open ? strstr(open, "}}") : NULL;

    if (!close)
        return false;
    for (const char *inner = open + 1; inner < close; inner++)
        if (text_after(inner, "{{")) /* as in ${{{name}}} */
            open = inner;
    tag->start = open;
    tag->end = close + 2;
    snprintf(tag->name, sizeof(tag->name), "%.*s", (int)(close - open - 2),
             open + 2);
    tag->fact = identify(tag);
    return true;
}

static int refuse(const struct tag *tag, struct error *err)
{
    const char *names[ARRAY_SIZE(tags) + 1] = {0};
    const char *form = form_name(tag->name);
    struct error why;

    if (form && jobid_form_decode(form, &(enum jobid_form){0}, &why) < 0)
        return fail(err, "unknown tag {{%s}}: %s", tag->name, why.text);
    for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
        names[i] = tags[i].name;
    const char *closest = text_closest(tag->name, names);
    if (closest)
        return fail(err, "unknown tag {{%s}} (did you mean {{%s}}?)", tag->name,
                    closest);
    return fail(err, "unknown tag {{%s}} (flux-shell-io(7) lists the tags)",
                tag->name);
}

int mustache_check(const char *text, struct error *err)
{
    for (struct tag tag = {.end = text}; next_tag(&tag);)
        if (tag.fact == UNKNOWN)
            return refuse(&tag, err);
    return 0;
}

enum mustache_scope mustache_scope(const char *text)
{
    enum mustache_scope scope = MUSTACHE_JOB;

    for (struct tag tag = {.end = text}; next_tag(&tag);)
        if (tag.fact != UNKNOWN)
            scope = MAX(scope, scope_of(tag.fact));
    return scope;
}

static char *number(int value)
{
    return xasprintf("%d", value);
}

static char *expand(const struct tag *tag, const struct mustache_facts *facts)
{
    switch (scope_of(tag->fact) > facts->scope ? UNKNOWN : tag->fact) {
    case ID:
        return xstrdup(jobid_encode(facts->id, tag->form).text);
    case NAME:
        return xstrdup(facts->name);
    case NNODES:
        return number(facts->nnodes);
    case NTASKS:
        return number(facts->ntasks);
    case NODE_ID:
        return number(facts->node_id);
    case NODE_NAME:
        return xstrdup(facts->node->host);
    case NODE_RANK:
        return number(facts->node->rank);
    case NODE_CORES:
        return idset_encode(&facts->node->cores);
    case NODE_GPUS:
        return idset_encode(&facts->node->gpus);
    case NODE_NCORES:
        return number(idset_count(&facts->node->cores));
    case NODE_NTASKS:
        return number(idset_count(facts->node_tasks));
    case NODE_TASKS:
        return idset_encode(facts->node_tasks);
    case TMPDIR:
        return xstrdup(facts->tmpdir);
    case TASK_ID:
        return number(facts->task_id);
    case TASK_INDEX:
        return number(facts->task_index);
    case UNKNOWN:
        break;
    }
    return xstrndup(tag->start, tag->end - tag->start);
}

char *mustache_render(const char *text, const struct mustache_facts *facts)
{
    struct buffer result = {0};

    for (struct tag tag = {.end = text}; next_tag(&tag); text = tag.end) {
        AUTO(free) char *value = expand(&tag, facts);
        buffer_append(&result, text, tag.start - text);
        buffer_add_text(&result, value);
    }
    buffer_add_text(&result, text);
    return buffer_finish(&result);
}
