/* pmi1-check CHECK - uses libpmi as an MPI would. */
#include "bindings/pmi/pmi.h"
#include "require.h"

static int spawned, rank, size, value_max;
static char kvsname[64], key[64], value[2048], **arguments;

static void describe(void)
{
    int universe, appnum;

    REQUIRE(PMI_Get_universe_size(&universe) == 0 && universe >= size);
    REQUIRE(PMI_Get_appnum(&appnum) == 0);
    printf("%d/%d/%d/%d\n", rank, size, appnum, spawned);
}

static void clique(void)
{
    int count, ranks[16];

    REQUIRE(PMI_Get_clique_size(&count) == 0 && count <= 16);
    REQUIRE(PMI_Get_clique_ranks(ranks, count - 1) == PMI_ERR_INVALID_LENGTH);
    REQUIRE(PMI_Get_clique_ranks(ranks, count) == 0);
    printf("%d", rank);
    for (int i = 0; i < count; i++)
        printf("%c%d", i ? ',' : ':', ranks[i]);
    printf("\n");
}

static void lengths(void)
{
    int peer = (rank + 1) % size;

    for (int length = 0; length < value_max; length++) {
        snprintf(key, sizeof(key), "k%d-%d", rank, length);
        REQUIRE(PMI_KVS_Put(kvsname, key, value_of(rank, length)) == 0);
    }
    REQUIRE(PMI_KVS_Commit(kvsname) == 0 && PMI_Barrier() == 0);
    for (int length = 0; length < value_max; length++) {
        snprintf(key, sizeof(key), "k%d-%d", peer, length);
        REQUIRE(PMI_KVS_Get(kvsname, key, value, value_max) == 0);
        REQUIRE(strcmp(value, value_of(peer, length)) == 0);
    }
}

static void refusals(void)
{
    REQUIRE(PMI_KVS_Put(kvsname, "k", value_of(0, value_max)) ==
            PMI_ERR_INVALID_VAL_LENGTH);
    REQUIRE(PMI_KVS_Put(kvsname, "k", "two\nlines") == PMI_ERR_INVALID_VAL);
    REQUIRE(PMI_KVS_Put(kvsname, "k k", "v") == PMI_ERR_INVALID_KEY);
    REQUIRE(PMI_KVS_Put(NULL, "k", "v") == PMI_ERR_INVALID_ARG);
    REQUIRE(PMI_KVS_Get(kvsname, "k", value, value_max) == PMI_ERR_INVALID_KEY);
    REQUIRE(PMI_KVS_Put(kvsname, "k", "four") == 0);
    REQUIRE(PMI_KVS_Get(kvsname, "k", value, 4) == PMI_ERR_INVALID_LENGTH);
    REQUIRE(PMI_Get_id(value, 1) == PMI_ERR_INVALID_LENGTH);
    REQUIRE(PMI_Get_rank(NULL) == PMI_ERR_INVALID_ARG);
    REQUIRE(PMI_Lookup_name("nobody's", value) == PMI_FAIL);
    REQUIRE(PMI_KVS_Create(value, value_max) == PMI_FAIL);
}

static void give_up(void)
{
    if (rank == size - 1) {
        printf("last words");
        PMI_Abort(42, "two\nlines");
    }
    PMI_Barrier();
}

static void names(void)
{
    REQUIRE(PMI_Publish_name("my sea", "tag#0$a=b; c") == 0);
    REQUIRE(PMI_Lookup_name("my sea", value) == 0);
    REQUIRE(strcmp(value, "tag#0$a=b; c") == 0);
    REQUIRE(PMI_Lookup_name("my", value) == PMI_FAIL);
    REQUIRE(PMI_Unpublish_name("my sea") == 0);
    REQUIRE(PMI_Lookup_name("my sea", value) == PMI_FAIL);
}

/* Each child adds a line to the file "children". */
static void spawn(void)
{
    const char *commands[] = {arguments[0], arguments[0]};
    const char **argvs[] = {(const char *[]){"child", "a b", NULL},
                            (const char *[]){"child", "c", NULL}};
    int errors[] = {-1, -1};

    REQUIRE(PMI_Spawn_multiple(2, commands, argvs, (int[]){2, 1}, NULL, NULL, 1,
                               &(PMI_keyval_t){"gift", "x"}, errors) == 0);
    REQUIRE(errors[0] == 0 && errors[1] == 0);
}

static void child(void)
{
    REQUIRE(PMI_KVS_Get(kvsname, "gift", value, value_max) == 0);
    REQUIRE(freopen("children", "a", stdout) != NULL);
    printf("%s/%s/", value, arguments[2]);
    describe();
}

int main(int argc, char **argv)
{
    static const struct check checks[] = {
        {"describe", describe}, {"clique", clique}, {"lengths", lengths},
        {"refusals", refusals}, {"abort", give_up}, {"names", names},
        {"spawn", spawn},       {"child", child},   {0}};
    int initialized;

    arguments = argv;
    REQUIRE(PMI_Get_rank(&rank) == PMI_ERR_INIT);
    REQUIRE(PMI_Init(&spawned) == 0);
    REQUIRE(PMI_Initialized(&initialized) == 0 && initialized);
    REQUIRE(PMI_Get_rank(&rank) == 0 && PMI_Get_size(&size) == 0);
    REQUIRE(PMI_KVS_Get_value_length_max(&value_max) == 0);
    REQUIRE(PMI_KVS_Get_my_name(kvsname, sizeof(kvsname)) == 0);
    run_check(checks, argv[1]);
    REQUIRE(PMI_Finalize() == 0);
    REQUIRE(PMI_Barrier() == PMI_ERR_INIT);
    return 0;
}
