/* server.c - starts libpmix's server, and answers its upcalls about the life of
 * a task: init, finalize, abort and spawn. */
#include "shell/plugins/pmix/server.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

struct server server;

/* They start above the lowest, which a script may need for PMI_FD. */
enum { FIRST_RESERVED_FD = 40 };
static int reserved_fds[24];

static pmix_status_t upcall_connected(const pmix_proc_t *proc, void *object,
                                      pmix_op_cbfunc_t callback, void *arg)
{
    TAKE_TURN;
    idset_add(&server.joined, (int)proc->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t upcall_finalized(const pmix_proc_t *proc, void *object,
                                      pmix_op_cbfunc_t callback, void *arg)
{
    TAKE_TURN;
    idset_remove(&server.joined, (int)proc->rank);
    idset_add(&server.finalized, (int)proc->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t upcall_abort(const pmix_proc_t *proc, void *object,
                                  int status, const char *message,
                                  pmix_proc_t *procs, size_t nprocs,
                                  pmix_op_cbfunc_t callback, void *arg)
{
    TAKE_TURN;
    world_abort(server.world, (int)proc->rank, status, message);
    return PMIX_SUCCESS; /* and never the callback: it waits to be stopped */
}

/* Clients ask for files to be removed after them; theirs are in the job's
 * folders, which go anyway. */
static pmix_status_t upcall_job_control(const pmix_proc_t *proc,
                                        const pmix_proc_t *targets,
                                        size_t ntargets,
                                        const pmix_info_t *info, size_t ninfo,
                                        pmix_info_cbfunc_t callback, void *arg)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

struct spawner {
    pmix_spawn_cbfunc_t callback;
    void *arg;
};

static void on_spawned(void *arg, const char *name, const struct error *err)
{
    AUTO(free) struct spawner *spawner = arg;
    pmix_nspace_t nspace = "";

    snprintf(nspace, sizeof(nspace), "%s", name ? name : "");
    spawner->callback(!err                  ? PMIX_SUCCESS
                      : err->code == ECHILD ? PMIX_ERR_JOB_FAILED_TO_LAUNCH
                                            : library_status(err->code),
                      nspace, spawner->arg);
}

static void add_app(struct apps *apps, const pmix_app_t *asked)
{
    struct invocation *invocation =
        &apps_add(apps, asked->maxprocs)->invocation;
    const pmix_value_t *wdir = info_find(asked->info, asked->ninfo, PMIX_WDIR);
    const char *cwd =
        wdir && wdir->type == PMIX_STRING ? wdir->data.string : asked->cwd;
    char *const *argv = asked->argv && asked->argv[0] ? asked->argv : NULL;

    strv_add(&invocation->argv, asked->cmd ? asked->cmd : argv ? argv[0] : "");
    strv_extend(&invocation->argv, argv ? argv + 1 : NULL);
    invocation->cwd = cwd && *cwd ? xstrdup(cwd) : NULL;
    for (char **entry = asked->env; entry && *entry; entry++)
        if (**entry != '=' && strchr(*entry, '='))
            strv_add(&invocation->env.vars, *entry);
}

static pmix_status_t upcall_spawn(const pmix_proc_t *proc,
                                  const pmix_info_t *info, size_t ninfo,
                                  const pmix_app_t *asked, size_t count,
                                  pmix_spawn_cbfunc_t callback, void *arg)
{
    TAKE_TURN;
    AUTO(apps) struct apps apps = {0};
    struct spawner *spawner = xmalloc(sizeof(*spawner));

    *spawner = (struct spawner){callback, arg};
    for (size_t i = 0; i < count; i++)
        add_app(&apps, &asked[i]);
    spawn_world(server.world, (int)proc->rank, &apps, NULL, on_spawned,
                spawner);
    return PMIX_SUCCESS;
}

/* libpmix reads these from the environment, and from nowhere else. */
static void configure(const char *folder, const char *dialect)
{
    /* It packs the answer to a direct modex in its own dialect, whatever the
     * client's; so its own must be no newer. */
    static const char dialects[] = "v4,v3,v21,v20";
    const char *oldest = *dialect ? strstr(dialects, dialect) : NULL;
    if (oldest)
        setenv("PMIX_MCA_bfrops", oldest, true);
    /* Older clients misread its shared-memory stores. */
    setenv("PMIX_MCA_gds", "hash", true);
    setenv("PMIX_MCA_psec", "native", true);
    /* It crashes with neither this nor a passwd entry. */
    setenv("HOME", folder, false);
    /* It would spend tens of milliseconds on a topology that it never uses. */
    setenv("HWLOC_PLUGINS_PATH", "", true);
    setenv("HWLOC_SYNTHETIC", "pu:1", true);
    unsetenv("HWLOC_XMLFILE");
}

static int init_library(const struct shell *shell, const char *dialect,
                        struct error *err)
{
    static pmix_server_module_t upcalls = {
        .client_connected = upcall_connected,
        .client_finalized = upcall_finalized,
        .abort = upcall_abort,
        .fence_nb = upcall_fence,
        .direct_modex = upcall_direct_modex,
        .publish = upcall_publish,
        .lookup = upcall_lookup,
        .unpublish = upcall_unpublish,
        .spawn = upcall_spawn,
        .connect = upcall_connect,
        .disconnect = upcall_disconnect,
        .job_control = upcall_job_control,
    };
    AUTO(free) char *folder = node_job_dir(shell->node, shell->key);
    AUTO(free) char *host =
        layout_name_node(server.world, shell->tasks[0].rank);
    struct infos *infos = infos_create();

    configure(folder, dialect);
    infos_add(infos, PMIX_SERVER_NSPACE, SERVER_NAMESPACE, PMIX_STRING);
    infos_add(infos, PMIX_SERVER_RANK, &(pmix_rank_t){0}, PMIX_PROC_RANK);
    infos_add(infos, PMIX_HOSTNAME, host, PMIX_STRING);
    infos_add(infos, PMIX_SERVER_TMPDIR, folder, PMIX_STRING);
    infos_add(infos, PMIX_SYSTEM_TMPDIR, folder, PMIX_STRING);

    pmix_data_array_t array = infos_finish(infos);
    pmix_status_t status =
        libpmix.server_init(&upcalls, array.array, array.size);
    libpmix.Data_array_destruct(&array);
    return library_check(status, "PMIx_server_init", err);
}

static int register_tasks(const struct shell *shell, struct error *err)
{
    pmix_proc_t proc = {0};

    snprintf(proc.nspace, sizeof(proc.nspace), "%s", shell->name);
    for (int i = 0; i < shell->ntasks; i++) {
        proc.rank = shell->tasks[i].rank;
        if (library_check(libpmix.server_register_client(
                              &proc, geteuid(), getegid(), NULL, NULL, NULL),
                          "PMIx_server_register_client", err) < 0)
            return -1;
    }
    return 0;
}

/* It is in the environment that libpmix would have a task given. */
static int find_port(const struct shell *shell, struct error *err)
{
    AUTO(env) struct env env = {0};
    pmix_proc_t proc = {.rank = shell->tasks[0].rank};
    int64_t port;

    snprintf(proc.nspace, sizeof(proc.nspace), "%s", shell->name);
    libpmix.server_setup_fork(&proc, &env.vars.items);
    while (env.vars.items && env.vars.items[env.vars.count])
        env.vars.count++;

    const char *uri = env_get(&env, "PMIX_SERVER_URI4");
    const char *text = uri ? text_after(uri, SERVER_URI_PREFIX) : NULL;
    if (!text || text_to_int(text, 1, UINT16_MAX, &port, NULL) < 0)
        return fail(err, "its address, %s, is not on loopback",
                    uri ? uri : "unset");
    return (int)port;
}

void server_reserve_descriptors(int fd)
{
    for (size_t i = 0; i < ARRAY_SIZE(reserved_fds); i++)
        reserved_fds[i] = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_RESERVED_FD);
}

static long count_open_files(void)
{
    DIR *dir = opendir("/proc/self/fd");
    long count = 0;

    if (!dir)
        return 0;
    while (readdir(dir))
        count++;
    closedir(dir);
    return count;
}

/* Once libpmix has failed to accept a client it stops listening, and tells
 * nobody.  So see first that there is room: each task takes two descriptors in
 * the relay, and one in libpmix. */
static int make_room(const struct shell *shell, int clients, struct error *err)
{
    long limit = sysconf(_SC_OPEN_MAX);

    for (size_t i = 0; i < ARRAY_SIZE(reserved_fds); i++)
        auto_fd(&reserved_fds[i]);
    long needed = count_open_files() + (long)ARRAY_SIZE(reserved_fds) +
                  3L * shell->ntasks - MIN(clients, shell->ntasks);
    if (needed > limit)
        return fail(err,
                    "for %d task%s it needs %ld open files, and the limit is "
                    "%ld (raise ulimit -Hn for the broker)",
                    shell->ntasks, plural(shell->ntasks), needed, limit);
    return 0;
}

int server_start(const char *dialect, int clients, struct error *err)
{
    struct shell *shell = server.world->shell;

    if (server.port != 0)
        return server.port > 0 ? server.port
                               : fail(err, "the PMIx server has failed");
    AUTO(json) json_t *layout = layout_describe(server.world);
    shell->tainted = true;
    server.port = -1;
    if (make_room(shell, clients, err) < 0 ||
        library_load(shell->loop, err) < 0 ||
        init_library(shell, dialect, err) < 0 ||
        layout_register(layout, err) < 0 || register_tasks(shell, err) < 0 ||
        (server.port = find_port(shell, err)) < 0)
        return fail(err, "cannot start the PMIx server on %s: %s",
                    shell->here->host, err->text);
    modex_serve_waiting();
    return server.port;
}
