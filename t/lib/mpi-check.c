/* mpi-check [abort|pause] - passes a large message round a ring, and prints
 * RANK/SIZE/RANKS-ON-THIS-NODE.  Before that:
 *
 *     abort  the last rank says its last words, and aborts with 42
 *     pause  each adds its pid to the file "paused", and waits for "go" */
#include <mpi.h>
#include <unistd.h>

#include "require.h"

/* Past the eager limit of common transports. */
enum { COUNT = 256 * 1024 };

static void pass_round_ring(int rank, int size)
{
    static int out[COUNT], in[COUNT];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;

    for (int i = 0; i < COUNT; i++)
        out[i] = rank + i;
    MPI_Sendrecv(out, COUNT, MPI_INT, next, 0, in, COUNT, MPI_INT, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        REQUIRE(in[i] == previous + i);
}

static void pause_until_told(void)
{
    FILE *paused = fopen("paused", "a");

    REQUIRE(paused && fprintf(paused, "%d\n", getpid()) > 0);
    fclose(paused);
    while (access("go", F_OK) < 0)
        usleep(20000);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    int rank, size, neighbours;
    MPI_Comm node;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(mode, "abort") == 0 && rank == size - 1) {
        fputs("last words\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 42);
    }
    /* MPICH 3 exits without waiting, and peers that notice would abort too. */
    while (strcmp(mode, "abort") == 0)
        pause();
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                        &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    if (strcmp(mode, "pause") == 0)
        pause_until_told();

    pass_round_ring(rank, size);
    printf("%d/%d/%d\n", rank, size, neighbours);
    MPI_Finalize();
    return 0;
}
