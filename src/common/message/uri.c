#include "common/message/uri.h"

#include <strings.h>
#include <sys/utsname.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

#define NAME_LETTERS                                                           \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

void uri_clear(struct uri *uri)
{
    free(uri->authority);
    free(uri->user);
    free(uri->host);
    free(uri->port);
    free(uri->path);
    *uri = (struct uri){0};
}

/* ssh must take it for a name, and it may put that in a ProxyCommand. */
static bool is_name(const char *text, const char *letters)
{
    return *text && *text != '-' && !text[strspn(text, letters)];
}

static int split_authority(struct uri *uri, struct error *err)
{
    const char *at = strrchr(uri->authority, '@');
    const char *host = at ? at + 1 : uri->authority;
    bool bracketed = *host == '[' && strchr(host, ']'); /* IPv6 */
    size_t size = strcspn(host += bracketed, bracketed ? "]" : ":");
    const char *rest = host + size + bracketed;

    uri->host = xstrndup(host, size);
    if (at)
        uri->user = xstrndup(uri->authority, at - uri->authority);
    if (at && !is_name(uri->user, NAME_LETTERS "@"))
        return fail(err, "'%s' is not a user name", uri->user);
    if (!is_name(uri->host, NAME_LETTERS ":"))
        return fail(err, "'%s' is not a host name", uri->host);
    if (!*rest)
        return 0;
    uri->port = xstrdup(rest + 1);
    if (*rest != ':' ||
        text_to_int(uri->port, 1, UINT16_MAX, &(int64_t){0}, NULL) < 0)
        return fail(err, "'%s' is not a port", rest + (*rest == ':'));
    return 0;
}

int uri_decode(struct uri *uri, const char *text, struct error *err)
{
    const char *path = text_after(text, "local://");
    const char *remote = text_after(text, "ssh://");

    if (!path && !remote)
        return fail(err, "the address must start with local:// or ssh://");
    if (remote && !(path = strchr(remote, '/')))
        return fail(err, "the address has no path (write ssh://HOST/PATH)");
    if (!*path)
        return fail(err, "the address has no path (write local:///PATH)");
    uri->path = xstrdup(path);
    if (!remote)
        return 0;
    uri->authority = xstrndup(remote, path - remote);
    return split_authority(uri, err);
}

bool uri_is_native(const char *text)
{
    return text_after(text, "local://") || text_after(text, "ssh://");
}

bool uri_is_here(const struct uri *uri)
{
    struct utsname system;

    uname(&system);
    return !uri->host || (!uri->user && !uri->port &&
                          strcasecmp(uri->host, system.nodename) == 0);
}

char *uri_to_local(const char *text)
{
    const char *remote = text_after(text, "ssh://");
    const char *path = remote ? strchr(remote, '/') : NULL;

    return path ? xasprintf("local://%s", path) : xstrdup(text);
}

char *uri_to_remote(const char *text, const char *authority)
{
    const char *path = text_after(text, "local:///");
    struct utsname system;

    uname(&system);
    return path ? xasprintf("ssh://%s/%s",
                            authority ? authority : system.nodename, path)
                : xstrdup(text);
}

char *uri_to_preferred(const char *text)
{
    return getenv("FLUX_URI_RESOLVE_LOCAL") ? uri_to_local(text)
                                            : xstrdup(text);
}
