#include "cmd/completion.h"

#include <signal.h>

#include "cmd/manual.h"
#include "cmd/mpirun/line.h"
#include "cmd/support/jobquery.h"
#include "cmd/support/site.h"
#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "common/message/uri.h"

enum { PATIENCE_S = 1, MOST_JOBS = 500 };

/* How far the line has got. */
struct place {
    const struct command *command;
    int operands;        /* of that command, so far */
    bool past_options;   /* there was a "--" */
    bool in_help;        /* the subcommands are only being named */
    int levels_up;       /* from --parent; -1 for --root */
    const char *word;    /* the unfinished one */
    const char *partial; /* the end of it that a candidate has to match */
    int offered;
};

static bool is_among(const char *name, const char *names)
{
    AUTO(free) char *wanted = xasprintf(" %s ", name);
    AUTO(free) char *all = xasprintf(" %s ", names);

    return strstr(all, wanted);
}

static void offer(struct place *place, const char *candidate)
{
    AUTO(free) char *printable = text_printable(candidate);

    if (!text_after(candidate, place->partial) || !streq(candidate, printable))
        return;
    if (place->offered++ == 0)
        puts("words");
    printf("%.*s%s\n", (int)(place->partial - place->word), place->word,
           candidate);
}

/* What the instance knows */

static void give_up(int signum)
{
    _exit(EXIT_SUCCESS);
}

/* NULL for one on another host, since ssh might ask for a password. */
static struct client *connect_here(const char *text)
{
    AUTO(uri) struct uri uri = {0};

    if (!text || uri_decode(&uri, text, NULL) < 0 || !uri_is_here(&uri))
        return NULL;
    return client_connect(text, NULL);
}

/* The instance that the command would talk to; NULL if it is out of reach. */
static struct client *connect_for(const struct place *place)
{
    signal(SIGALRM, give_up);
    alarm(PATIENCE_S);

    struct client *client = connect_here(getenv("FLUX_URI"));
    for (int level = 0; client && level != place->levels_up; level++) {
        AUTO(msg) struct msg *response =
            client_call(client,
                        msg_request(RANK_ANY, "attr.get",
                                    xpack("{s:s}", "name", "parent-uri")),
                        NULL);
        if (!response)
            break;
        client_destroy(client);
        client = connect_here(
            json_string_value(json_object_get(msg_json(response), "value")));
    }
    return client;
}

static bool offer_job(void *arg, json_t *job)
{
    struct place *place = arg;
    uint64_t id = (uint64_t)json_integer_at(job, "id");
    /* An id pasted from flux-core's tools keeps its first letter. */
    const char *first = text_after(place->partial, "ƒ") ? "ƒ" : "f";
    AUTO(free) char *text = xasprintf("%s%s", first, JOBID(id) + strlen("f"));

    offer(place, text);
    return place->offered < MOST_JOBS;
}

static void offer_jobs(struct place *place)
{
    struct cli cli = {.client = connect_for(place)};
    struct job_query query = {
        .inactive_too = !is_among(place->command->name,
                                  "cancel hostpids kill proxy raise shutdown "
                                  "timeleft top update urgency uri")};

    if (cli.client)
        job_query_run(&query, &cli, json_array(), 0, offer_job, place);
    client_destroy(cli.client);
}

static void offer_queues(struct place *place)
{
    struct cli cli = {.client = connect_for(place)};
    AUTO(strv) struct strv names = {0};

    if (cli.client)
        site_queue_names(&cli, &names);
    client_destroy(cli.client);
    for (size_t i = 0; i < names.count; i++)
        if (*names.items[i])
            offer(place, names.items[i]);
}

/* What the tables know */

static void offer_words(struct place *place, const char *text)
{
    AUTO(strv) struct strv words = {0};

    strv_split(&words, text, " ");
    for (size_t i = 0; i < words.count; i++)
        offer(place, words.items[i]);
}

/* usage is a value or an operand as the help shows it: "[JOBID...]",
 * "QUEUE,..." or "hold|default|N". */
static void offer_value(struct place *place, const char *usage)
{
    AUTO(strv) struct strv kinds = {0};
    const char *comma = strrchr(place->partial, ',');

    if (comma && strstr(usage, ",..."))
        place->partial = comma + 1;
    strv_split(&kinds, usage, "[]|,./");
    const char *kind = kinds.count ? kinds.items[0] : "";
    if (streq(kind, "JOBID") ||
        (streq(kind, "TARGET") &&
         is_among(place->command->name, "proxy shutdown top")))
        offer_jobs(place);
    else if (streq(kind, "QUEUE"))
        offer_queues(place);
    else if (is_among(kind, "FILE PATH SCRIPT ARGS"))
        puts("files");
    else if (streq(kind, "DIR"))
        puts("folders");
    else if (streq(kind, "SIGNAL"))
        puts("signals");
    else if (streq(kind, "USER"))
        puts("users");
    else
        for (size_t i = 0; i < kinds.count; i++)
            if (*kinds.items[i] >= 'a' && *kinds.items[i] <= 'z')
                offer(place, kinds.items[i]);
}

static void offer_dependency(struct place *place)
{
    const char *colon = strrchr(place->partial, ':');

    if (colon && text_after(place->partial, "after")) {
        place->partial = colon + 1;
        offer_jobs(place);
    } else {
        offer_words(place, "afterok: afternotok: afterany: afterstart: "
                           "afterexcept: begin-time: singleton");
    }
}

static void offer_option_value(struct place *place, const struct flag *flag)
{
    const char *comma = strrchr(place->partial, ',');

    if (streq(flag->name, "dependency")) {
        offer_dependency(place);
    } else if (streq(flag->name, "filter") && streq(flag->value, "STATE,...")) {
        place->partial = comma ? comma + 1 : place->partial;
        offer_words(place, "pending running active inactive completed failed "
                           "canceled timeout");
    } else {
        offer_value(place, flag->value);
    }
}

static bool needs_value(const struct flag *flag)
{
    return flag && flag->value && *flag->value != '[';
}

static void offer_options(struct place *place)
{
    const struct command *command = place->command;

    for (size_t i = 0; i < ARRAY_SIZE(command->flags); i++)
        for (const struct flag *flag = command->flags[i]; flag && flag->name;
             flag++) {
            AUTO(free) char *option =
                xasprintf("--%s%s", flag->name, needs_value(flag) ? "=" : "");
            if (flag->help && !flag->left_out)
                offer(place, option);
        }
    offer(place, "--help");
}

/* By its name, or if that is NULL by its letter. */
static const struct flag *find_flag(const struct command *command,
                                    const char *name, int letter)
{
    for (size_t i = 0; i < ARRAY_SIZE(command->flags); i++)
        for (const struct flag *flag = command->flags[i]; flag && flag->name;
             flag++)
            if (name ? streq(flag->name, name) : flag->key == letter)
                return flag;
    return NULL;
}

/* The last option in a word like "--queue=a" or "-vqa", if it is known.  Sets
 * *value to what is attached to it, or NULL. */
static const struct flag *read_option(const struct command *command,
                                      const char *word, const char **value)
{
    const struct flag *flag = NULL;

    *value = NULL;
    if (word[1] == '-' || command == &mpirun_command) {
        const char *start = word + strspn(word, "-");
        const char *end = strchrnul(start, '=');
        AUTO(free) char *name = xstrndup(start, (size_t)(end - start));
        *value = *end ? end + 1 : NULL;
        return find_flag(command, name, 0);
    }
    for (const char *letter = word + 1; *letter && !*value; letter++) {
        flag = find_flag(command, NULL, *letter);
        if (flag && flag->value && letter[1])
            *value = letter + 1;
    }
    return flag;
}

/* The usage of the next operand, or ""; the caller frees it. */
static char *next_operand(const struct place *place)
{
    AUTO(strv) struct strv usages = {0};

    strv_split(&usages, place->command->operands, " ");
    for (size_t i = 0; i < usages.count && !streq(usages.items[i], "|"); i++)
        if (i == (size_t)place->operands || strstr(usages.items[i], "..."))
            return xstrdup(usages.items[i]);
    return xstrdup("");
}

static bool program_is_next(const struct place *place)
{
    AUTO(free) char *usage = next_operand(place);

    return !place->command->subcommands && !place->in_help &&
           (strstr(usage, "COMMAND") || strstr(usage, "PROGRAM"));
}

static bool is_option(const struct place *place, const char *word)
{
    return word[0] == '-' && !place->past_options &&
           !(place->command->wraps && place->operands > 0 &&
             place->command != &proxy_command);
}

/* Returns how many further words are the option's values. */
static int pass_option(struct place *place, const char *word,
                       const struct flag **flag)
{
    const char *value;

    *flag = read_option(place->command, word, &value);
    if (streq(word, "--"))
        place->past_options = true;
    else if (place->command == &mpirun_command)
        return options_count_values(word);
    else if (place->command == &flux_command && *flag && (*flag)->key == 'r')
        place->levels_up = -1;
    else if (place->command == &flux_command && *flag && (*flag)->key == 'p')
        place->levels_up += place->levels_up >= 0;
    return needs_value(*flag) && !value;
}

/* Returns false if the word should have named a subcommand, and does not. */
static bool pass_operand(struct place *place, const char *word)
{
    const struct command *const *each = place->command->subcommands;

    if (!each) {
        place->operands++;
        return true;
    }
    while (*each && !streq((*each)->name, word))
        each++;
    place->in_help |= *each == &help_command;
    place->command = *each == &help_command ? &flux_command : *each;
    place->past_options = false;
    return *each;
}

static void offer_topics(struct place *place)
{
    AUTO(strv) struct strv topics = manual_topics();

    for (size_t i = 0; i < topics.count; i++)
        offer(place, topics.items[i]);
}

static void finish_word(struct place *place)
{
    const struct command *const *each = place->command->subcommands;

    if (!is_option(place, place->word)) {
        AUTO(free) char *usage = next_operand(place);
        if (!each && !place->in_help)
            offer_value(place, usage);
        for (; each && *each; each++)
            offer(place, (*each)->name);
        if (place->in_help && place->command == &flux_command)
            offer_topics(place);
        return;
    }
    const char *value;
    const struct flag *flag = read_option(place->command, place->word, &value);
    if (!value) {
        offer_options(place);
    } else if (flag && flag->value) {
        place->partial = value;
        offer_option_value(place, flag);
    }
}

void completion_print(char **words)
{
    struct place place = {&flux_command};
    const struct flag *flag = NULL;
    int values_due = 0;

    for (int i = 0; words[i]; i++) {
        bool is_last = !words[i + 1];

        place.word = place.partial = words[i];
        if (values_due > 0) {
            values_due--;
            if (is_last && needs_value(flag))
                offer_option_value(&place, flag);
        } else if (!is_option(&place, words[i]) && program_is_next(&place)) {
            printf("command %d\n", i + 1);
            return;
        } else if (is_last) {
            finish_word(&place);
        } else if (is_option(&place, words[i])) {
            values_due = pass_option(&place, words[i], &flag);
        } else if (!pass_operand(&place, words[i])) {
            return;
        }
    }
}
