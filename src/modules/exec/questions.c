#include "modules/exec/questions.h"

#include <string.h>
#include <uthash.h>

#include "common/base/alloc.h"

struct question {
    json_int_t ticket;
    struct questions *questions;
    struct exec_key key;
    struct held *held;
    UT_hash_handle hh;
};

struct questions {
    struct module *module;
    struct question *open; /* by ticket */
    json_int_t last_ticket;
};

struct questions *questions_create(struct module *module)
{
    struct questions *questions = xmalloc(sizeof(*questions));

    *questions = (struct questions){module};
    return questions;
}

/* The host has abandoned every held request by now. */
void questions_destroy(struct questions *questions)
{
    free(questions);
}

static void close_question(void *arg)
{
    struct question *question = arg;

    HASH_DEL(question->questions->open, question);
    held_release(question->held);
    free(question);
}

struct msg *questions_add(struct questions *questions, struct exec_key key,
                          struct msg *request, struct error *err)
{
    const char *name;

    if (msg_unpack(request, err, "{s:s}", "question", &name) < 0)
        return NULL;
    AUTO(free) char *topic = xasprintf("ask.%.100s", name);
    json_t *json = json_copy(msg_json(request));
    struct question *question = xmalloc(sizeof(*question));

    *question = (struct question){++questions->last_ticket, questions, key};
    question->held =
        module_hold(questions->module, request, close_question, question);
    HASH_ADD(hh, questions->open, ticket, sizeof(question->ticket), question);
    json_object_set_new(json, "ticket", json_integer(question->ticket));
    return msg_notice(RANK_ANY, topic, json);
}

int questions_answer(struct questions *questions, struct msg *answer,
                     struct error *err)
{
    struct question *question;
    json_int_t ticket;
    json_t *json = NULL;
    const char *text = NULL;
    int errnum = 0;

    if (msg_unpack(answer, err, "{s:I s?o s?i s?s}", "ticket", &ticket,
                   "answer", &json, "errnum", &errnum, "error", &text) < 0)
        return -1;
    HASH_FIND(hh, questions->open, &ticket, sizeof(ticket), question);
    if (!question)
        return 0;
    struct msg *request = held_request(question->held);
    if (!(request->flags & MSG_NORESPONSE))
        module_send(
            questions->module,
            errnum ? msg_error(request, errnum, text)
                   : msg_with_bulk(msg_response(request, json_incref(json)),
                                   blob_ref(answer->bulk)));
    close_question(question);
    return 0;
}

void questions_refuse(struct questions *questions, struct exec_key key)
{
    struct question *question, *next;

    HASH_ITER (hh, questions->open, question, next) {
        if (memcmp(&question->key, &key, sizeof(key)) != 0)
            continue;
        module_respond_error(questions->module, held_request(question->held),
                             &(struct error){ENOENT, QUESTIONS_TOO_LATE});
        close_question(question);
    }
}
