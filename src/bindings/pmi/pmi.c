#include "bindings/pmi/pmi.h"

#include <envz.h>

#include "bindings/pmi/clique.h"
#include "common/base/text.h"
#include "common/pmi/link.h"

static struct library {
    bool ready, alone;
    struct pmi_link link;
    int name_max, key_max, value_max;
    char *kvsname;
    char *keys; /* an envz, if it is alone */
    size_t keys_size;
} pmi;

/* Yields a PMI status.  err->code is as pmi_link_call leaves it. */
#define CALL(err, ...)                                                         \
    (!pmi.ready ? PMI_ERR_INIT                                                 \
     : pmi.alone || pmi_link_call(&pmi.link, err, __VA_ARGS__) < 0             \
         ? PMI_FAIL                                                            \
         : PMI_SUCCESS)

/* The protocol cannot quote, so these are all that it can carry. */
static bool is_line(const char *text)
{
    return text && !strchr(text, '\n');
}

static bool is_word(const char *text)
{
    return text && *text && !strpbrk(text, " \t\n=");
}

static int give_number(int *result, int number)
{
    if (!pmi.ready)
        return PMI_ERR_INIT;
    if (!result)
        return PMI_ERR_INVALID_ARG;
    *result = number;
    return PMI_SUCCESS;
}

static int give_text(char *result, int length, const char *text)
{
    if (!pmi.ready)
        return PMI_ERR_INIT;
    if (!result)
        return PMI_ERR_INVALID_ARG;
    if (!text)
        return PMI_FAIL;
    if (length <= 0 || strlen(text) >= (size_t)length)
        return PMI_ERR_INVALID_LENGTH;
    memcpy(result, text, strlen(text) + 1);
    return PMI_SUCCESS;
}

static void reset(void)
{
    pmi_link_clear(&pmi.link);
    free(pmi.kvsname);
    free(pmi.keys);
    pmi = (struct library){0};
}

static bool start_alone(void)
{
    char name[32];

    snprintf(name, sizeof(name), "singleton-%d", getpid());
    pmi = (struct library){.alone = true,
                           .link.size = 1,
                           .name_max = PMI_KVSNAME_MAX,
                           .key_max = PMI_KEY_MAX,
                           .value_max = PMI_VALUE_MAX,
                           .kvsname = strdup(name)};
    return pmi.kvsname;
}

static bool start_linked(void)
{
    struct pmi_link *link = &pmi.link;
    const char *name;

    return pmi_link_open(link, 1, -1, NULL) == 0 &&
           pmi_link_call(link, NULL, "maxes", "cmd=get_maxes\n") == 0 &&
           pmi_link_number(link, "kvsname_max", &pmi.name_max, NULL) == 0 &&
           pmi_link_number(link, "keylen_max", &pmi.key_max, NULL) == 0 &&
           pmi_link_number(link, "vallen_max", &pmi.value_max, NULL) == 0 &&
           pmi_link_call(link, NULL, "my_kvsname", "cmd=get_my_kvsname\n") ==
               0 &&
           (name = pmi_link_word(link, "kvsname", NULL)) &&
           (pmi.kvsname = strdup(name));
}

int PMI_Init(int *spawned)
{
    const char *flag = getenv("PMI_SPAWNED");

    if (!spawned)
        return PMI_ERR_INVALID_ARG;
    if (!pmi.ready && !(getenv("PMI_FD") ? start_linked() : start_alone())) {
        reset();
        return PMI_FAIL;
    }
    pmi.ready = true;
    *spawned = !pmi.alone && flag && streq(flag, "1");
    return PMI_SUCCESS;
}

int PMI_Initialized(int *initialized)
{
    if (!initialized)
        return PMI_ERR_INVALID_ARG;
    *initialized = pmi.ready;
    return PMI_SUCCESS;
}

int PMI_Finalize(void)
{
    int status =
        pmi.alone ? PMI_SUCCESS : CALL(NULL, "finalize_ack", "cmd=finalize\n");

    reset();
    return status;
}

int PMI_Abort(int exit_code, const char error_msg[])
{
    const char *message = error_msg ? error_msg : "";
    char request[PMI_VALUE_MAX];

    if (*message)
        fprintf(stderr, "%s\n", message);
    fflush(NULL); /* the launcher may kill us before exit does it */
    int size = (int)strcspn(message, "\n");
    snprintf(request, sizeof(request), "cmd=abort exitcode=%d%s%.*s\n",
             exit_code, size ? " message=" : "", size < 500 ? size : 500,
             message);
    if (pmi.ready && !pmi.alone)
        pmi_link_send(&pmi.link, request, NULL);
    exit(exit_code);
}

/* The job */

int PMI_Get_size(int *size)
{
    return give_number(size, pmi.link.size);
}

int PMI_Get_rank(int *rank)
{
    return give_number(rank, pmi.link.rank);
}

/* Asks "get_NAME", unless it is alone. */
static int ask_number(int *result, const char *name, const char *key,
                      int number)
{
    if (pmi.ready && !pmi.alone &&
        (CALL(NULL, name, "cmd=get_%s\n", name) != PMI_SUCCESS ||
         pmi_link_number(&pmi.link, key, &number, NULL) < 0))
        return PMI_FAIL;
    return give_number(result, number);
}

int PMI_Get_universe_size(int *size)
{
    return ask_number(size, "universe_size", "size", 1);
}

int PMI_Get_appnum(int *appnum)
{
    return ask_number(appnum, "appnum", "appnum", 0);
}

/* On success *value is borrowed until the next call. */
static int get(const char *kvsname, const char *key, const char **value)
{
    struct error err = {0};
    int status =
        CALL(&err, "get_result", "cmd=get kvsname=%s key=%s\n", kvsname, key);

    if (pmi.alone)
        *value = envz_get(pmi.keys, pmi.keys_size, key);
    else if (status == PMI_SUCCESS)
        *value = pmi_link_word(&pmi.link, "value", NULL);
    else if (err.code == ENOENT)
        *value = NULL;
    else
        return status;
    return *value ? PMI_SUCCESS : PMI_ERR_INVALID_KEY;
}

/* A task map is compact where PMI_process_mapping would be too long. */
static int find_clique(int *ranks, int room, int *count)
{
    static const char *const keys[] = {"PMI_process_mapping", "flux.taskmap"};
    const char *map;

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        int status = get(pmi.kvsname, keys[i], &map);
        if (status == PMI_ERR_INVALID_KEY)
            continue;
        if (status != PMI_SUCCESS)
            return status;
        *count = clique_find(map, pmi.link.rank, pmi.link.size, ranks, room);
        if (*count > 0)
            return PMI_SUCCESS;
    }
    if (room > 0)
        ranks[0] = pmi.link.rank;
    *count = 1;
    return PMI_SUCCESS;
}

int PMI_Get_clique_size(int *size)
{
    return size ? find_clique(NULL, 0, size) : PMI_ERR_INVALID_ARG;
}

int PMI_Get_clique_ranks(int ranks[], int length)
{
    int count = 0;
    int status =
        ranks ? find_clique(ranks, length, &count) : PMI_ERR_INVALID_ARG;

    return status == PMI_SUCCESS && count > length ? PMI_ERR_INVALID_LENGTH
                                                   : status;
}

/* Keys */

int PMI_KVS_Get_name_length_max(int *length)
{
    return give_number(length, pmi.name_max);
}

int PMI_KVS_Get_key_length_max(int *length)
{
    return give_number(length, pmi.key_max);
}

int PMI_KVS_Get_value_length_max(int *length)
{
    return give_number(length, pmi.value_max);
}

int PMI_KVS_Get_my_name(char kvsname[], int length)
{
    return give_text(kvsname, length, pmi.kvsname);
}

#define SAME_AS(name) __attribute__((alias(#name)))
int PMI_Get_id_length_max(int *length) SAME_AS(PMI_KVS_Get_name_length_max);
int PMI_Get_kvs_domain_id(char kvsname[], int length)
    SAME_AS(PMI_KVS_Get_my_name);
int PMI_Get_id(char kvsname[], int length) SAME_AS(PMI_KVS_Get_my_name);

int PMI_KVS_Commit(const char kvsname[])
{
    if (!pmi.ready)
        return PMI_ERR_INIT;
    return is_word(kvsname) ? PMI_SUCCESS : PMI_ERR_INVALID_ARG;
}

static int check_key(const char *kvsname, const char *key)
{
    if (!pmi.ready)
        return PMI_ERR_INIT;
    if (!is_word(kvsname))
        return PMI_ERR_INVALID_ARG;
    if (!is_word(key))
        return PMI_ERR_INVALID_KEY;
    return strlen(key) < (size_t)pmi.key_max ? PMI_SUCCESS
                                             : PMI_ERR_INVALID_KEY_LENGTH;
}

int PMI_KVS_Put(const char kvsname[], const char key[], const char value[])
{
    int status = check_key(kvsname, key);

    if (status != PMI_SUCCESS)
        return status;
    if (!is_line(value))
        return PMI_ERR_INVALID_VAL;
    if (strlen(value) >= (size_t)pmi.value_max)
        return PMI_ERR_INVALID_VAL_LENGTH;
    if (pmi.alone)
        return envz_add(&pmi.keys, &pmi.keys_size, key, value) ? PMI_ERR_NOMEM
                                                               : PMI_SUCCESS;
    return CALL(NULL, "put_result", "cmd=put kvsname=%s key=%s value=%s\n",
                kvsname, key, value);
}

int PMI_KVS_Get(const char kvsname[], const char key[], char value[],
                int length)
{
    const char *found = NULL;
    int status = check_key(kvsname, key);

    if (status == PMI_SUCCESS)
        status = value ? get(kvsname, key, &found) : PMI_ERR_INVALID_VAL;
    return status == PMI_SUCCESS ? give_text(value, length, found) : status;
}

int PMI_Barrier(void)
{
    return pmi.alone ? PMI_SUCCESS
                     : CALL(NULL, "barrier_out", "cmd=barrier_in\n");
}

/* Dynamic processes */

int PMI_Publish_name(const char service_name[], const char port[])
{
    if (!is_line(service_name) || !is_line(port))
        return PMI_ERR_INVALID_ARG;
    return CALL(NULL, "publish_result", "cmd=publish_name service=%s port=%s\n",
                service_name, port);
}

int PMI_Unpublish_name(const char service_name[])
{
    if (!is_line(service_name))
        return PMI_ERR_INVALID_ARG;
    return CALL(NULL, "unpublish_result", "cmd=unpublish_name service=%s\n",
                service_name);
}

int PMI_Lookup_name(const char service_name[], char port[])
{
    if (!is_line(service_name))
        return PMI_ERR_INVALID_ARG;
    int status = CALL(NULL, "lookup_result", "cmd=lookup_name service=%s\n",
                      service_name);
    if (status != PMI_SUCCESS)
        return status;
    return give_text(port, PMI_MAX_PORT_NAME,
                     pmi_link_word(&pmi.link, "port", NULL));
}

/* Each writer returns false if the protocol cannot carry its input. */

static bool write_pairs(FILE *out, const char *kind, const PMI_keyval_t *pairs,
                        int count)
{
    fprintf(out, "%s_num=%d\n", kind, count);
    for (int i = 0; i < count; i++) {
        if (!pairs || !is_line(pairs[i].key) || !is_line(pairs[i].val))
            return false;
        fprintf(out, "%s_key_%d=%s\n%s_val_%d=%s\n", kind, i, pairs[i].key,
                kind, i, pairs[i].val);
    }
    return true;
}

/* From 1, as MPICH numbers them. */
static bool write_arguments(FILE *out, const char **argv)
{
    int count = 0;

    for (; argv && argv[count]; count++) {
        if (!is_line(argv[count]))
            return false;
        fprintf(out, "arg%d=%s\n", count + 1, argv[count]);
    }
    fprintf(out, "argcnt=%d\n", count);
    return true;
}

int PMI_Spawn_multiple(int count, const char *cmds[], const char **argvs[],
                       const int maxprocs[], const int info_keyval_sizesp[],
                       const PMI_keyval_t *info_keyval_vectors[],
                       int preput_keyval_size,
                       const PMI_keyval_t preput_keyval_vector[], int errors[])
{
    AUTO(free) char *request = NULL;
    size_t size;
    AUTO(file) FILE *out = open_memstream(&request, &size);

    if (!out)
        return PMI_ERR_NOMEM;
    if (count < 1 || !cmds || !maxprocs)
        return PMI_ERR_INVALID_ARG;
    for (int i = 0; i < count; i++) {
        if (!is_line(cmds[i]))
            return PMI_ERR_INVALID_ARG;
        fprintf(out,
                "mcmd=spawn\nnprocs=%d\nexecname=%s\ntotspawns=%d\nspawnssofar="
                "%d\n",
                maxprocs[i], cmds[i], count, i + 1);
        if (!write_arguments(out, argvs ? argvs[i] : NULL) ||
            !write_pairs(out, "preput", preput_keyval_vector,
                         preput_keyval_size) ||
            !write_pairs(out, "info",
                         info_keyval_vectors ? info_keyval_vectors[i] : NULL,
                         info_keyval_sizesp ? info_keyval_sizesp[i] : 0))
            return PMI_ERR_INVALID_ARG;
        fputs("endcmd\n", out);
    }
    if (fflush(out) != 0 || ferror(out))
        return PMI_ERR_NOMEM;
    if (size > PMI_LINE_MAX)
        return PMI_ERR_INVALID_ARG;

    int status = CALL(NULL, "spawn_result", "%s", request);
    for (int i = 0; errors && i < count; i++)
        errors[i] = status;
    return status;
}
