/* pmi2.h - the PMI-2 API, with the ABI of Slurm's libpmi2.so.0.
 *
 * Threads may call it, and take turns.  Without PMI_FD a process is a job of
 * one, with keys and node attributes but no names or spawn. */
#pragma once

enum {
    PMI2_SUCCESS = 0,
    PMI2_FAIL = -1,
    PMI2_ERR_INIT = 1,
    PMI2_ERR_NOMEM = 2,
    PMI2_ERR_INVALID_ARG = 3,
    PMI2_ERR_INVALID_KEY = 4,
    PMI2_ERR_INVALID_KEY_LENGTH = 5,
    PMI2_ERR_INVALID_VAL = 6,
    PMI2_ERR_INVALID_VAL_LENGTH = 7,
    PMI2_ERR_INVALID_LENGTH = 8,
};

/* Each counts the NUL. */
enum { PMI2_MAX_KEYLEN = 64, PMI2_MAX_VALLEN = 1024 };

enum { PMI2_ID_NULL = -1 };

/* Only the key and the value are read. */
struct MPID_Info {
    int handle, pobj_mutex, ref_count;
    struct MPID_Info *next;
    char *key, *value;
};

struct PMI2_Connect_comm;

#pragma GCC visibility push(default)

int PMI2_Init(int *spawned, int *size, int *rank, int *appnum);
int PMI2_Initialized(void);
int PMI2_Finalize(void);

/* Ends the job, with flag as its exit code, or 1 if that is 0. */
int PMI2_Abort(int flag, const char msg[]);

int PMI2_Job_GetId(char jobid[], int jobid_size);
int PMI2_Job_GetRank(int *rank);
int PMI2_Info_GetSize(int *size); /* of the job */

int PMI2_KVS_Put(const char key[], const char value[]);
int PMI2_KVS_Fence(void);

/* A value that does not fit is cut, and *vallen is then minus its length.
 * Every other call refuses to cut a result. */
int PMI2_KVS_Get(const char *jobid, int src_pmi_id, const char key[],
                 char value[], int maxvalue, int *vallen);

int PMI2_Info_PutNodeAttr(const char name[], const char value[]);
int PMI2_Info_GetNodeAttr(const char name[], char value[], int valuelen,
                          int *found, int waitfor);
int PMI2_Info_GetJobAttr(const char name[], char value[], int valuelen,
                         int *found);

/* For an attribute like "1,2,3": up to arraylen of its numbers. */
int PMI2_Info_GetNodeAttrIntArray(const char name[], int array[], int arraylen,
                                  int *outlen, int *found);
int PMI2_Info_GetJobAttrIntArray(const char name[], int array[], int arraylen,
                                 int *outlen, int *found);

/* The info is ignored. */
int PMI2_Nameserv_publish(const char service_name[],
                          const struct MPID_Info *info_ptr, const char port[]);
int PMI2_Nameserv_unpublish(const char service_name[],
                            const struct MPID_Info *info_ptr);
int PMI2_Nameserv_lookup(const char service_name[],
                         const struct MPID_Info *info_ptr, char port[],
                         int port_len);

/* errors gets an entry for each command. */
int PMI2_Job_Spawn(int count, const char *cmds[], int argcs[],
                   const char **argvs[], const int maxprocs[],
                   const int info_keyval_sizes[],
                   const struct MPID_Info *info_keyval_vectors[],
                   int preput_keyval_size,
                   const struct MPID_Info *preput_keyval_vector[], char jobid[],
                   int jobid_size, int errors[]);

/* Both fail: a job cannot read another's keys. */
int PMI2_Job_Connect(const char jobid[], struct PMI2_Connect_comm *conn);
int PMI2_Job_Disconnect(const char jobid[]);

#pragma GCC visibility pop
