/* questions.h - the exec.ask requests that wait for this node's job shells. */
#pragma once

#include "broker/module.h"
#include "common/message/exec.h"

#define QUESTIONS_TOO_LATE "the job's tasks there have ended"

struct questions *questions_create(struct module *module);
void questions_destroy(struct questions *questions);

/* Holds the request, and returns the order for the shell. */
struct msg *questions_add(struct questions *questions, struct exec_key key,
                          struct msg *request, struct error *err);

/* Passes an exec.answer on. */
int questions_answer(struct questions *questions, struct msg *answer,
                     struct error *err);

/* The step's shell has gone. */
void questions_refuse(struct questions *questions, struct exec_key key);
