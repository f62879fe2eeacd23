#include "common/format/hostfile.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <sys/param.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

#define BLANKS " \t"

/* An entry's slots if they were given as 0, until its line has been read. */
enum { NO_SLOTS = -1 };

void hostfile_clear(struct hostfile *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->entries[i].name);
    free(hosts->entries);
    *hosts = (struct hostfile){0};
}

/* A name goes to ssh, which must not take it for an option. */
static bool is_name(const char *name)
{
    if (!isalnum((unsigned char)*name) && *name != '_')
        return false;
    for (; *name; name++)
        if (!isalnum((unsigned char)*name) && !strchr("._-@", *name))
            return false;
    return true;
}

static bool is_ipv6(const char *text)
{
    return inet_pton(AF_INET6, text, &(struct in6_addr){0}) == 1;
}

static int read_slots(const char *text, const char *what, int least, int *slots,
                      struct error *err)
{
    int64_t number;

    if (text_to_int(text, least, HOSTFILE_MAX_SLOTS, &number, NULL) < 0)
        return fail(err, "%s must be a number from %d to %d, not '%s'", what,
                    least, HOSTFILE_MAX_SLOTS, text);
    *slots = number ? (int)number : NO_SLOTS;
    return 0;
}

static int read_names(struct strv *names, const char *text, struct error *err)
{
    AUTO(free) char *inner =
        *text == '[' ? xstrndup(text + 1, MAX(strlen(text), 2) - 2) : NULL;

    if (is_ipv6(inner ? inner : text)) {
        strv_add(names, inner ? inner : text);
        return 0;
    }
    if (hostlist_decode(names, text, err) < 0)
        return -1;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        if (!is_name(name))
            return fail(err, "'%s' is not a host name", name);
        if (!name[strspn(name, "0123456789")])
            return fail(err,
                        "'%s' is not a host name (write a count as slots=%s)",
                        name, name);
    }
    return names->count ? 0 : fail(err, "a host name is missing");
}

/* One of "a", "a:4" and "n[0-3,7]:4".  It changes the text. */
static int add_item(struct hostfile *hosts, char *text, struct error *err)
{
    AUTO(strv) struct strv names = {0};
    char *colon = is_ipv6(text) ? NULL : strrchr(text, ':');
    int slots = 0;

    if (colon && !strchr(colon, ']')) {
        if (read_slots(colon + 1, "slots", 1, &slots, err) < 0)
            return -1;
        *colon = '\0';
    }
    if (read_names(&names, text, err) < 0)
        return -1;
    if (hosts->count + names.count > HOSTLIST_MAX)
        return fail(err, "there are more than %d hosts", HOSTLIST_MAX);
    for (size_t i = 0; i < names.count; i++) {
        hosts->entries =
            xgrow(hosts->entries, hosts->count, sizeof(*hosts->entries));
        hosts->entries[hosts->count++] =
            (struct hostfile_entry){xstrdup(names.items[i]), slots};
    }
    return 0;
}

/* Items are between the commas that are not in brackets. */
static int add_items(struct hostfile *hosts, const char *text,
                     struct error *err)
{
    while (*(text += strspn(text, ","))) {
        size_t size = 0;
        for (bool inside = false; text[size] && (inside || text[size] != ',');
             size++)
            inside = text[size] == '[' || (inside && text[size] != ']');
        AUTO(free) char *item = xstrndup(text, size);
        if (add_item(hosts, item, err) < 0)
            return -1;
        text += size;
    }
    return 0;
}

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && strcasecmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

#define IS(key, ...) is_among(key, (const char *const[]){__VA_ARGS__, NULL})

static int set_user(struct hostfile_entry *entry, const char *user,
                    struct error *err)
{
    if (!is_name(user) || strchr(user, '@'))
        return fail(err, "'%s' is not a user name", user);
    if (strchr(entry->name, '@'))
        return fail(err, "the user is given twice");
    AUTO(free) char *host = entry->name;
    entry->name = xasprintf("%s@%s", user, host);
    return 0;
}

static int set_key(struct hostfile_entry *entry, const char *key,
                   const char *value, struct error *err)
{
    int result;

    if (IS(key, "slots", "slot", "cpu", "count"))
        result = entry->slots ? fail(err, "the slots are given twice")
                              : read_slots(value, key, 0, &entry->slots, err);
    else if (IS(key, "max_slots", "max-slots", "slots_max", "slots-max"))
        result = read_slots(value, key, 1, &entry->max_slots, err);
    else if (IS(key, "user", "username", "user_name", "user-name"))
        return set_user(entry, value, err);
    else if (IS(key, "port"))
        return fail(err, "port is not supported (set Port in ~/.ssh/config)");
    else if (IS(key, "binding", "ifhn"))
        return fail(err, "hydra's %s is not supported", key);
    else
        return fail(err, "unknown key '%s' (known: slots, max_slots, user)",
                    key);
    if (result == 0 && entry->max_slots && entry->slots > entry->max_slots)
        return fail(err, "slots=%d is more than max_slots=%d", entry->slots,
                    entry->max_slots);
    return result;
}

/* Drops the blanks around '=' and after a lone ':', as in "a: 4 user = me". */
static void tighten(char *line)
{
    char *to = line;

    for (const char *from = line; *from; from++) {
        bool after =
            to > line && (to[-1] == '=' ||
                          (to[-1] == ':' && to - line > 1 && to[-2] != ':'));
        char next = from[strspn(from, BLANKS)];
        if (!strchr(BLANKS, *from) || !(after || next == '='))
            *to++ = *from;
    }
    *to = '\0';
}

/* "head slots=0" is how Open MPI's users keep tasks off a host. */
static void drop_slotless(struct hostfile *hosts, size_t first)
{
    size_t kept = first;

    for (size_t i = first; i < hosts->count; i++)
        if (hosts->entries[i].slots == NO_SLOTS)
            free(hosts->entries[i].name);
        else
            hosts->entries[kept++] = hosts->entries[i];
    hosts->count = kept;
}

/* A key belongs to the hosts of the word before it. */
static int add_line(struct hostfile *hosts, char *line, struct error *err)
{
    AUTO(strv) struct strv words = {0};
    size_t before = hosts->count, first = before;

    tighten(line);
    strv_split(&words, line, BLANKS);
    for (size_t i = 0; i < words.count; i++) {
        char *word = words.items[i], *equals = strchr(word, '=');
        if (!equals) {
            first = hosts->count;
            if (add_items(hosts, word, err) < 0)
                return -1;
            continue;
        }
        if (first == hosts->count)
            return fail(err, "'%s' must follow a host name and a space", word);
        *equals = '\0';
        for (size_t at = first; at < hosts->count; at++)
            if (set_key(&hosts->entries[at], word, equals + 1, err) < 0)
                return -1;
    }
    drop_slotless(hosts, before);
    return 0;
}

int hostfile_read_list(struct hostfile *hosts, const char *list,
                       struct error *err)
{
    AUTO(free) char *line = xstrdup(list);
    size_t before = hosts->count;

    for (char *end = line; (end = strpbrk(end, "\r\n"));)
        *end = ' '; /* as from "$(cat FILE)" */
    if (add_line(hosts, line, err) < 0)
        return -1;
    return hosts->count > before ? 0 : fail(err, "the list names no host");
}

/* Old Macs end a line with CR alone, so one of getline's may hold several. */
static int add_lines(struct hostfile *hosts, char *text, int *number,
                     struct error *err)
{
    do {
        char *line = strsep(&text, "\r");
        ++*number;
        line[strcspn(line, "#\n")] = '\0';
        if (add_line(hosts, line, err) < 0)
            return -1;
    } while (text && *text && *text != '\n');
    return 0;
}

int hostfile_read(struct hostfile *hosts, const char *path, struct error *err)
{
    AUTO(file) FILE *file = fopen(path, "re");
    if (!file)
        return fail(err, "cannot open %s: %m", path);

    AUTO(free) char *text = NULL;
    size_t room = 0, before = hosts->count;
    int number = 0;
    for (ssize_t size; (size = getline(&text, &room, file)) >= 0;) {
        if (memchr(text, '\0', size))
            return fail(err, "%s:%d: this is not text (save it as UTF-8)", path,
                        number + 1);
        if (add_lines(hosts, text_skip_bom(text), &number, err) < 0)
            return fail(err, "%s:%d: %s", path, number, err->text);
    }
    if (ferror(file))
        return fail(err, "cannot read %s: %m", path);
    return hosts->count > before ? 0 : fail(err, "%s names no host", path);
}

static void add_mention(struct hostfile_entry *to,
                        const struct hostfile_entry *mention)
{
    to->slots =
        MIN(MAX(to->slots, 1) + MAX(mention->slots, 1), HOSTFILE_MAX_SLOTS);
    if (to->max_slots && mention->max_slots)
        to->max_slots =
            MIN(to->max_slots + mention->max_slots, HOSTFILE_MAX_SLOTS);
    else
        to->max_slots = 0;
}

void hostfile_merge(struct hostfile *hosts)
{
    struct seen {
        UT_hash_handle hh;
    } *table = NULL, *found;
    AUTO(free) struct seen *seen = xcalloc(hosts->count + 1, sizeof(*seen));
    AUTO(strv) struct strv keys = {0};
    size_t kept = 0;

    for (size_t i = 0; i < hosts->count; i++) {
        char *key = text_to_key(hosts->entries[i].name);
        strv_take(&keys, key);
        HASH_FIND_STR(table, key, found);
        if (found) {
            add_mention(&hosts->entries[found - seen], &hosts->entries[i]);
            free(hosts->entries[i].name);
        } else {
            HASH_ADD_KEYPTR(hh, table, key, strlen(key), &seen[kept]);
            hosts->entries[kept++] = hosts->entries[i];
        }
    }
    HASH_CLEAR(hh, table);
    hosts->count = kept;
}

int hostfile_load(struct strv *names, const char *path, struct error *err)
{
    AUTO(hostfile) struct hostfile hosts = {0};

    if (hostfile_read(&hosts, path, err) < 0)
        return -1;
    for (size_t i = 0; i < hosts.count; i++) {
        size_t slots = MAX(hosts.entries[i].slots, 1);
        if (names->count + slots > HOSTLIST_MAX)
            return fail(err, "%s has more than %d slots", path, HOSTLIST_MAX);
        while (slots-- > 0)
            strv_add(names, hosts.entries[i].name);
    }
    return 0;
}
