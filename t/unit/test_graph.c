#include "check.h"

#include "common/topology/graph.h"

/* Two packages of two cores, each with a GPU that shows as two devices.  The
 * second package has the lower PCI address, and a network card too. */
#define TWO_GPUS "HWLOC_XMLFILE", SOURCEDIR "/t/unit/two-gpus.xml"
#define SYNTHETIC "HWLOC_SYNTHETIC", "package:2 l3:2 core:2 pu:2"
#define THIS_HOST "HWLOC_THISSYSTEM", "1"

static struct graph *discover(const char *variable, const char *value)
{
    setenv(variable, value, 1);
    AUTO(json) json_t *json = graph_discover(&err);
    unsetenv(variable);
    assert_made(json);

    struct graph *graph = graph_decode(json, &err);
    assert_made(graph);
    return graph;
}

static void finds_cores_and_domains_with_the_smallest_first(void **state)
{
    static const struct {
        enum level level;
        const char *cores;
    } domains[] = {
        {LEVEL_L3CACHE, "0-1"}, {LEVEL_L3CACHE, "2-3"}, {LEVEL_L3CACHE, "4-5"},
        {LEVEL_L3CACHE, "6-7"}, {LEVEL_PACKAGE, "0-3"}, {LEVEL_PACKAGE, "4-7"},
        {LEVEL_NUMA, "0-7"},
    };
    AUTO(graph) struct graph *graph = discover(SYNTHETIC);

    assert_true(graph->simulated);
    assert_int_equal(graph->ncores, 8);
    assert_ids(&graph->cpus[7], "14-15");
    assert_int_equal(graph->ngpus, 0);
    assert_int_equal(graph->ndomains, ARRAY_SIZE(domains));
    for (size_t i = 0; i < ARRAY_SIZE(domains); i++) {
        assert_int_equal(graph->domains[i].level, domains[i].level);
        assert_ids(&graph->domains[i].cores, domains[i].cores);
    }
}

static void a_cache_of_one_core_is_no_domain_but_is_known(void **state)
{
    AUTO(json) json_t *json = graph_imagine("l2:2 l1:2 core:1 pu:2", &err);
    AUTO(graph) struct graph *graph = graph_decode(json, &err);

    assert_int_equal(graph->domains[0].level, LEVEL_L2CACHE);
    assert_ids(&graph->own_cache[LEVEL_L1CACHE], "0-3");
    assert_ids(&graph->own_cache[LEVEL_L2CACHE], "");
}

static void another_machine_is_a_file_or_a_description(void **state)
{
    AUTO(json) json_t *json =
        graph_imagine(SOURCEDIR "/t/unit/two-gpus.xml", &err);

    assert_int_equal(json_array_size(json_object_get(json, "gpus")), 2);
    assert_not_made(graph_imagine("core:x", &err), "neither a file nor");
    assert_not_made(graph_imagine("none.xml", &err), "cannot read none.xml");
    assert_not_made(graph_imagine(SOURCEDIR "/LICENSE", &err), "not an hwloc");
}

static void cpus_stand_in_for_cores_where_there_are_none(void **state)
{
    AUTO(graph) struct graph *graph =
        discover("HWLOC_SYNTHETIC", "package:1 pu:3");

    assert_int_equal(graph->ncores, 3);
    assert_ids(&graph->cpus[2], "2");
}

static void
finds_each_gpu_once_in_pci_order_with_its_nearest_cores(void **state)
{
    AUTO(graph) struct graph *graph = discover(TWO_GPUS);

    assert_int_equal(graph->ngpus, 2);
    assert_string_equal(graph->gpus[0].pci_address, "0000:03:00.0");
    assert_ids(&graph->gpus[0].cores, "2-3");
    assert_string_equal(graph->gpus[1].pci_address, "0000:81:00.0");
    assert_ids(&graph->gpus[1].cores, "0-1");
}

static void memory_is_in_whole_gibibytes(void **state)
{
    AUTO(graph) struct graph *graph = discover(TWO_GPUS);

    assert_int_equal(graph->ndomains, 4);
    for (size_t i = 0; i < graph->ndomains; i++)
        assert_int_equal(graph->domains[i].bytes, 8LL << 30);
}

static char *usable_gpus(const struct graph *graph, const char *visible)
{
    AUTO(idset) struct idset cores = {0}, gpus = {0};

    if (visible)
        setenv("CUDA_VISIBLE_DEVICES", visible, 1);
    else
        unsetenv("CUDA_VISIBLE_DEVICES");
    int result = graph_find_usable(graph, &cores, &gpus, &err);
    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_ids(&cores, "0-3");
    return result < 0 ? NULL : idset_encode(&gpus);
}

static void cuda_visible_devices_is_read_as_cuda_reads_it(void **state)
{
    static const struct example examples[] = {
        {NULL, "0-1"}, {"1", "1"},     {"1, 0", "0-1"},    {"", ""},
        {"-1", ""},    {"1,2,0", "1"}, {"NoDevFiles", ""},
    };
    AUTO(graph) struct graph *graph = discover(TWO_GPUS);

    FOREACH (each, examples)
        assert_text(usable_gpus(graph, each->input), each->result);
    assert_not_made(usable_gpus(graph, "GPU-8932f937"), "by UUID");
}

static int bind_to(const struct graph *graph, const struct idset *cores)
{
    AUTO(idset) struct idset cpus = {0};

    graph_find_cpus(graph, cores, &cpus);
    return graph_bind(graph, &cpus, &err);
}

static void a_bound_process_may_use_only_its_cores(void **state)
{
    AUTO(graph) struct graph *graph = discover(THIS_HOST);
    AUTO(idset) struct idset all = {0}, one = {0}, after = {0}, gpus = {0};

    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_ok(graph_find_usable(graph, &all, &gpus, &err));
    idset_add(&one, idset_next(&all, IDSET_NONE));
    assert_ok(bind_to(graph, &one));
    assert_ok(graph_find_usable(graph, &after, &gpus, &err));
    assert_true(idset_equal(&after, &one));
    assert_ok(bind_to(graph, &all));

    idset_add(&one, (int)graph->ncores);
    assert_ok(bind_to(graph, &one)); /* a core that is not there adds nothing */
}

static void refuses_a_malformed_graph(void **state)
{
    static const struct example examples[] = {
        {"{'cores':[1]}", "Expected string"},
        {"{'cores':['x']}", "not a set of ids"},
        {"{'domains':[{'type':'Package'}]}", "cores"},
        {"{'gpus':[{'cores':'0'}]}", "pci"},
    };
    FOREACH (each, examples) {
        AUTO(json) json_t *json =
            parse("{'cores':[],'domains':[],'gpus':[],'simulated':true}");
        json_object_update_new(json, parse(each->input));
        assert_not_made(graph_decode(json, &err), each->result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_cores_and_domains_with_the_smallest_first),
        cmocka_unit_test(a_cache_of_one_core_is_no_domain_but_is_known),
        cmocka_unit_test(another_machine_is_a_file_or_a_description),
        cmocka_unit_test(cpus_stand_in_for_cores_where_there_are_none),
        cmocka_unit_test(
            finds_each_gpu_once_in_pci_order_with_its_nearest_cores),
        cmocka_unit_test(memory_is_in_whole_gibibytes),
        cmocka_unit_test(cuda_visible_devices_is_read_as_cuda_reads_it),
        cmocka_unit_test(a_bound_process_may_use_only_its_cores),
        cmocka_unit_test(refuses_a_malformed_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
