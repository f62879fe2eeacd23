/* shmem-check - each PE writes its number to the next, and prints
 * PE/COUNT/WHAT-IT-GOT. */
#include <shmem.h>
#include <stdio.h>

int main(void)
{
    shmem_init();
    int pe = shmem_my_pe(), count = shmem_n_pes();
    int *inbox = shmem_malloc(sizeof(*inbox));

    shmem_int_p(inbox, pe, (pe + 1) % count);
    shmem_barrier_all();
    printf("%d/%d/%d\n", pe, count, *inbox);
    shmem_free(inbox);
    shmem_finalize();
    return 0;
}
