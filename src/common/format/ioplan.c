#include "common/format/ioplan.h"

#include "common/base/text.h"

void io_plan_clear(struct io_plan *plan)
{
    idset_clear(&plan->pty_tasks);
}

static bool is_on(const json_t *value)
{
    AUTO(free) char *text = value ? json_to_plain(value) : NULL;
    return text && !streq(text, "0") && !streq(text, "false");
}

/* Sets *is_second.  If the option is not set, it is the first. */
static int choose(const json_t *value, const char *first, const char *second,
                  bool *is_second, struct error *err)
{
    AUTO(free) char *text = value ? json_to_plain(value) : NULL;

    *is_second = text && streq(text, second);
    if (text && !*is_second && !streq(text, first))
        return fail(err, "'%s' is neither %s nor %s", text, first, second);
    return 0;
}

/* A path implies the type "file".  Errors start with the rest of the key. */
static int decode_path(const json_t *stream, const char *usual,
                       const char **path, struct error *err)
{
    const json_t *type = json_object_get(stream, "type");
    const json_t *value = json_object_get(stream, "path");
    bool is_file;

    if (stream && !json_is_object(stream))
        return fail(err, " is not an option by itself (set its .path)");
    if (choose(type, usual, "file", &is_file, err) < 0)
        return fail(err, ".type: %s", err->text);
    if (!type && !value)
        return 0;
    *path = NULL;
    if (type && !is_file)
        return 0;
    if (json_string_length(value) == 0)
        return fail(err, ".path must name a file");
    *path = json_string_value(value);
    return 0;
}

static int decode_stream(struct io_stream *stream, const json_t *json,
                         struct error *err)
{
    const json_t *label = json_object_get(json, "label");

    if (decode_path(json, "kvs", &stream->path, err) < 0)
        return -1;
    if (choose(json_path_get(json, "buffer.type"), "line", "none",
               &stream->unbuffered, err) < 0)
        return fail(err, ".buffer.type: %s", err->text);
    if (label)
        stream->label = is_on(label);
    return 0;
}

static bool go_alike(const struct io_stream *a, const struct io_stream *b)
{
    return a->path && b->path && streq(a->path, b->path) &&
           a->label == b->label && a->unbuffered == b->unbuffered;
}

static int decode_output(struct io_plan *plan, const json_t *output,
                         struct error *err)
{
    struct io_stream *out = &plan->streams[0], *error = &plan->streams[1];
    const json_t *own = json_object_get(output, "stderr");

    if (decode_stream(out, json_object_get(output, "stdout"), err) < 0)
        return fail(err, "output.stdout%s", err->text);
    if (!json_object_get(own, "path"))
        *error = *out;
    if (decode_stream(error, own, err) < 0)
        return fail(err, "output.stderr%s", err->text);
    if (choose(json_object_get(output, "mode"), "truncate", "append",
               &plan->append, err) < 0)
        return fail(err, "output.mode: %s", err->text);
    plan->one_pipe =
        is_on(json_object_get(output, "ordered")) && go_alike(out, error);
    return 0;
}

static int decode_tasks(struct idset *tasks, const json_t *value, int ntasks,
                        struct error *err)
{
    AUTO(free) char *text = value ? json_to_plain(value) : NULL;

    if (!text || streq(text, "all"))
        idset_add_range(tasks, 0, ntasks - 1);
    else if (idset_decode(tasks, text, err) < 0)
        return -1;
    if (idset_next(tasks, ntasks - 1) != IDSET_NONE)
        return fail(err, "the job has no task %d",
                    idset_next(tasks, ntasks - 1));
    return 0;
}

static int decode_extent(const json_t *pty, const char *key, int *extent,
                         struct error *err)
{
    const json_t *value = json_object_get(pty, key);
    AUTO(free) char *text = value ? json_to_plain(value) : NULL;
    int64_t number = *extent;

    if (text && text_to_int(text, 1, UINT16_MAX, &number, err) < 0)
        return fail(err, "pty.%s: %s", key, err->text);
    *extent = (int)number;
    return 0;
}

static int decode_pty(struct io_plan *plan, const json_t *pty, int ntasks,
                      struct error *err)
{
    const json_t *tasks = json_object_get(pty, "ranks");
    const json_t *capture = json_object_get(pty, "capture");

    plan->capture = capture ? is_on(capture) : !plan->interactive;
    if ((tasks || !plan->interactive) &&
        decode_tasks(&plan->pty_tasks, tasks, ntasks, err) < 0)
        return fail(err, "pty.ranks: %s", err->text);
    if (plan->interactive)
        idset_add(&plan->pty_tasks, 0);
    if (decode_extent(pty, "rows", &plan->rows, err) < 0)
        return -1;
    return decode_extent(pty, "columns", &plan->columns, err);
}

bool io_is_interactive(const json_t *options)
{
    return is_on(json_path_get(options, "pty.interactive"));
}

int io_plan_decode(struct io_plan *plan, const json_t *options, int ntasks,
                   struct error *err)
{
    const json_t *output = json_object_get(options, "output");
    const json_t *pty = json_object_get(options, "pty");

    *plan = (struct io_plan){
        .interactive = io_is_interactive(options), .rows = 25, .columns = 80};
    if (decode_path(json_path_get(options, "input.stdin"), "service",
                    &plan->input_path, err) < 0)
        return fail(err, "input.stdin%s", err->text);
    if (output && decode_output(plan, output, err) < 0)
        return -1;
    return is_on(pty) ? decode_pty(plan, pty, ntasks, err) : 0;
}
