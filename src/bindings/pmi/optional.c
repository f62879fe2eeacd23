/* optional.c - what RFC 13 lets a library define only to fail. */
#include "bindings/pmi/pmi.h"

int PMI_KVS_Create(char kvsname[], int length)
{
    return PMI_FAIL;
}

int PMI_KVS_Destroy(const char kvsname[])
{
    return PMI_FAIL;
}

int PMI_KVS_Iter_first(const char kvsname[], char key[], int key_len,
                       char val[], int val_len)
{
    return PMI_FAIL;
}

int PMI_KVS_Iter_next(const char kvsname[], char key[], int key_len, char val[],
                      int val_len)
{
    return PMI_FAIL;
}

int PMI_Parse_option(int num_args, char *args[], int *num_parsed,
                     PMI_keyval_t **keyvalp, int *size)
{
    return PMI_FAIL;
}

int PMI_Args_to_keyval(int *argcp, char *(*argvp)[], PMI_keyval_t **keyvalp,
                       int *size)
{
    return PMI_FAIL;
}

int PMI_Free_keyvals(PMI_keyval_t keyvalp[], int size)
{
    return PMI_FAIL;
}

int PMI_Get_options(char *str, int *length)
{
    return PMI_FAIL;
}
