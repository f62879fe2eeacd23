#include "common/format/cert.h"

#include <endian.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

static const char z85[] = "0123456789abcdefghijklmnopqrstuvwxyz"
                          "ABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

void cert_clear(struct cert *cert)
{
    sodium_memzero(cert, sizeof(*cert));
}

/* libzmq can do this, but would slow the start of every command. */
static void encode_key(char *text, const uint32_t *words)
{
    for (int at = 0; at < CERT_KEY_SIZE; at += 5) {
        uint32_t word = be32toh(*words++);
        for (int digit = 4; digit >= 0; digit--, word /= 85)
            text[at + digit] = z85[word % 85];
    }
    text[CERT_KEY_SIZE] = '\0';
}

int cert_generate(struct cert *cert, struct error *err)
{
    uint32_t public[8], secret[8];

    if (sodium_init() < 0 ||
        crypto_box_keypair((uint8_t *)public, (uint8_t *)secret) < 0)
        return fail(err, "cannot make a key pair");
    encode_key(cert->public_key, public);
    encode_key(cert->secret_key, secret);
    sodium_memzero(secret, sizeof(secret));
    return 0;
}

static int print_metadata(FILE *file, const char *entry, struct error *err)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyz0123456789"
                                  "ABCDEFGHIJKLMNOPQRSTUVWXYZ$-_@.&+/";
    int size = (int)strcspn(entry, "=");
    const char *value = entry + size + 1;

    if (size == 0 || (int)strspn(entry, allowed) != size)
        return fail(err, "'%.*s' cannot be a name in a certificate", size,
                    entry);
    if (strpbrk(value, "\"\r\n"))
        return fail(err, "%.*s: a certificate cannot hold '\"' or a line break",
                    size, entry);
    fprintf(file, "    %.*s = \"%s\"\n", size, entry, value);
    return 0;
}

static int print(FILE *file, const struct cert *cert,
                 const struct env *metadata, struct error *err)
{
    fputs("# A secret CURVE key: whoever reads it can join the instance.\n\n"
          "metadata\n",
          file);
    for (size_t i = 0; i < metadata->vars.count; i++)
        if (print_metadata(file, metadata->vars.items[i], err) < 0)
            return -1;
    fprintf(file, "curve\n    public-key = \"%s\"\n    secret-key = \"%s\"\n",
            cert->public_key, cert->secret_key);
    return 0;
}

int cert_save(const struct cert *cert, const struct env *metadata,
              const char *path, struct error *err)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(err, "cannot write %s: it is not a regular file", path);

    AUTO(free) char *draft = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    AUTO(file) FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return fail(err, "cannot write %s: %m", path);

    int result = print(file, cert, metadata, err);
    if (result == 0 &&
        (fflush(file) != 0 || fsync(fd) < 0 || rename(draft, path) < 0))
        result = fail(err, "cannot write %s: %m", path);
    if (result < 0)
        unlink(draft);
    return result;
}

/* Leaves key alone unless the line is `name = "KEY"`. */
static void read_key(char *key, const char *line, const char *name)
{
    const char *value = text_after(line + strspn(line, " \t"), name);

    if (!value || !(value = strpbrk(value, "\"'")) ||
        strspn(++value, z85) != CERT_KEY_SIZE)
        return;
    memcpy(key, value, CERT_KEY_SIZE);
    key[CERT_KEY_SIZE] = '\0';
}

int cert_load(struct cert *cert, const char *path, struct error *err)
{
    AUTO(file) FILE *file = fopen(path, "re");
    struct stat status;
    char line[1024];

    if (!file || fstat(fileno(file), &status) < 0)
        return fail(err, "cannot open %s: %m", path);
    if (!S_ISREG(status.st_mode))
        return fail(err, "%s is not a regular file", path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return fail(err, "%s is open to other users (run chmod 600 on it)",
                    path);
    cert_clear(cert);
    while (fgets(line, sizeof(line), file)) {
        read_key(cert->public_key, line, "public-key");
        read_key(cert->secret_key, line, "secret-key");
    }
    sodium_memzero(line, sizeof(line));
    if (!*cert->public_key || !*cert->secret_key)
        return fail(err,
                    "%s has no %s key (make a certificate with 'flux keygen')",
                    path, *cert->secret_key ? "public" : "secret");
    return 0;
}
