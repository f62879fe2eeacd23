#include "common/base/install.h"

#include <libgen.h>

#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/base/text.h"

static const struct {
    const char *built; /* under the build folder, unless it is absolute */
    const char *installed;
} parts[] = {
    [INSTALL_FLUX] = {"src/cmd/flux", BINDIR "/flux"},
    [INSTALL_ARCHIVER] = {"src/archiver/flux-archiver",
                          HELPERDIR "/flux-archiver"},
    [INSTALL_BROKER] = {"src/broker/flux-broker", HELPERDIR "/flux-broker"},
    [INSTALL_CONFIG_READER] = {"src/configreader/flux-config-reader",
                               HELPERDIR "/flux-config-reader"},
    [INSTALL_SYSTEM_CONFIG] = {SOURCEDIR "/etc/system/conf.d",
                               CONFDIR "/system/conf.d"},
    [INSTALL_SHELL] = {"src/shell/flux-shell", HELPERDIR "/flux-shell"},
    [INSTALL_TOP] = {"src/top/flux-top", HELPERDIR "/flux-top"},
    [INSTALL_TOPOLOGY] = {"src/topology/flux-topology",
                          HELPERDIR "/flux-topology"},
    [INSTALL_YAML] = {"src/yaml/flux-yaml", HELPERDIR "/flux-yaml"},
    [INSTALL_PMI_BRIDGE] = {"src/pmibridge/flux-pmi-bridge",
                            HELPERDIR "/flux-pmi-bridge"},
    [INSTALL_INITRC] = {SOURCEDIR "/etc/shell/initrc.lua",
                        SHELLCONFDIR "/initrc.lua"},
    [INSTALL_LIBPMI] = {"src/bindings/pmi/libpmi.so", FLUXLIBDIR "/libpmi.so"},
    [INSTALL_MANUAL] = {"doc/man", MANDIR},
    [INSTALL_PYTHON] = {SOURCEDIR "/src/bindings/python", FLUXLIBDIR "/python"},
};

/* If path is some folder followed by tail, cuts it down to that folder. */
static bool cut_tail(char *path, const char *tail)
{
    size_t size = strlen(path), tail_size = strlen(tail);

    if (size <= tail_size || !streq(path + size - tail_size, tail) ||
        path[size - tail_size - 1] != '/')
        return false;
    path[size - tail_size - 1] = '\0';
    return true;
}

/* The part of an installed path below the prefix; NULL if it lies outside. */
static const char *below_prefix(const char *path)
{
    return text_after(path, PREFIX "/");
}

char *install_path(enum install_part part)
{
    AUTO(free) char *top = realpath("/proc/self/exe", NULL);
    const char *built = parts[part].built;
    const char *relative = below_prefix(parts[part].installed);

    for (size_t self = 0; top && self < ARRAY_SIZE(parts); self++) {
        const char *tail = below_prefix(parts[self].installed);
        if (cut_tail(top, parts[self].built))
            return *built == '/' ? xstrdup(built)
                                 : xasprintf("%s/%s", top, built);
        if (relative && tail && cut_tail(top, tail))
            return xasprintf("%s/%s", top, relative);
    }
    return xstrdup(parts[part].installed);
}

void install_put_on_path(struct env *env)
{
    AUTO(free) char *ours = install_path(INSTALL_FLUX);
    AUTO(free) char *found = process_find("flux", env, AT_FDCWD);
    AUTO(free) char *real = found ? realpath(found, NULL) : NULL;
    const char *path = env_get(env, "PATH");

    if (real && streq(real, ours))
        return;
    AUTO(free) char *longer =
        xasprintf("%s:%s", dirname(ours), path ? path : PROCESS_DEFAULT_PATH);
    env_set(env, "PATH", longer);
}

void install_put_on_python_path(struct env *env)
{
    AUTO(free) char *ours = install_path(INSTALL_PYTHON);
    const char *path = env_get(env, "PYTHONPATH") ?: "";
    const char *rest = text_after(path, ours);

    if (rest && (*rest == '\0' || *rest == ':'))
        return;
    AUTO(free) char *longer = xasprintf("%s%s%s", ours, *path ? ":" : "", path);
    env_set(env, "PYTHONPATH", longer);
}
