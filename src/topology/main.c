/* flux-topology [SOURCE] - prints a graph's JSON, or else fails and prints why.
 * It is how a program that does not link hwloc gets one; see graph_describe. */
#include "common/topology/graph.h"

int main(int argc, char **argv)
{
    struct error err;
    AUTO(json) json_t *json =
        argc > 1 ? graph_imagine(argv[1], &err) : graph_discover(&err);
    AUTO(free) char *text = json ? json_print(json) : NULL;

    fputs(text ? text : err.text, stdout);
    return json && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
