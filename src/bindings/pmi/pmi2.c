#include "bindings/pmi/pmi2.h"

#include <envz.h>
#include <pthread.h>

#include "bindings/pmi/request.h"
#include "common/base/text.h"

/* An envz, which stands in for the server when the process is alone. */
struct table {
    char *pairs;
    size_t size;
};

static struct library {
    bool ready, alone, spawned;
    int appnum;
    struct pmi_link link;
    struct table keys, attributes;
} pmi;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
DEFINE_AUTO(turn, pthread_mutex_t *, pthread_mutex_unlock)

/* Keeps other threads out until the end of the scope. */
#define TAKE_TURN()                                                            \
    AUTO(turn) pthread_mutex_t *held = (pthread_mutex_lock(&turn), &turn)

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static int perform(struct request *request)
{
    if (!pmi.ready)
        return PMI2_ERR_INIT;
    return pmi.alone ? PMI2_FAIL : request_call(request, &pmi.link);
}

/* words is keys and values in turn, or NULL. */
static int call(const char *name, const char *const words[])
{
    AUTO(request) struct request request = {0};

    request_start(&request, name);
    for (; words && words[0]; words += 2)
        request_add(&request, words[0], words[1]);
    return perform(&request);
}

static const char *response(const char *key)
{
    return pmi_line_get(&pmi.link.response, key);
}

static int give_number(int *result, int number)
{
    if (!pmi.ready)
        return PMI2_ERR_INIT;
    if (!result)
        return PMI2_ERR_INVALID_ARG;
    *result = number;
    return PMI2_SUCCESS;
}

static int give_text(char *result, int length, const char *text)
{
    if (!result)
        return PMI2_ERR_INVALID_ARG;
    if (!text)
        return PMI2_FAIL;
    if (length <= 0 || strlen(text) >= (size_t)length)
        return PMI2_ERR_INVALID_LENGTH;
    memcpy(result, text, strlen(text) + 1);
    return PMI2_SUCCESS;
}

static void reset(void)
{
    pmi_link_clear(&pmi.link);
    free(pmi.keys.pairs);
    free(pmi.attributes.pairs);
    pmi = (struct library){0};
}

static int start(void)
{
    if (!getenv("PMI_FD")) {
        pmi = (struct library){.ready = true, .alone = true, .link.size = 1};
        return PMI2_SUCCESS;
    }
    pmi.ready = pmi_link_open(&pmi.link, 2, -1, NULL) == 0;
    if (call("fullinit", WORDS("pmirank", getenv("PMI_RANK"), "threaded",
                               "FALSE")) != PMI2_SUCCESS ||
        pmi_link_number(&pmi.link, "appnum", &pmi.appnum, NULL) < 0) {
        reset();
        return PMI2_FAIL;
    }
    pmi.spawned = response("spawner-jobid");
    return PMI2_SUCCESS;
}

int PMI2_Init(int *spawned, int *size, int *rank, int *appnum)
{
    TAKE_TURN();

    if (!spawned || !size || !rank || !appnum)
        return PMI2_ERR_INVALID_ARG;
    if (!pmi.ready && start() != PMI2_SUCCESS)
        return PMI2_FAIL;
    *spawned = pmi.spawned;
    *size = pmi.link.size;
    *rank = pmi.link.rank;
    *appnum = pmi.appnum;
    return PMI2_SUCCESS;
}

int PMI2_Initialized(void)
{
    return pmi.ready;
}

int PMI2_Finalize(void)
{
    TAKE_TURN();
    int status = pmi.alone ? PMI2_SUCCESS : call("finalize", NULL);

    reset();
    return status;
}

/* It takes no turn, since another thread may be in a fence. */
int PMI2_Abort(int flag, const char msg[])
{
    AUTO(request) struct request request = {0};
    int code = flag ? flag : 1;

    if (msg && *msg)
        fprintf(stderr, "%s\n", msg);
    fflush(NULL); /* the launcher may kill us before exit does it */
    request_start(&request, "abort");
    request_add(&request, "isworld", "TRUE");
    request_add_number(&request, "exitcode", code);
    if (msg && *msg)
        request_add(&request, "msg", msg);
    if (pmi.ready && !pmi.alone)
        request_send(&request, &pmi.link);
    exit(code);
}

/* The job */

int PMI2_Job_GetId(char jobid[], int jobid_size)
{
    TAKE_TURN();
    char name[32];

    if (pmi.alone) {
        snprintf(name, sizeof(name), "singleton-%d", getpid());
        return give_text(jobid, jobid_size, name);
    }
    int status = call("job-getid", NULL);
    return status ? status : give_text(jobid, jobid_size, response("jobid"));
}

int PMI2_Job_GetRank(int *rank)
{
    return give_number(rank, pmi.link.rank);
}

int PMI2_Info_GetSize(int *size)
{
    return give_number(size, pmi.link.size);
}

int PMI2_Job_Connect(const char jobid[], struct PMI2_Connect_comm *conn)
{
    return PMI2_FAIL;
}

int PMI2_Job_Disconnect(const char jobid[])
{
    return PMI2_FAIL;
}

/* Keys and attributes */

static int check_key(const char *key)
{
    if (!key || !*key || (pmi.alone && strchr(key, '=')))
        return PMI2_ERR_INVALID_KEY;
    return strlen(key) < PMI2_MAX_KEYLEN ? PMI2_SUCCESS
                                         : PMI2_ERR_INVALID_KEY_LENGTH;
}

static int put(const char *name, struct table *table, const char *key,
               const char *value)
{
    TAKE_TURN();
    int status = check_key(key);

    if (status != PMI2_SUCCESS)
        return status;
    if (!value)
        return PMI2_ERR_INVALID_VAL;
    if (strlen(value) >= PMI2_MAX_VALLEN)
        return PMI2_ERR_INVALID_VAL_LENGTH;
    if (!pmi.alone)
        return call(name, WORDS("key", key, "value", value));
    return envz_add(&table->pairs, &table->size, key, value) ? PMI2_ERR_NOMEM
                                                             : PMI2_SUCCESS;
}

/* The key is the first of the words.  *value is borrowed until the end of the
 * turn, and NULL if it was not found. */
static int get(const char *name, const struct table *table,
               const char *const words[], const char **value)
{
    const char *key = words[1], *found;
    int status = check_key(key);

    *value = NULL;
    if (status != PMI2_SUCCESS)
        return status;
    if (pmi.alone)
        *value = table ? envz_get(table->pairs, table->size, key) : NULL;
    else if ((status = call(name, words)) == PMI2_SUCCESS &&
             (found = response("found")) && strcasecmp(found, "TRUE") == 0)
        *value = response("value");
    return status;
}

int PMI2_KVS_Put(const char key[], const char value[])
{
    return put("kvs-put", &pmi.keys, key, value);
}

int PMI2_KVS_Fence(void)
{
    TAKE_TURN();
    return pmi.alone ? PMI2_SUCCESS : call("kvs-fence", NULL);
}

int PMI2_KVS_Get(const char *jobid, int src_pmi_id, const char key[],
                 char value[], int maxvalue, int *vallen)
{
    TAKE_TURN();
    const char *found;
    int status =
        get("kvs-get", &pmi.keys,
            WORDS("key", key, jobid && *jobid ? "jobid" : NULL, jobid), &found);

    if (status != PMI2_SUCCESS || !found)
        return status ? status : PMI2_FAIL;
    if (!value || maxvalue < 1 || !vallen)
        return PMI2_ERR_INVALID_ARG;
    int length = snprintf(value, maxvalue, "%s", found);
    *vallen = length < maxvalue ? length : -length;
    return PMI2_SUCCESS;
}

int PMI2_Info_PutNodeAttr(const char name[], const char value[])
{
    return put("info-putnodeattr", &pmi.attributes, name, value);
}

static int give_attribute(char *result, int length, int *found,
                          const char *value)
{
    int status = give_number(found, value != NULL);
    return status || !value ? status : give_text(result, length, value);
}

int PMI2_Info_GetNodeAttr(const char name[], char value[], int valuelen,
                          int *found, int waitfor)
{
    TAKE_TURN();
    const char *text;
    int status =
        get("info-getnodeattr", &pmi.attributes,
            WORDS("key", name, "wait", waitfor ? "TRUE" : "FALSE"), &text);

    if (status != PMI2_SUCCESS || (waitfor && !text))
        return status ? status : PMI2_FAIL;
    return give_attribute(value, valuelen, found, text);
}

int PMI2_Info_GetJobAttr(const char name[], char value[], int valuelen,
                         int *found)
{
    TAKE_TURN();
    const char *text;
    int status = get("info-getjobattr", NULL, WORDS("key", name), &text);

    return status ? status : give_attribute(value, valuelen, found, text);
}

static int give_numbers(int *array, int room, int *count, char *text)
{
    int64_t number;

    if (!array || !count)
        return PMI2_ERR_INVALID_ARG;
    for (*count = 0; text && *count < room; array[(*count)++] = (int)number)
        if (text_to_int(strsep(&text, ","), INT32_MIN, INT32_MAX, &number,
                        NULL) < 0)
            return PMI2_ERR_INVALID_VAL;
    return PMI2_SUCCESS;
}

int PMI2_Info_GetNodeAttrIntArray(const char name[], int array[], int arraylen,
                                  int *outlen, int *found)
{
    char text[PMI2_MAX_VALLEN + 1];
    int status = PMI2_Info_GetNodeAttr(name, text, sizeof(text), found, 0);

    return status || !*found ? status
                             : give_numbers(array, arraylen, outlen, text);
}

int PMI2_Info_GetJobAttrIntArray(const char name[], int array[], int arraylen,
                                 int *outlen, int *found)
{
    char text[PMI2_MAX_VALLEN + 1];
    int status = PMI2_Info_GetJobAttr(name, text, sizeof(text), found);

    return status || !*found ? status
                             : give_numbers(array, arraylen, outlen, text);
}

/* Dynamic processes */

int PMI2_Nameserv_publish(const char service_name[],
                          const struct MPID_Info *info_ptr, const char port[])
{
    TAKE_TURN();
    return call("name-publish",
                WORDS("name", service_name, "port", port, "infokeycount", "0"));
}

int PMI2_Nameserv_unpublish(const char service_name[],
                            const struct MPID_Info *info_ptr)
{
    TAKE_TURN();
    return call("name-unpublish",
                WORDS("name", service_name, "infokeycount", "0"));
}

int PMI2_Nameserv_lookup(const char service_name[],
                         const struct MPID_Info *info_ptr, char port[],
                         int port_len)
{
    TAKE_TURN();
    int status =
        call("name-lookup", WORDS("name", service_name, "infokeycount", "0"));

    return status ? status : give_text(port, port_len, response("value"));
}

static void add_info(struct request *request, const struct MPID_Info *info,
                     int count)
{
    request_add_number(request, "infokeycount", count);
    for (int i = 0; i < count; i++) {
        request_add_item(request, "infokey", i, info ? info[i].key : NULL);
        request_add_item(request, "infoval", i, info ? info[i].value : NULL);
    }
}

int PMI2_Job_Spawn(int count, const char *cmds[], int argcs[],
                   const char **argvs[], const int maxprocs[],
                   const int info_keyval_sizes[],
                   const struct MPID_Info *info_keyval_vectors[],
                   int preput_keyval_size,
                   const struct MPID_Info *preput_keyval_vector[], char jobid[],
                   int jobid_size, int errors[])
{
    TAKE_TURN();
    AUTO(request) struct request request = {0};

    if (count < 1 || !cmds || !maxprocs ||
        (preput_keyval_size > 0 && !preput_keyval_vector))
        return PMI2_ERR_INVALID_ARG;
    request_start(&request, "spawn");
    request_add_number(&request, "ncmds", count);
    request_add_number(&request, "preputcount", preput_keyval_size);
    for (int i = 0; i < preput_keyval_size; i++) {
        request_add_item(&request, "ppkey", i, preput_keyval_vector[i]->key);
        request_add_item(&request, "ppval", i, preput_keyval_vector[i]->value);
    }
    for (int i = 0; i < count; i++) {
        int argc = argcs && argvs && argvs[i] ? argcs[i] : 0;
        request_add(&request, "subcmd", cmds[i]);
        request_add_number(&request, "maxprocs", maxprocs[i]);
        request_add_number(&request, "argc", argc);
        for (int k = 0; k < argc; k++)
            request_add_item(&request, "argv", k, argvs[i][k]);
        add_info(&request, info_keyval_vectors ? info_keyval_vectors[i] : NULL,
                 info_keyval_sizes ? info_keyval_sizes[i] : 0);
    }

    int status = perform(&request);
    for (int i = 0; errors && i < count; i++)
        errors[i] = status;
    if (status == PMI2_SUCCESS && jobid && jobid_size > 0)
        return give_text(jobid, jobid_size, response("jobid"));
    return status;
}
