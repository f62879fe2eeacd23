#include "cmd/support/env_rules.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>

#include "cmd/support/userfile.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/mustache.h"

enum { MOST_NESTED_FILES = 8 };

#define NAME_LETTERS                                                           \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

void job_env_load(struct job_env *env)
{
    env_load_user(&env->values);
}

void job_env_clear(struct job_env *env)
{
    env_clear(&env->values);
    env_clear(&env->templates);
}

static const char *job_env_get(const struct job_env *env, const char *name)
{
    const char *value = env_get(&env->values, name);
    return value ? value : env_get(&env->templates, name);
}

static int compile(regex_t *regex, const char *pattern, struct error *err)
{
    size_t size = strlen(pattern + 1);
    AUTO(free) char *inside =
        xstrndup(pattern + 1, size - (size && pattern[size] == '/'));
    AUTO(free) char *posix = text_to_posix_regex(inside);
    int code = regcomp(regex, posix, REG_EXTENDED);
    char reason[128];

    if (code == 0)
        return 0;
    regerror(code, regex, reason, sizeof(reason));
    return fail(err, "'%s' is not a regular expression: %s", pattern, reason);
}

/* A pattern is a glob, or /REGEX/ for the start of a name. */
static int find_names(struct strv *names, const struct env *env,
                      const char *pattern, struct error *err)
{
    bool is_regex = *pattern == '/';
    regex_t regex;

    if (is_regex && compile(&regex, pattern, err) < 0)
        return -1;
    for (size_t i = 0; i < env->vars.count; i++) {
        const char *entry = env->vars.items[i];
        AUTO(free) char *name = xstrndup(entry, strcspn(entry, "="));
        regmatch_t match;
        if (is_regex
                ? regexec(&regex, name, 1, &match, 0) == 0 && match.rm_so == 0
                : fnmatch(pattern, name, 0) == 0)
            strv_take(names, STEAL(name));
    }
    if (is_regex)
        regfree(&regex);
    return 0;
}

static int remove_matches(struct job_env *env, const char *pattern,
                          struct error *err)
{
    AUTO(strv) struct strv names = {0};

    if (find_names(&names, &env->values, pattern, err) < 0 ||
        find_names(&names, &env->templates, pattern, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        env_unset(&env->values, names.items[i]);
        env_unset(&env->templates, names.items[i]);
    }
    return 0;
}

static int restore_matches(struct job_env *env, const char *pattern,
                           struct error *err)
{
    AUTO(env) struct env user = {0};
    AUTO(strv) struct strv names = {0};

    env_load_user(&user);
    if (find_names(&names, &user, pattern, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++)
        if (!job_env_get(env, names.items[i]))
            env_set(&env->values, names.items[i],
                    env_get(&user, names.items[i]));
    return 0;
}

/* text follows a '$'.  Returns what follows the reference. */
static const char *append_variable(struct buffer *result,
                                   const struct job_env *env, const char *text,
                                   struct error *err)
{
    AUTO(env) struct env user = {0};
    bool braced = *text == '{';
    size_t size = strspn(text + braced, NAME_LETTERS);

    if (*text == '$') {
        buffer_append(result, text, 1);
        return text + 1;
    }
    if (size == 0 || (braced && text[1 + size] != '}'))
        return fail_null(err,
                         "cannot expand '$%s' (write $NAME, ${NAME}, "
                         "or $$ for a dollar sign)",
                         text);
    AUTO(free) char *name = xstrndup(text + braced, size);
    const char *value = job_env_get(env, name);
    if (!value) {
        env_load_user(&user);
        value = env_get(&user, name);
    }
    if (!value)
        return fail_null(err, "the variable %s is not set", name);
    buffer_add_text(result, value);
    return text + size + (braced ? strlen("{}") : 0);
}

static int assign(struct job_env *env, const char *rule, struct error *err)
{
    AUTO(free) char *name = xstrndup(rule, strcspn(rule, "="));
    AUTO(buffer) struct buffer value = {0};
    const char *text = rule + strlen(name) + 1;
    bool is_template = strstr(text, "{{") && strstr(text, "}}");

    if (!*name || strpbrk(name, " \t"))
        return fail(err, "'%s' is not a variable's name (write NAME=VALUE)",
                    name);
    if (mustache_check(text, err) < 0)
        return -1;
    for (const char *dollar; (dollar = strchr(text, '$'));) {
        buffer_append(&value, text, dollar - text);
        if (!(text = append_variable(&value, env, dollar + 1, err)))
            return -1;
    }
    buffer_add_text(&value, text);
    /* One that is built from a template is one too. */
    is_template = is_template || (env->templates.vars.count > 0 &&
                                  strstr(buffer_string(&value), "{{"));
    env_unset(is_template ? &env->values : &env->templates, name);
    env_set(is_template ? &env->templates : &env->values, name,
            buffer_string(&value));
    return 0;
}

/* The rule on a line, which may be a shell's `export NAME="VALUE"`. */
static char *rule_on_line(const char *line)
{
    const char *start = line + strspn(line, " \t"), *end = strchr(line, '\0');
    const char *exported = text_after(start, "export ");

    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    if (!exported || exported > end)
        return xstrndup(start, end - start);
    start = exported + strspn(exported, " \t");
    const char *equals = strchr(start, '=');
    if (!equals || end - equals < 3 || !strchr("'\"", equals[1]) ||
        end[-1] != equals[1])
        return xstrndup(start, end - start);
    AUTO(free) char *inside = xstrndup(equals + 2, end - equals - 3);
    AUTO(free) char *value =
        text_replace(inside, "$", end[-1] == '"' ? "$" : "$$");
    return xasprintf("%.*s=%s", (int)(equals - start), start, value);
}

static int apply(struct job_env *env, const char *rule, int depth,
                 struct error *err);

static int apply_file(struct job_env *env, const char *path, int depth,
                      struct error *err)
{
    AUTO(strv) struct strv lines = {0};

    if (depth > MOST_NESTED_FILES)
        return fail(err, "%s includes itself, or is nested too deep", path);
    if (userfile_read_lines(path, &lines, err) < 0)
        return -1;
    for (size_t i = 0; i < lines.count; i++) {
        AUTO(free) char *rule = rule_on_line(lines.items[i]);
        if (*rule && *rule != '#' && apply(env, rule, depth, err) < 0)
            return fail(err, "%s:%zu: %s", path, i + 1, err->text);
    }
    return 0;
}

static int apply(struct job_env *env, const char *rule, int depth,
                 struct error *err)
{
    if (*rule == '-')
        return remove_matches(env, rule + 1, err);
    if (*rule == '^')
        return apply_file(env, rule + 1, depth + 1, err);
    if (*rule != '/' && strchr(rule, '='))
        return assign(env, rule, err);
    return restore_matches(env, rule, err);
}

int job_env_apply(struct job_env *env, const char *rule, struct error *err)
{
    return apply(env, rule, 0, err);
}
