/* library.h - libpmix, loaded when it is first needed, and its thread.
 *
 * The library calls its host from a thread of its own.  That thread and the
 * loop take turns under one lock, which the loop gives up only while it waits.
 * So an upcall that starts with TAKE_TURN may use all of the shell; and once
 * a client is connected, nothing may call a PMIx function that blocks. */
#pragma once

#include <ev.h>
#include <pmix.h>
#include <pmix_server.h>

#include "common/base/error.h"

#define LIBRARY_FUNCTIONS(X)                                                   \
    X(Data_pack)                                                               \
    X(Data_unpack)                                                             \
    X(Data_array_destruct)                                                     \
    X(Error_string)                                                            \
    X(Info_list_add)                                                           \
    X(Info_list_convert)                                                       \
    X(Info_list_release)                                                       \
    X(Info_list_start)                                                         \
    X(Value_destruct)                                                          \
    X(Value_load)                                                              \
    X(generate_ppn)                                                            \
    X(generate_regex)                                                          \
    X(server_dmodex_request)                                                   \
    X(server_init)                                                             \
    X(server_register_client)                                                  \
    X(server_register_nspace)                                                  \
    X(server_setup_fork)

/* libpmix.NAME is PMIx_NAME. */
#define DECLARE(name) __typeof__(PMIx_##name) *name;
extern struct libpmix {
    LIBRARY_FUNCTIONS(DECLARE)
} libpmix;
#undef DECLARE

/* For good: the process cannot serve another job afterwards. */
int library_load(struct ev_loop *loop, struct error *err);

bool turn_take(void);
void turn_end(const bool *taken);
#define TAKE_TURN                                                              \
    const bool turn __attribute__((cleanup(turn_end))) = turn_take()

/* Returns -1, with err set, unless the status is a success. */
int library_check(pmix_status_t status, const char *what, struct error *err);

/* The nearest to an errno value. */
pmix_status_t library_status(int errnum);

/* A growing array of pmix_info_t. */
struct infos *infos_create(void);
void infos_add(struct infos *infos, const char *key, const void *value,
               pmix_data_type_t type);
void infos_add_u32(struct infos *infos, const char *key, uint32_t value);

/* Takes infos.  The array is for libpmix.Data_array_destruct. */
pmix_data_array_t infos_finish(struct infos *infos);

/* Takes inner. */
void infos_nest(struct infos *infos, const char *key, struct infos *inner);

/* Of an array that came from a client.  NULL, or the fallback, if it is not
 * there; a flag with no value counts as 1. */
const pmix_value_t *info_find(const pmix_info_t *info, size_t count,
                              const char *key);
int info_number(const pmix_info_t *info, size_t count, const char *key,
                int fallback);
