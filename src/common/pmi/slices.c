#include "common/pmi/slices.h"

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

static char *make_key(int rank, int slice, const char *name)
{
    return xasprintf("%d.%d.%s", rank, slice, name);
}

int pmi_slices_put(struct pmi_client *client, const char *name,
                   const char *text, struct error *err)
{
    AUTO(free) char *base64 = text_to_base64(text, strlen(text));
    AUTO(free) char *whole = xasprintf("%zu:%s", strlen(base64), base64);
    const char *rest = whole;

    for (int slice = 0; *rest; slice++) {
        AUTO(free) char *key = make_key(pmi_client_rank(client), slice, name);
        AUTO(free) char *value = xstrndup(rest, pmi_client_room(client, key));
        if (pmi_client_put(client, key, value, err) < 0)
            return -1;
        rest += strlen(value);
    }
    return 0;
}

/* The base64 in what has been read so far, or NULL if more is to come. */
static const char *find_whole(const char *so_far)
{
    char *colon;
    size_t length = strtoul(so_far, &colon, 10);

    return *colon == ':' && strlen(colon + 1) == length ? colon + 1 : NULL;
}

char *pmi_slices_get(struct pmi_client *client, int rank, const char *name,
                     struct error *err)
{
    AUTO(buffer) struct buffer so_far = {0};
    const char *base64 = NULL;

    for (int slice = 0; !base64; slice++) {
        AUTO(free) char *key = make_key(rank, slice, name);
        AUTO(free) char *value = pmi_client_get(client, key, err);
        if (!value && slice > 0 && err->code == ENOENT)
            break;
        if (!value)
            return NULL;
        buffer_add_text(&so_far, value);
        base64 = find_whole(buffer_string(&so_far));
    }
    AUTO(blob) struct blob *text =
        base64 ? text_from_base64(base64, strlen(base64)) : NULL;
    if (!text)
        return fail_null(err, "PMI: %s of rank %d did not arrive whole", name,
                         rank);
    return xstrdup(text->data);
}
