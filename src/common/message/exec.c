#include "common/message/exec.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/base/text.h"

json_t *exec_result_encode(struct exec_result result)
{
    return xpack("{s:i s:{s:I s:f} s:o* s:o*}", "code", result.code, "usage",
                 "max_rss", result.max_rss, "cpu_time", result.cpu_time,
                 "output", result.output ? json_integer(result.output) : NULL,
                 "time", result.time > 0 ? json_real(result.time) : NULL);
}

int exec_result_decode(struct exec_result *result, struct msg *msg,
                       struct error *err)
{
    result->output = 0;
    result->time = 0;
    return msg_unpack(msg, err, "{s:i s:{s:I s:F} s?I s?F}", "code",
                      &result->code, "usage", "max_rss", &result->max_rss,
                      "cpu_time", &result->cpu_time, "output", &result->output,
                      "time", &result->time);
}

void exec_result_merge(struct exec_result *whole, struct exec_result part)
{
    whole->code = MAX(whole->code, part.code);
    whole->max_rss = MAX(whole->max_rss, part.max_rss);
    whole->cpu_time += part.cpu_time;
    whole->output += part.output;
    whole->time = MAX(whole->time, part.time);
}

int64_t exec_output_window(int nnodes)
{
    enum { WHOLE_JOB = 64 << 20, LEAST = 32 << 10, MOST = 1 << 20 };

    return MAX(LEAST, MIN(MOST, WHOLE_JOB / nnodes));
}

struct msg *exec_notice(uint32_t rank, const char *topic, struct exec_key key,
                        json_t *json)
{
    json = json ? json : json_object();
    json_object_set_new_nocheck(json, "id", json_integer(key.id));
    json_object_set_new_nocheck(json, "attempt", json_integer(key.attempt));
    if (key.step)
        json_object_set_new_nocheck(json, "step", json_integer(key.step));
    return msg_notice(rank, topic, json);
}

struct msg *exec_news(int rank, struct exec_key key, const char *topic,
                      json_t *json)
{
    struct msg *news = exec_notice(rank, topic, key, json);

    json_object_set_new(news->json, "ranks", json_sprintf("%d", rank));
    return news;
}

bool exec_is_merged(const char *topic)
{
    return streq(topic, "exec.started") || streq(topic, "exec.barrier") ||
           streq(topic, "exec.departed") || streq(topic, "exec.exited");
}

json_int_t exec_round(struct msg *msg)
{
    return json_integer_value(json_object_get(msg_json(msg), "round"));
}

int exec_unpack_key(struct msg *msg, struct exec_key *key, struct error *err)
{
    key->step = 0;
    return msg_unpack(msg, err, "{s:I s:I s?I}", "id", &key->id, "attempt",
                      &key->attempt, "step", &key->step);
}

struct msg *exec_request(uint32_t rank, const char *topic, struct exec_key key,
                         json_t *json)
{
    struct msg *request = exec_notice(rank, topic, key, json);

    request->flags &= ~MSG_NORESPONSE;
    return request;
}

struct msg *exec_question(uint32_t rank, struct exec_key key,
                          const char *question, json_t *json)
{
    struct msg *request = exec_request(rank, "exec.ask", key, json);

    json_object_set_new(request->json, "question", json_string(question));
    return request;
}

/* The time tells instances apart, since ids repeat across them.  By PMIx's
 * custom a number follows the "@", which a client that shortens the name keeps
 * as it is; so steps that run together stay distinct there too. */
#define NAME_FORMAT "flux.%" PRIx64 ".%llx.%llx.%llx.%x@%u"

void exec_name_encode(char name[EXEC_NAME_SIZE], struct exec_key key,
                      int first_rank, double starttime, json_int_t sequence)
{
    snprintf(name, EXEC_NAME_SIZE, NAME_FORMAT, (uint64_t)(starttime * 1e6),
             key.id, key.attempt, key.step, first_rank,
             (unsigned)(sequence % INT16_MAX));
}

int exec_name_decode(const char *name, struct exec_key *key, int *first_rank,
                     struct error *err)
{
    unsigned long long id, attempt, step;
    unsigned rank, sequence;
    uint64_t time;

    /* NOLINTNEXTLINE(cert-err34-c): a wrong number only finds no step */
    if (sscanf(name, NAME_FORMAT, &time, &id, &attempt, &step, &rank,
               &sequence) != 6)
        return fail_code(err, ENOENT, "'%s' is not the name of a job", name);
    *key = (struct exec_key){(json_int_t)id, (json_int_t)attempt,
                             (json_int_t)step};
    *first_rank = (int)rank;
    return 0;
}

struct msg *exec_exception(struct exec_key key, const char *type, int code,
                           const char *note)
{
    return exec_notice(0, "job-exec.exception", key,
                       xpack("{s:s s:o s:i}", "type", type, "note",
                             json_text(note), "code", code));
}

struct msg *exec_consumed(struct exec_key key, int rank, json_int_t fastest,
                          json_int_t slowest)
{
    return exec_notice(0, "job-exec.consumed", key,
                       xpack("{s:i s:I s:I}", "rank", rank, "fastest", fastest,
                             "slowest", slowest));
}
