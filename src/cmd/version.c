/* Tools take the first dotted number here for the Flux release, and look for
 * hwloc among the build options. */
#include "cmd/command.h"
#include "common/base/install.h"

static int run(struct cli *cli)
{
    cli_next(cli);
    cli_expect(cli, 0, 0);
    printf("commands: %s\n", FLUX_COMPATIBLE_VERSION);
    printf("efflux: %s\n", PACKAGE_VERSION);
    printf("build-options: +hwloc==%s\n", BUILT_WITH_HWLOC);
    return 0;
}

const struct command version_command = {
    "version", "", "Show the Flux release that Efflux matches, and its own",
    .run = run};
