#include "common/message/exec.h"

#include <sys/param.h>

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
    return msg_notice(rank, topic, json);
}

int exec_unpack_key(struct msg *msg, struct exec_key *key, struct error *err)
{
    return msg_unpack(msg, err, "{s:I s:I}", "id", &key->id, "attempt",
                      &key->attempt);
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
