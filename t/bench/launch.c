/* launch - times a start over ssh beside hydra's, on the same hosts.
 *
 * Run it in `t/testcluster run 64 --ssh`; `make bench` does. */
#include <stdlib.h>

#include "measure.h"

#define HOSTFILE "/run/testcluster/hostfile"

int main(void)
{
    const struct row row = {
        "flux start --hostfile true, 64 hosts",
        {run_once,
         ARGV("src/cmd/flux", "start", "--hostfile", HOSTFILE, "/bin/true")},
        {run_once,
         ARGV("mpiexec.hydra", "-f", HOSTFILE, "-n", "64", "/bin/true")},
        5,
        TIME,
        1.2};

    return measure(&row) ? EXIT_SUCCESS : EXIT_FAILURE;
}
