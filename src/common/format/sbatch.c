#include "common/format/sbatch.h"

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

#define DIGITS "0123456789"

void sbatch_clear(struct sbatch *sbatch)
{
    for (size_t i = 0; i < SBATCH_KEY_COUNT; i++)
        free(sbatch->settings[i].value);
    strv_clear(&sbatch->warnings);
}

void sbatch_warn(struct sbatch *sbatch, enum sbatch_key key, const char *format,
                 ...)
{
    const struct sbatch_setting *setting = &sbatch->settings[key];
    va_list args;

    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    strv_take(&sbatch->warnings, xasprintf("%d: #SBATCH --%s %s", setting->line,
                                           setting->option->name, text));
}

int sbatch_fail(const struct sbatch *sbatch, enum sbatch_key key,
                struct error *err, const char *text)
{
    const struct sbatch_setting *setting = &sbatch->settings[key];

    return fail(err, "%d: #SBATCH --%s: %s", setting->line,
                setting->option->name, text);
}

/* Reading */

struct line {
    struct sbatch *sbatch;
    int number;
    char **words; /* those not yet read */
};

/* A later Slurm may know it, so the words up to the next option are its. */
static void skip_unknown(struct line *line, const char *spelling)
{
    strv_take(&line->sbatch->warnings,
              xasprintf("%d: #SBATCH %s is unknown, and has no effect",
                        line->number, spelling));
    while (*line->words && **line->words != '-')
        line->words++;
}

static void warn_of_other(struct line *line, const struct sbatch_option *option,
                          char letter)
{
    AUTO(buffer) struct buffer text = {0};

    buffer_printf(&text, "%d: #SBATCH ", line->number);
    if (letter)
        buffer_printf(&text, "-%c (--%s)", letter, option->name);
    else
        buffer_printf(&text, "--%s", option->name);
    buffer_printf(&text, " has no effect");
    if (option->instead)
        buffer_printf(&text, "; Flux has %s", option->instead);
    strv_take(&line->sbatch->warnings, buffer_finish(&text));
}

/* letter is 0 if it was given by name, and value NULL if none is attached. */
static int take(struct line *line, const struct sbatch_option *option,
                char letter, const char *value, struct error *err)
{
    struct sbatch_setting *setting = &line->sbatch->settings[option->key];

    if (!value && option->takes == SBATCH_VALUE && *line->words)
        value = *line->words++;
    if (option->key == SBATCH_OTHER) {
        warn_of_other(line, option, letter);
        return 0;
    }
    if (!value && option->takes == SBATCH_VALUE)
        return fail(err, "--%s needs a value", option->name);
    free(setting->value);
    *setting = (struct sbatch_setting){option, xstrdup(value ? value : ""),
                                       line->number};
    return 0;
}

static int read_name(struct line *line, const char *word, struct error *err)
{
    AUTO(free) char *spelling = xstrndup(word, strcspn(word, "="));
    const struct sbatch_option *option = sbatch_option_by_name(spelling + 2);
    const char *equals = strchr(word, '=');

    if (option)
        return take(line, option, 0, equals ? equals + 1 : NULL, err);
    skip_unknown(line, spelling);
    return 0;
}

static int read_letters(struct line *line, const char *word, struct error *err)
{
    for (const char *at = word + 1; *at; at++) {
        const struct sbatch_option *option = sbatch_option_by_letter(*at);
        if (!option) {
            skip_unknown(line, (char[]){'-', *at, 0});
            break;
        }
        if (option->takes != SBATCH_NO_VALUE)
            return take(line, option, *at, at[1] ? at + 1 : NULL, err);
        warn_of_other(line, option, *at);
    }
    return 0;
}

static int read_line(struct sbatch *sbatch, int number, const char *text,
                     struct error *err)
{
    AUTO(strv) struct strv words = {0};
    size_t size = strlen(text);
    /* sbatch lets a last backslash pass, though it continues nothing. */
    AUTO(free) char *whole =
        xstrndup(text, size - (size > 0 && text[size - 1] == '\\'));

    if (directive_split(&words, whole, err) < 0)
        return fail(err, "has a mistake: %s", err->text);
    struct line line = {sbatch, number, words.items};
    while (line.words && *line.words) {
        const char *word = *line.words++;
        if (*word != '-' || !word[1])
            return fail(err, "has '%s' where an option should be", word);
        if ((word[1] == '-' ? read_name : read_letters)(&line, word, err) < 0)
            return -1;
    }
    return 0;
}

int sbatch_decode(struct sbatch *sbatch, const char *script, struct error *err)
{
    int first_command = 0;

    for (int number = 1; *script; number++) {
        AUTO(free) char *line = directive_next_line(&script);
        const char *text = text_after(line, "#SBATCH");
        if (!first_command && !strchr("#", line[strspn(line, " \t")]))
            first_command = number;
        if (!text || !strchr(" \t-", *text))
            continue;
        if (first_command) {
            strv_take(&sbatch->warnings,
                      xasprintf("%d: #SBATCH has no effect after the first "
                                "command, at line %d",
                                number, first_command));
            break;
        }
        sbatch->found = true;
        if (read_line(sbatch, number, text, err) < 0)
            return fail(err, "%d: #SBATCH %s", number, err->text);
    }
    return 0;
}

/* Translating */

/* What the symbol gives for a batch script, which is task 0 on its first node
 * and no part of an array.  NULL if it is not a symbol. */
static const char *symbol_text(char symbol, const char *user)
{
    switch (symbol) {
    case '%':
        return "%";
    case 'A':
    case 'J':
    case 'j':
        return "{{id}}";
    case 'a':
        return "4294967294";
    case 'N':
        return "{{node.name}}";
    case 'n':
    case 't':
        return "0";
    case 's':
        return "batch";
    case 'u':
        return user;
    case 'x':
        return "{{name}}";
    default:
        return NULL;
    }
}

static char *translate_path(const char *pattern, const char *user)
{
    AUTO(buffer) struct buffer path = {0};

    /* To `flux batch` these two words are not files. */
    if (streq(pattern, "none") || streq(pattern, "kvs"))
        return xasprintf("./%s", pattern);
    if (strchr(pattern, '\\'))
        return text_replace(pattern, "\\", "");
    for (const char *at = pattern; *at; at++) {
        const char *symbol = at + 1 + strspn(at + 1, DIGITS);
        const char *text = *at == '%' ? symbol_text(*symbol, user) : NULL;
        if (!text) {
            buffer_append(&path, at, 1);
            continue;
        }
        buffer_printf(&path, "%s", text);
        at = symbol;
    }
    return buffer_finish(&path);
}

static bool is_endless(const char *limit)
{
    return strcasecmp(limit, "unlimited") == 0 ||
           strcasecmp(limit, "infinite") == 0 || streq(limit, "-1");
}

static char *translate_value(struct sbatch *sbatch, enum sbatch_key key,
                             const char *user, struct error *err)
{
    const char *value = sbatch->settings[key].value;
    int first = (int)strcspn(value, ",");

    switch (key) {
    case SBATCH_TIME:
        return xstrdup(is_endless(value) ? "0" : value);
    case SBATCH_PARTITION:
        if (value[first])
            sbatch_warn(sbatch, key,
                        "names several, and only the first, %.*s, is used",
                        first, value);
        return xstrndup(value, first);
    case SBATCH_INPUT:
    case SBATCH_OUTPUT:
    case SBATCH_ERROR:
        return translate_path(value, user);
    case SBATCH_OPEN_MODE:
        if (*value && text_after("append", value))
            return xstrdup("output.mode=append");
        if (*value && text_after("truncate", value))
            return xstrdup("output.mode=truncate");
        return fail_null(err, "'%s' is neither append nor truncate", value);
    default:
        return xstrdup(value);
    }
}

int sbatch_translate(struct sbatch *sbatch, const char *user,
                     struct directives *options, struct error *err)
{
    static const char *const ours[SBATCH_KEY_COUNT] = {
        [SBATCH_TIME] = "time-limit",
        [SBATCH_NAME] = "job-name",
        [SBATCH_PARTITION] = "queue",
        [SBATCH_DEPENDENCY] = "dependency",
        [SBATCH_CHDIR] = "cwd",
        [SBATCH_INPUT] = "input",
        [SBATCH_OUTPUT] = "output",
        [SBATCH_ERROR] = "error",
        [SBATCH_OPEN_MODE] = "setopt",
        [SBATCH_MEM] = "mem",
        [SBATCH_MEM_PER_CPU] = "mem-per-core",
    };

    if (sbatch->settings[SBATCH_MEM].option &&
        sbatch->settings[SBATCH_MEM_PER_CPU].option)
        sbatch_warn(sbatch, SBATCH_MEM, "has no effect beside --mem-per-cpu");
    for (enum sbatch_key key = 0; key < SBATCH_KEY_COUNT; key++) {
        const struct sbatch_setting *setting = &sbatch->settings[key];
        if (!setting->option || !ours[key])
            continue;
        AUTO(free) char *value = translate_value(sbatch, key, user, err);
        if (!value)
            return sbatch_fail(sbatch, key, err, err->text);
        strv_take(directives_add(options, setting->line),
                  xasprintf("--%s=%s", ours[key], value));
    }
    return 0;
}
