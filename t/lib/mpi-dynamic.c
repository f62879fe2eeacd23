/* mpi-dynamic - the parts of MPI that need more of a launcher than start-up.
 * If the call in question returns an error, it prints "refused".
 *
 *     spawn COUNT...  spawns one program for each count, and prints for each
 *                     child RANK/SIZE/APPNUM/ARGUMENT/PARENTS/JOB, where JOB is
 *                     "same" or "new"
 *     publish PORT    publishes it as "service", makes the file "published",
 *                     and withdraws it once there is a file "go"
 *     lookup          prints the port of "service"
 *     accept          publishes a real port, and prints the size of both jobs
 *     connect         is the other job */
#include <mpi.h>
#include <unistd.h>

#include "require.h"

enum { PROGRAMS_MAX = 4, REPORT_MAX = 64 };

static char **arguments;
static int rank, size;

static int granted(int result)
{
    if (result != MPI_SUCCESS && rank == 0)
        puts("refused");
    return result == MPI_SUCCESS;
}

/* Spawning */

static void report_to(MPI_Comm parent)
{
    const char *job = getenv("FLUX_JOB_ID");
    char report[REPORT_MAX];
    int *appnum, known, parents;

    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &known);
    MPI_Comm_remote_size(parent, &parents);
    REQUIRE(job && known);
    snprintf(report, sizeof(report), "%d/%d/%d/%s/%d/%s", rank, size, *appnum,
             arguments[1], parents,
             strcmp(job, arguments[2]) == 0 ? "same" : "new");
    MPI_Send(report, REPORT_MAX, MPI_CHAR, parents - 1, 0, parent);
    MPI_Comm_disconnect(&parent);
}

static void hear_from(MPI_Comm children)
{
    char report[REPORT_MAX];
    int count;

    MPI_Comm_remote_size(children, &count);
    for (int child = 0; rank == size - 1 && child < count; child++) {
        MPI_Recv(report, REPORT_MAX, MPI_CHAR, child, 0, children,
                 MPI_STATUS_IGNORE);
        puts(report);
    }
    MPI_Comm_disconnect(&children);
}

static void spawn(void)
{
    char *job = getenv("FLUX_JOB_ID"), *commands[PROGRAMS_MAX];
    char *words[PROGRAMS_MAX][3] = {
        {"a", job}, {"b", job}, {"c", job}, {"d", job}};
    char **argvs[PROGRAMS_MAX];
    MPI_Info infos[PROGRAMS_MAX];
    int counts[PROGRAMS_MAX], n = 0;
    MPI_Comm children;

    for (; n < PROGRAMS_MAX && arguments[n + 2]; n++) {
        commands[n] = arguments[0];
        argvs[n] = words[n];
        counts[n] = (int)strtol(arguments[n + 2], NULL, 10);
        infos[n] = MPI_INFO_NULL;
    }
    if (granted(n == 1 ? MPI_Comm_spawn(commands[0], argvs[0], counts[0],
                                        infos[0], 0, MPI_COMM_WORLD, &children,
                                        MPI_ERRCODES_IGNORE)
                       : MPI_Comm_spawn_multiple(
                             n, commands, argvs, counts, infos, 0,
                             MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE)))
        hear_from(children);
}

/* Names */

static void announce(const char *port)
{
    REQUIRE(MPI_Publish_name("service", MPI_INFO_NULL, port) == MPI_SUCCESS);
    FILE *published = fopen("published", "w");
    REQUIRE(published && fclose(published) == 0);
}

static void publish(void)
{
    announce(arguments[2]);
    while (access("go", F_OK) < 0)
        usleep(20000);
    granted(MPI_Unpublish_name("service", MPI_INFO_NULL, arguments[2]));
}

static void lookup(void)
{
    char port[MPI_MAX_PORT_NAME] = "";

    if (granted(MPI_Lookup_name("service", MPI_INFO_NULL, port)))
        puts(port);
}

static void count_heads(MPI_Comm peers)
{
    MPI_Comm all;
    int one = 1, heads = 0;

    REQUIRE(MPI_Intercomm_merge(peers, 0, &all) == MPI_SUCCESS);
    MPI_Allreduce(&one, &heads, 1, MPI_INT, MPI_SUM, all);
    printf("%d\n", heads);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&peers);
}

static void accept_job(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm peers;

    if (rank == 0) {
        if (!granted(MPI_Open_port(MPI_INFO_NULL, port)))
            return;
        announce(port);
    }
    if (granted(
            MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &peers)))
        count_heads(peers);
}

static void connect_job(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm peers;

    REQUIRE(MPI_Lookup_name("service", MPI_INFO_NULL, port) == MPI_SUCCESS);
    if (granted(
            MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &peers)))
        count_heads(peers);
}

int main(int argc, char **argv)
{
    static const struct check checks[] = {
        {"spawn", spawn},       {"publish", publish},     {"lookup", lookup},
        {"accept", accept_job}, {"connect", connect_job}, {0}};
    MPI_Comm parent;

    MPI_Init(&argc, &argv);
    arguments = argv;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        report_to(parent);
    } else {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        run_check(checks, argv[1]);
    }
    fflush(stdout);
    MPI_Finalize();
    return 0;
}
