#include "cmd/support/setting.h"

#include "cmd/support/userfile.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

#define OPTIONS "attributes.system.shell.options."

static char *read_key(const char *text)
{
    text += *text == '^';
    return xstrndup(text, strcspn(text, "="));
}

static json_t *load_value(const char *path, struct error *err)
{
    AUTO(free) char *text = userfile_read_text(path, err);
    json_error_t why;

    if (!text)
        return NULL;
    json_t *json = json_loads(text, JSON_DECODE_ANY, &why);
    return json ? json
                : fail_null(err, "%s:%d: this is not JSON: %s", path, why.line,
                            why.text);
}

static json_t *read_value(const char *text, struct error *err)
{
    const char *equals = strchr(text, '='), *value = equals ? equals + 1 : "1";

    if (*text == '^')
        return equals ? load_value(value, err)
                      : fail_null(err, "'%s' names no file (write ^KEY=FILE)",
                                  text);
    if (!text_is_utf8(text, strlen(text)))
        return fail_null(err, "'%s' is not UTF-8", text);
    json_t *json = json_loads(value, JSON_DECODE_ANY, NULL);
    return json ? json : json_string(value);
}

/* The option pmi has both a value and keys.  With both, the value becomes
 * pmi.protocols.  Returns the path to set. */
static const char *make_room_in_pmi(json_t *jobspec, const char *path)
{
    static const char pmi[] = OPTIONS "pmi";
    json_t *old = json_path_get(jobspec, pmi);

    if (streq(path, pmi) && json_is_object(old))
        return OPTIONS "pmi.protocols";
    if (text_after(path, OPTIONS "pmi.") && old && !json_is_object(old))
        json_path_set(jobspec, pmi, xpack("{s:O}", "protocols", old), NULL);
    return path;
}

/* Maestro joins options with commas.  That is plain only after an option whose
 * own value never has a '='.  Returns the comma before the next, or NULL. */
static const char *find_joint(const char *text)
{
    static const char *const plain[] = {
        "mpi=", "pmi=", "cpu-affinity=", "gpu-affinity="};

    for (size_t i = 0; i < ARRAY_SIZE(plain); i++) {
        const char *value = text_after(text, plain[i]);
        size_t size = value ? strcspn(value, "=\"") : 0;
        if (size > 0 && value[size] == '=')
            return memrchr(value, ',', size);
    }
    return NULL;
}

static int put_option(json_t *jobspec, const char *text, struct error *err)
{
    AUTO(free) char *key = read_key(text);
    AUTO(free) char *path = xasprintf(OPTIONS "%s", key);
    json_t *value = read_value(text, err);

    return value ? json_path_set(jobspec, make_room_in_pmi(jobspec, path),
                                 value, err)
                 : -1;
}

int setting_put_option(json_t *jobspec, const char *text, struct error *err)
{
    for (const char *joint; (joint = find_joint(text)); text = joint + 1) {
        AUTO(free) char *first = xstrndup(text, (size_t)(joint - text));
        if (put_option(jobspec, first, err) < 0)
            return -1;
    }
    return put_option(jobspec, text, err);
}

static const char *start_of_path(const char *key)
{
    if (text_after(key, "attributes."))
        return "";
    if (*key == '.')
        return "attributes";
    return text_after(key, "system.") || text_after(key, "user.")
               ? "attributes."
               : "attributes.system.";
}

int setting_put_attribute(json_t *jobspec, const char *text, struct error *err)
{
    AUTO(free) char *key = read_key(text);
    AUTO(free) char *path = xasprintf("%s%s", start_of_path(key), key);
    json_t *value = read_value(text, err);

    if (!value)
        return -1;
    if (streq(path, "attributes.system.cwd")) /* or the old one would win */
        json_object_del(json_path_get(jobspec, "attributes.system.raw"), "cwd");
    return json_path_set(jobspec, path, value, err);
}
