/* pmi2-check CHECK - uses a libpmi2 as an MPI would.  It has Slurm's header, so
 * running it on our library also checks the ABI. */
#include <slurm/pmi2.h>

#include "require.h"

static int spawned, rank, size, appnum, found, got;
static char jobid[64], key[64], value[PMI2_MAX_VALLEN], **arguments;

static void describe(void)
{
    printf("%d/%d/%d/%d\n", rank, size, appnum, spawned);
}

static void mapping(void)
{
    int universe[2];

    REQUIRE(PMI2_Info_GetJobAttrIntArray("universeSize", universe, 2, &got,
                                         &found) == 0);
    REQUIRE(found && got == 1 && universe[0] >= size);
    REQUIRE(PMI2_Info_GetJobAttr("none", value, sizeof(value), &found) == 0 &&
            !found);
    REQUIRE(PMI2_Info_GetJobAttr("PMI_process_mapping", value, sizeof(value),
                                 &found) == 0 &&
            found);
    if (rank == 0)
        puts(value);
}

static void lengths(void)
{
    int peer = (rank + 1) % size;

    for (int length = 0; length < PMI2_MAX_VALLEN; length++) {
        snprintf(key, sizeof(key), "k%d-%d", rank, length);
        REQUIRE(PMI2_KVS_Put(key, value_of(rank, length)) == 0);
    }
    REQUIRE(PMI2_KVS_Fence() == 0);
    for (int length = 0; length < PMI2_MAX_VALLEN; length++) {
        snprintf(key, sizeof(key), "k%d-%d", peer, length);
        REQUIRE(PMI2_KVS_Get(jobid, peer, key, value, sizeof(value), &got) ==
                0);
        REQUIRE(got == length && strcmp(value, value_of(peer, length)) == 0);
    }
    REQUIRE(PMI2_KVS_Get(jobid, peer, key, value, 10, &got) == 0);
    REQUIRE(got == 1 - PMI2_MAX_VALLEN);
    REQUIRE(PMI2_KVS_Get(jobid, peer, "none", value, sizeof(value), &got) != 0);
    REQUIRE(PMI2_KVS_Put("big", value_of(0, PMI2_MAX_VALLEN + 1)) != 0);
}

/* Each even rank leads the next. */
static void leader(void)
{
    snprintf(key, sizeof(key), "%d", rank);
    if (rank % 2 == 0)
        REQUIRE(PMI2_Info_PutNodeAttr("leader", key) == 0);
    REQUIRE(PMI2_Info_GetNodeAttr("leader", value, sizeof(value), &found, 1) ==
                0 &&
            found);
    printf("%d:%s\n", rank, value);
}

static void hopeless(void)
{
    if (rank == 0)
        REQUIRE(PMI2_Info_GetNodeAttr("none", value, sizeof(value), &found,
                                      1) != 0);
    REQUIRE(PMI2_KVS_Fence() == 0);
}

static void give_up(void)
{
    if (rank == size - 1)
        PMI2_Abort(1, "one; two");
    PMI2_KVS_Fence();
}

static void names(void)
{
    REQUIRE(PMI2_Nameserv_publish("my sea", NULL, "tag#0$a=b; c") == 0);
    REQUIRE(PMI2_Nameserv_lookup("my sea", NULL, value, sizeof(value)) == 0);
    REQUIRE(strcmp(value, "tag#0$a=b; c") == 0);
    REQUIRE(PMI2_Nameserv_unpublish("my sea", NULL) == 0);
    REQUIRE(PMI2_Nameserv_lookup("my sea", NULL, value, sizeof(value)) != 0);
}

/* Each child adds a line to the file "children". */
static void spawn(void)
{
    const char *commands[] = {arguments[0], arguments[0]};
    const char **argvs[] = {(const char *[]){"child", "a;b"},
                            (const char *[]){"child", "c"}};
    const MPID_Info *gifts[] = {&(MPID_Info){.key = "gift", .value = "x"}};
    int errors[3];

    REQUIRE(PMI2_Job_Spawn(2, commands, (int[]){2, 2}, argvs, (int[]){2, 1},
                           NULL, NULL, 1, gifts, value, sizeof(value),
                           errors) == 0);
    REQUIRE(*value && strcmp(value, jobid) != 0);
}

static void child(void)
{
    REQUIRE(PMI2_KVS_Get(jobid, PMI2_ID_NULL, "gift", value, sizeof(value),
                         &got) == 0);
    REQUIRE(freopen("children", "a", stdout) != NULL);
    printf("%s/%s/", value, arguments[2]);
    describe();
}

int main(int argc, char **argv)
{
    static const struct check checks[] = {
        {"describe", describe}, {"mapping", mapping},
        {"lengths", lengths},   {"leader", leader},
        {"hopeless", hopeless}, {"abort", give_up},
        {"names", names},       {"spawn", spawn},
        {"child", child},       {0}};

    arguments = argv;
    REQUIRE(!PMI2_Initialized());
    REQUIRE(PMI2_Init(&spawned, &size, &rank, &appnum) == 0);
    REQUIRE(PMI2_Job_GetId(jobid, sizeof(jobid)) == 0);
    run_check(checks, argv[1]);
    REQUIRE(PMI2_Finalize() == 0);
    return 0;
}
