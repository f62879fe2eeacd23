#include "cmd/support/known_hosts.h"

#include "cmd/support/address.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/process.h"
#include "common/base/text.h"

enum record { RECORD_NONE, RECORD_FOUND, RECORD_UNKNOWN };

/* Adds the lines that it prints.  Returns its exit code, or -1. */
static int run(char *const *argv, struct strv *lines)
{
    AUTO(fd) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO(buffer) struct buffer text = {0};
    struct spawn spawn = {argv, .stdio = {null, 0, null}};
    int status = null < 0 ? -1 : process_capture(spawn, &text, NULL);

    strv_split(lines, buffer_string(&text), "\n");
    return status < 0 ? -1 : process_exit_code(status);
}

/* Fills an empty list with ssh's settings for the target, but for the two that
 * only repeat its host.  Returns false if it cannot, or if ssh would go to
 * another host than that. */
static bool read_settings(struct strv *settings, const struct strv *ssh,
                          const char *target, const char *host)
{
    AUTO(strv) struct strv argv = {0}, lines = {0};

    strv_extend(&argv, ssh->items);
    strv_extend(&argv, (char *[]){"-G", (char *)target, NULL});
    if (run(argv.items, &lines) != 0)
        return false;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i],
                   *real = text_after(line, "hostname ");
        if (real && strcasecmp(real, host) != 0)
            return false;
        /* Each connection has a socket of its own. */
        if (!real && !text_after(line, "host ") &&
            !text_after(line, "controlpath "))
            strv_add(settings, line);
    }
    return true;
}

/* start includes the blank.  NULL if it is not set. */
static const char *setting(const struct strv *settings, const char *start)
{
    for (size_t i = 0; i < settings->count; i++)
        if (text_after(settings->items[i], start))
            return settings->items[i] + strlen(start);
    return NULL;
}

static enum record search_file(const char *path, const char *host)
{
    AUTO(strv) struct strv lines = {0};

    if (*path != '/') /* a piece of one with blanks, say */
        return RECORD_UNKNOWN;
    if (access(path, F_OK) < 0)
        return errno == ENOENT ? RECORD_NONE : RECORD_UNKNOWN;
    int code = run(
        (char *[]){"ssh-keygen", "-F", (char *)host, "-f", (char *)path, NULL},
        &lines);
    return code == 0 ? RECORD_FOUND : code == 1 ? RECORD_NONE : RECORD_UNKNOWN;
}

static enum record search(const struct strv *settings, const char *host)
{
    const char *port = setting(settings, "port ");
    const char *own = setting(settings, "userknownhostsfile ");
    const char *global = setting(settings, "globalknownhostsfile ");
    AUTO(strv) struct strv paths = {0};
    enum record record = RECORD_NONE;

    if (!port || !own || !global || setting(settings, "hostkeyalias ") ||
        setting(settings, "knownhostscommand "))
        return RECORD_UNKNOWN;
    AUTO(free) char *with_port = xasprintf("[%s]:%s", host, port);
    strv_split(&paths, own, " ");
    strv_split(&paths, global, " ");
    for (size_t i = 0; i < paths.count && record == RECORD_NONE; i++) {
        record = search_file(paths.items[i], host);
        if (record == RECORD_NONE && !streq(port, "22"))
            record = search_file(paths.items[i], with_port);
    }
    return record;
}

char *known_hosts_name(const char *ssh, const char *host)
{
    const char *at = strrchr(host, '@'), *address = at ? at + 1 : host;
    AUTO(strv) struct strv command = {0}, by_address = {0}, by_name = {0};
    struct error err;

    if (!address_is(address) ||
        process_split_command(&command, ssh, &err) < 0 ||
        !streq(basename(command.items[0]), "ssh") ||
        !read_settings(&by_address, &command, host, address) ||
        search(&by_address, address) != RECORD_NONE)
        return NULL;
    AUTO(free) char *name = address_name(address);
    if (!name)
        return NULL;
    AUTO(free) char *target =
        xasprintf("%.*s%s", (int)(address - host), host, name);
    if (!read_settings(&by_name, &command, target, name))
        return NULL;
    AUTO(free) char *one = strv_join(&by_address, "\n");
    AUTO(free) char *other = strv_join(&by_name, "\n");
    return streq(one, other) && search(&by_name, name) == RECORD_FOUND
               ? STEAL(target)
               : NULL;
}
