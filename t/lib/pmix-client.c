/* pmix-client MODE [ARG...] - a PMIx client, to run as the tasks of a job.
 * Any call that fails ends it with status 2. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t me, all;
static unsigned size;

#define MUST(call) must(call, #call)

static void must(pmix_status_t status, const char *what)
{
    if (status == PMIX_SUCCESS)
        return;
    fprintf(stderr, "%s: %s\n", what, PMIx_Error_string(status));
    exit(2);
}

static pmix_proc_t proc(const char *nspace, pmix_rank_t rank)
{
    pmix_proc_t made = {.rank = rank};

    snprintf(made.nspace, sizeof(made.nspace), "%s", nspace);
    return made;
}

static pmix_info_t info(const char *key, const void *data,
                        pmix_data_type_t type)
{
    pmix_info_t made = {0};

    PMIx_Info_load(&made, key, data, type);
    return made;
}

static pmix_value_t get(pmix_proc_t whose, const char *key)
{
    pmix_value_t *value;

    must(PMIx_Get(&whose, key, NULL, 0, &value), key);
    return *value;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void fence(const pmix_proc_t *procs, size_t count, bool collect)
{
    pmix_info_t option = info(PMIX_COLLECT_DATA, &collect, PMIX_BOOL);
    MUST(PMIx_Fence(procs, count, &option, 1));
}

/* A card is `length` times a letter that follows from the rank. */
static void put_card(size_t length)
{
    char *text = memset(calloc(1, length + 1), 'a' + (int)me.rank % 26, length);

    MUST(PMIx_Put(PMIX_GLOBAL, "card",
                  &(pmix_value_t){PMIX_STRING, {.string = text}}));
    MUST(PMIx_Commit());
    free(text);
}

static void check_card(pmix_proc_t whose, size_t length)
{
    const char *card = get(whose, "card").data.string;

    if (strlen(card) != length ||
        strspn(card, (char[]){(char)('a' + whose.rank % 26), 0}) != length)
        must(PMIX_ERR_BAD_PARAM, "a card");
}

/* RANK/SIZE/APP/LOCAL-RANK/LOCAL-PEERS */
static void describe(char **args)
{
    printf("%u/%u/%u/%u/%s\n", me.rank, size, get(me, PMIX_APPNUM).data.uint32,
           get(me, PMIX_LOCAL_RANK).data.uint16,
           get(all, PMIX_LOCAL_PEERS).data.string);
}

static void binding(char **args)
{
    printf("%u/%s/%s\n", me.rank, get(me, PMIX_CPUSET).data.string,
           get(me, PMIX_LOCALITY_STRING).data.string);
}

/* collect|direct|unfenced LENGTH */
static void exchange(char **args)
{
    put_card(number(args[1]));
    if (strcmp(args[0], "unfenced") != 0)
        fence(NULL, 0, strcmp(args[0], "collect") == 0);
    for (unsigned rank = 0; rank < size; rank++)
        check_card(proc(me.nspace, rank), number(args[1]));
    fence(NULL, 0, false);
}

/* The odd ranks exchange among themselves, and so do the even ones. */
static void halves(char **args)
{
    pmix_proc_t half[64];
    size_t count = 0;

    for (unsigned rank = me.rank % 2; rank < size; rank += 2)
        half[count++] = proc(me.nspace, rank);
    put_card(10);
    for (int round = 0; round < 3; round++)
        fence(half, count, true);
    while (count > 0)
        check_card(half[--count], 10);
}

static void fences(char **args)
{
    for (int round = number(args[0]); round > 0; round--)
        fence(NULL, 0, false);
}

static void peek(char **args)
{
    check_card(proc(me.nspace, number(args[0])), 10);
}

static void abort_last(char **args)
{
    if (me.rank == size - 1)
        PMIx_Abort(number(args[0]), "on purpose", NULL, 0);
    pause();
}

static void desert(char **args)
{
    exit(0);
}

/* NAME VALUE [once|lasting]; a VALUE that starts with a digit is a number. */
static void publish(char **args)
{
    pmix_persistence_t persistence = !args[2]          ? PMIX_PERSIST_APP
                                     : *args[2] == 'o' ? PMIX_PERSIST_FIRST_READ
                                                       : PMIX_PERSIST_INDEF;
    pmix_info_t data[] = {number(args[1])
                              ? info(args[0], &(int){number(args[1])}, PMIX_INT)
                              : info(args[0], args[1], PMIX_STRING),
                          info(PMIX_PERSISTENCE, &persistence, PMIX_PERSIST)};

    MUST(PMIx_Publish(data, 2));
}

static pmix_pdata_t find(const char *name, const char *timeout)
{
    pmix_info_t options[] = {
        info(PMIX_WAIT, &(bool){true}, PMIX_BOOL),
        info(PMIX_TIMEOUT, &(int){timeout ? number(timeout) : 0}, PMIX_INT)};
    pmix_pdata_t found = {0};

    snprintf(found.key, sizeof(found.key), "%s", name);
    MUST(PMIx_Lookup(&found, 1, timeout ? options : NULL, timeout ? 2 : 0));
    return found;
}

/* NAME [SECONDS-TO-WAIT] */
static void lookup(char **args)
{
    pmix_value_t value = find(args[0], args[1]).value;

    if (value.type == PMIX_INT)
        printf("the number %d\n", value.data.integer);
    else
        puts(value.data.string);
}

static void unpublish(char **args)
{
    MUST(PMIx_Unpublish(args, NULL, 0));
}

/* Connects our world with another, and reads all of its cards. */
static void meet(const char *other)
{
    pmix_proc_t both[] = {all, proc(other, PMIX_RANK_WILDCARD)};

    put_card(10);
    MUST(PMIx_Connect(both, 2, NULL, 0));
    unsigned others = get(both[1], PMIX_JOB_SIZE).data.uint32;
    for (unsigned rank = 0; rank < others; rank++)
        check_card(proc(other, rank), 10);
    fence(both, 2, false);
    MUST(PMIx_Disconnect(both, 2, NULL, 0));
    printf("%u met %u\n", size, others);
}

/* OUR-NAME THEIR-NAME */
static void connect_by_name(char **args)
{
    if (me.rank == 0)
        publish((char *[]){args[0], me.nspace, NULL});
    meet(find(args[1], "0").value.data.string);
}

static void meet_parent(char **args)
{
    meet(get(me, PMIX_PARENT_ID).data.proc->nspace);
}

/* COUNT SCRIPT [COUNT SCRIPT]... */
static void start(char **args, pmix_nspace_t child)
{
    char *program = getenv("SPAWN_COMMAND") ? getenv("SPAWN_COMMAND") : "sh";
    pmix_app_t apps[4];
    char *argvs[4][4];
    size_t count = 0;

    for (; *args; args += 2, count++) {
        memcpy(argvs[count], (char *[]){program, "-c", args[1], NULL},
               sizeof(*argvs));
        apps[count] =
            (pmix_app_t){program, argvs[count], .maxprocs = number(args[0])};
    }
    MUST(PMIx_Spawn(NULL, 0, apps, count, child));
}

static void spawn(char **args)
{
    start(args, (pmix_nspace_t){0});
}

static void spawn_and_meet(char **args)
{
    pmix_nspace_t child;

    start(args, child);
    meet(child);
}

static void shell(char **args)
{
    fflush(stdout);
    if (system(args[0]) != 0) /* NOLINT(cert-env33-c) */
        exit(2);
}

static const struct mode {
    const char *name;
    void (*run)(char **args);
} modes[] = {
    {"describe", describe},
    {"binding", binding},
    {"exchange", exchange},
    {"halves", halves},
    {"fences", fences},
    {"peek", peek},
    {"abort", abort_last},
    {"desert", desert},
    {"publish", publish},
    {"lookup", lookup},
    {"unpublish", unpublish},
    {"connect", connect_by_name},
    {"meet-parent", meet_parent},
    {"spawn", spawn},
    {"spawn-and-meet", spawn_and_meet},
    {"sh", shell},
    {0},
};

/* Several modes may follow one another, with "+" between them. */
int main(int argc, char **argv)
{
    MUST(PMIx_Init(&me, NULL, 0));
    all = proc(me.nspace, PMIX_RANK_WILDCARD);
    size = get(all, PMIX_JOB_SIZE).data.uint32;
    for (int first = 1, end = 1; first < argc; first = ++end) {
        const struct mode *mode = modes;
        while (end < argc && strcmp(argv[end], "+") != 0)
            end++;
        while (mode->name && strcmp(mode->name, argv[first]) != 0)
            mode++;
        argv[end] = NULL;
        if (!mode->name)
            return 64;
        mode->run(argv + first + 1);
    }
    MUST(PMIx_Finalize(NULL, 0));
    return 0;
}
