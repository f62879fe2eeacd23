/* discover.c - turns what hwloc finds into a graph. */
#include <hwloc.h>

#include "common/base/env.h"
#include "common/base/text.h"
#include "common/topology/graph.h"

DEFINE_AUTO(hwloc, hwloc_topology_t, hwloc_topology_destroy)

/* hwloc's plugins and its PCI scan take ten times as long as all the rest, and
 * only GPUs need them.  No program can use a GPU without its device file. */
static bool may_have_gpus(void)
{
    static const char *const devices[] = {"/dev/nvidiactl", "/dev/kfd",
                                          "/dev/dxg", "/dev/dri"};

    for (size_t i = 0; i < ARRAY_SIZE(devices); i++)
        if (access(devices[i], F_OK) == 0)
            return true;
    return getenv("HWLOC_XMLFILE") != NULL;
}

static int init(hwloc_topology_t *topology, bool with_plugins)
{
    bool hide = !with_plugins && !getenv("HWLOC_PLUGINS_PATH");

    if (hide)
        setenv("HWLOC_PLUGINS_PATH", "", 1);
    int result = hwloc_topology_init(topology);
    if (hide)
        unsetenv("HWLOC_PLUGINS_PATH");
    return result;
}

/* Left to itself, hwloc would pass over a bad one and describe this machine. */
static int choose_source(hwloc_topology_t topology, struct error *err)
{
    const char *synthetic = getenv_or("HWLOC_SYNTHETIC", NULL);
    const char *xml = getenv_or("HWLOC_XMLFILE", NULL);

    if (synthetic) {
        if (hwloc_topology_set_synthetic(topology, synthetic) < 0)
            return fail(err, "HWLOC_SYNTHETIC: hwloc cannot read '%s'",
                        synthetic);
    } else if (xml && (access(xml, R_OK) < 0 ||
                       hwloc_topology_set_xml(topology, xml) < 0)) {
        return fail(err, "HWLOC_XMLFILE: hwloc cannot read %s: %m", xml);
    }
    return 0;
}

static int choose_other(hwloc_topology_t topology, const char *source,
                        struct error *err)
{
    if (access(source, F_OK) < 0 && strchr(source, ':') && !strchr(source, '/'))
        return hwloc_topology_set_synthetic(topology, source) == 0
                   ? 0
                   : fail(err,
                          "'%s' is neither a file nor a synthetic topology "
                          "like 'package:2 core:4 pu:2'",
                          source);
    if (access(source, R_OK) < 0)
        return fail(err, "cannot read %s: %m", source);
    if (hwloc_topology_set_xml(topology, source) < 0)
        return fail(err, "%s is not an hwloc XML file", source);
    return 0;
}

/* source is NULL for this node. */
static hwloc_topology_t load(const char *source, struct error *err)
{
    AUTO(hwloc) hwloc_topology_t topology = NULL;
    bool gpus = source || may_have_gpus();

    if (init(&topology, gpus && !source && !getenv("HWLOC_XMLFILE")) < 0)
        return fail_null(err, "cannot start hwloc: %m");
    if ((source ? choose_other(topology, source, err)
                : choose_source(topology, err)) < 0)
        return NULL;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (gpus) {
        hwloc_topology_set_io_types_filter(topology,
                                           HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
        /* This component opens X displays, which can hang. */
        hwloc_topology_set_components(
            topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "gl");
    }
    if (hwloc_topology_load(topology) < 0)
        return source ? fail_null(err, "%s is not an hwloc XML file", source)
                      : fail_null(err, "hwloc cannot discover this node: %m");
    return STEAL(topology);
}

/* Some virtual machines show CPUs but no cores. */
static int core_depth(hwloc_topology_t topology)
{
    return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

static void find_cores(hwloc_topology_t topology, hwloc_obj_t around,
                       struct idset *cores)
{
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_inside_cpuset_by_depth(
              topology, around->cpuset, core_depth(topology), core));)
        idset_add(cores, (int)core->logical_index);
}

static json_t *list_cores(hwloc_topology_t topology)
{
    json_t *list = json_array();

    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_depth(topology, core_depth(topology),
                                             core));) {
        AUTO(free) char *cpus = NULL;
        hwloc_bitmap_list_asprintf(&cpus, core->cpuset);
        json_array_append_new(list, json_string(cpus));
    }
    return list;
}

/* Inserts before the first element whose "order" is greater. */
static void insert_in_order(json_t *list, json_t *item, json_int_t order)
{
    size_t index = json_array_size(list);

    while (index > 0 && json_integer_value(json_object_get(
                            json_array_get(list, index - 1), "order")) > order)
        index--;
    json_object_set_new(item, "order", json_integer(order));
    json_array_insert_new(list, index, item);
}

static json_t *list_domains(hwloc_topology_t topology)
{
    static const hwloc_obj_type_t types[] = {
        HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE,
        HWLOC_OBJ_NUMANODE, HWLOC_OBJ_PACKAGE};
    json_t *list = json_array();

    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(
                                             topology, types[i], object));) {
            AUTO(idset) struct idset cores = {0};
            bool cache = hwloc_obj_type_is_cache(types[i]);
            uint64_t bytes =
                cache ? object->attr->cache.size : object->total_memory;
            find_cores(topology, object, &cores);
            if (cache && idset_count(&cores) < 2)
                continue;
            /* In whole GiB, or nodes that are built alike would differ by
             * what their kernels reserve. */
            if (!cache)
                bytes = bytes >> 30 << 30;
            insert_in_order(list,
                            xpack("{s:s s:o s:I}", "type",
                                  hwloc_obj_type_string(types[i]), "cores",
                                  idset_to_json(&cores), "bytes",
                                  (json_int_t)bytes),
                            idset_count(&cores));
        }
    }
    return list;
}

static json_t *list_own_caches(hwloc_topology_t topology)
{
    json_t *by_type = json_object();

    for (int type = HWLOC_OBJ_L1CACHE; type <= HWLOC_OBJ_L3CACHE; type++) {
        AUTO(idset) struct idset owners = {0};
        for (hwloc_obj_t cache = NULL;
             (cache = hwloc_get_next_obj_by_type(topology, type, cache));) {
            AUTO(idset) struct idset cores = {0};
            find_cores(topology, cache, &cores);
            if (idset_count(&cores) == 1)
                idset_unite(&owners, &cores);
        }
        if (!idset_empty(&owners))
            json_object_set_new(by_type, hwloc_obj_type_string(type),
                                idset_to_json(&owners));
    }
    return by_type;
}

/* Each maker's software numbers only its own GPUs, so a node has those of the
 * first of these that it has any of. */
static const struct maker {
    const char *name;
    unsigned short pci_id; /* 0: any */
    const char *device;    /* that its driver makes */
} makers[] = {{"nvidia", 0x10de, "/dev/nvidiactl"},
              {"amd", 0x1002, "/dev/kfd"},
              {"other"}};

/* One GPU shows as several devices (CUDA, NVML, OpenCL) on one PCI device. */
static bool is_gpu(hwloc_topology_t topology, hwloc_obj_t pci,
                   const struct maker *maker)
{
    enum { DISPLAY = 0x03, ACCELERATOR = 0x12 };
    int class = pci->attr->pcidev.class_id >> 8;

    if (maker->pci_id && maker->pci_id != pci->attr->pcidev.vendor_id)
        return false;
    for (hwloc_obj_t device = pci->io_first_child; device;
         device = device->next_sibling) {
        if (device->type != HWLOC_OBJ_OS_DEVICE || !device->name)
            continue;
        if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_COPROC ||
            text_after(device->name, "nvml") ||
            text_after(device->name, "rsmi"))
            return true;
    }
    /* A distribution's hwloc has no CUDA or ROCm plugin, so go by the class. */
    return maker->device && (class == DISPLAY || class == ACCELERATOR) &&
           (!hwloc_topology_is_thissystem(topology) ||
            access(maker->device, F_OK) == 0);
}

static json_t *list_gpus_of(hwloc_topology_t topology,
                            const struct maker *maker)
{
    json_t *list = json_array();

    for (hwloc_obj_t pci = NULL;
         (pci = hwloc_get_next_pcidev(topology, pci));) {
        const struct hwloc_pcidev_attr_s *at = &pci->attr->pcidev;
        AUTO(idset) struct idset cores = {0};
        if (!is_gpu(topology, pci, maker))
            continue;
        find_cores(topology, hwloc_get_non_io_ancestor_obj(topology, pci),
                   &cores);
        insert_in_order(list,
                        xpack("{s:s s:o s:o}", "maker", maker->name, "pci",
                              json_sprintf("%04x:%02x:%02x.%x", at->domain,
                                           at->bus, at->dev, at->func),
                              "cores", idset_to_json(&cores)),
                        (json_int_t)at->domain << 16 | at->bus << 8 |
                            at->dev << 3 | at->func);
    }
    return list;
}

static json_t *list_gpus(hwloc_topology_t topology)
{
    for (size_t i = 0; i < ARRAY_SIZE(makers); i++) {
        AUTO(json) json_t *list = list_gpus_of(topology, &makers[i]);
        if (json_array_size(list) > 0)
            return STEAL(list);
    }
    return json_array();
}

static json_t *describe(const char *source, struct error *err)
{
    AUTO(hwloc) hwloc_topology_t topology = load(source, err);

    if (!topology)
        return NULL;
    return xpack("{s:o s:o s:o s:o s:b}", "cores", list_cores(topology),
                 "domains", list_domains(topology), "own-cache",
                 list_own_caches(topology), "gpus", list_gpus(topology),
                 "simulated", !hwloc_topology_is_thissystem(topology));
}

json_t *graph_discover(struct error *err)
{
    return describe(NULL, err);
}

json_t *graph_imagine(const char *source, struct error *err)
{
    return describe(source, err);
}
