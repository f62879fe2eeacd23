/* mpi-check [CODE] - passes a large message round a ring, and prints
 * RANK/SIZE/RANKS-ON-THIS-NODE.  With CODE, the last rank aborts instead. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Past the eager limit of common transports. */
enum { COUNT = 256 * 1024 };

static int ring_is_sound(int rank, int size)
{
    static int out[COUNT], in[COUNT];
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;

    for (int i = 0; i < COUNT; i++)
        out[i] = rank + i;
    MPI_Sendrecv(out, COUNT, MPI_INT, next, 0, in, COUNT, MPI_INT, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        if (in[i] != previous + i)
            return 0;
    return 1;
}

int main(int argc, char **argv)
{
    int rank, size, neighbours;
    MPI_Comm node;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1 && rank == size - 1)
        MPI_Abort(MPI_COMM_WORLD, (int)strtol(argv[1], NULL, 10));
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                        &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);

    int sound = ring_is_sound(rank, size);
    printf("%d/%d/%d\n", rank, size, neighbours);
    MPI_Finalize();
    return !sound;
}
