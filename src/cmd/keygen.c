#include <sys/utsname.h>
#include <time.h>

#include "cmd/command.h"
#include "common/format/cert.h"

enum { FLAG_META = FLAG_LONG_ONLY };

static void describe_origin(struct env *metadata)
{
    struct utsname system;
    time_t now = time(NULL);
    char text[32];

    uname(&system);
    strftime(text, sizeof(text), "%FT%T", localtime(&now));
    env_set(metadata, "name", system.nodename);
    env_set(metadata, "keygen.hostname", system.nodename);
    env_set(metadata, "keygen.time", text);
    env_set_number(metadata, "keygen.userid", getuid());
}

static void add_pairs(struct env *metadata, const char *text)
{
    AUTO(strv) struct strv pairs = {0};

    strv_split(&pairs, text, ",");
    for (size_t i = 0; i < pairs.count; i++) {
        char *value = pairs.items[i];
        const char *key = strsep(&value, "=");
        env_set(metadata, key, value ? value : "");
    }
}

static int run(struct cli *cli)
{
    AUTO(env) struct env metadata = {0};
    AUTO(cert) struct cert cert = {0};
    struct error err;

    describe_origin(&metadata);
    for (int key; (key = cli_next(cli));) {
        if (key == 'n')
            env_set(&metadata, "name", cli->value);
        else
            add_pairs(&metadata, cli->value);
    }
    cli_expect(cli, 1, 1);
    check(cert_generate(&cert, &err), &err);
    check(cert_save(&cert, &metadata, cli->argv[0], &err), &err);
    return 0;
}

static const struct flag flags[] = {
    {'n', "name", "NAME", "Name the certificate (default: this host)"},
    {FLAG_META, "meta", "KEY=VALUE,...", "Add to its metadata"},
    {0},
};

const struct command keygen_command = {
    "keygen",
    "PATH",
    "Make the certificate for a [bootstrap] configuration",
    {flags},
    .run = run};
