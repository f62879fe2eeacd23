/* pmi.h - the PMI-1 API, which RFC 13 specifies.  It is not thread safe.
 *
 * Without PMI_FD a process is a job of one, with keys but no names or spawn. */
#pragma once

enum {
    PMI_SUCCESS = 0,
    PMI_FAIL = -1,
    PMI_ERR_INIT = 1,
    PMI_ERR_NOMEM = 2,
    PMI_ERR_INVALID_ARG = 3,
    PMI_ERR_INVALID_KEY = 4,
    PMI_ERR_INVALID_KEY_LENGTH = 5,
    PMI_ERR_INVALID_VAL = 6,
    PMI_ERR_INVALID_VAL_LENGTH = 7,
    PMI_ERR_INVALID_LENGTH = 8,
    PMI_ERR_INVALID_NUM_ARGS = 9,
    PMI_ERR_INVALID_ARGS = 10,
    PMI_ERR_INVALID_NUM_PARSED = 11,
    PMI_ERR_INVALID_KEYVALP = 12,
    PMI_ERR_INVALID_SIZE = 13,
};

/* PMI_Lookup_name is not told the size of its result.  The programs that call
 * it give it MPICH's MPI_MAX_PORT_NAME, so it refuses a longer port. */
enum { PMI_MAX_PORT_NAME = 256 };

typedef struct {
    const char *key;
    char *val;
} PMI_keyval_t;

#pragma GCC visibility push(default)

int PMI_Init(int *spawned);
int PMI_Initialized(int *initialized);
int PMI_Finalize(void);
int PMI_Abort(int exit_code, const char error_msg[]);

int PMI_Get_size(int *size);
int PMI_Get_rank(int *rank);
int PMI_Get_universe_size(int *size);
int PMI_Get_appnum(int *appnum);
int PMI_Get_clique_size(int *size);
int PMI_Get_clique_ranks(int ranks[], int length);

/* Each counts the NUL. */
int PMI_KVS_Get_name_length_max(int *length);
int PMI_KVS_Get_key_length_max(int *length);
int PMI_KVS_Get_value_length_max(int *length);
int PMI_Get_id_length_max(int *length);

int PMI_KVS_Get_my_name(char kvsname[], int length);
int PMI_Get_kvs_domain_id(char kvsname[], int length);
int PMI_Get_id(char kvsname[], int length);

int PMI_KVS_Put(const char kvsname[], const char key[], const char value[]);
int PMI_KVS_Commit(const char kvsname[]);
int PMI_Barrier(void);

/* PMI_ERR_INVALID_KEY if nobody put it. */
int PMI_KVS_Get(const char kvsname[], const char key[], char value[],
                int length);

/* errors gets an entry for each command. */
int PMI_Spawn_multiple(int count, const char *cmds[], const char **argvs[],
                       const int maxprocs[], const int info_keyval_sizesp[],
                       const PMI_keyval_t *info_keyval_vectors[],
                       int preput_keyval_size,
                       const PMI_keyval_t preput_keyval_vector[], int errors[]);
int PMI_Publish_name(const char service_name[], const char port[]);
int PMI_Unpublish_name(const char service_name[]);
int PMI_Lookup_name(const char service_name[], char port[]);

/* The wire protocol has none of these, so each fails, as RFC 13 allows. */
int PMI_KVS_Create(char kvsname[], int length);
int PMI_KVS_Destroy(const char kvsname[]);
int PMI_KVS_Iter_first(const char kvsname[], char key[], int key_len,
                       char val[], int val_len);
int PMI_KVS_Iter_next(const char kvsname[], char key[], int key_len, char val[],
                      int val_len);
int PMI_Parse_option(int num_args, char *args[], int *num_parsed,
                     PMI_keyval_t **keyvalp, int *size);
int PMI_Args_to_keyval(int *argcp, char *(*argvp)[], PMI_keyval_t **keyvalp,
                       int *size);
int PMI_Free_keyvals(PMI_keyval_t keyvalp[], int size);
int PMI_Get_options(char *str, int *length);

#pragma GCC visibility pop
