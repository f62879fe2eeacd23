#include "common/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium/utils.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"

int text_to_int(const char *text, int64_t least, int64_t most, int64_t *value,
                struct error *err)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);

    if (end == text || *end || isspace((unsigned char)*text))
        return fail(err, "'%s' is not a whole number", text);
    if (number < least || (errno == ERANGE && number < 0))
        return fail(err, "%s is too small (the least is %" PRId64 ")", text,
                    least);
    if (number > most || errno == ERANGE)
        return fail(err, "%s is too large (the limit is %" PRId64 ")", text,
                    most);
    *value = number;
    return 0;
}

int text_to_size(const char *text, int64_t *bytes, struct error *err)
{
    static const struct {
        const char *suffix;
        double factor;
    } units[] = {{"", 1},       {"k", 1e3},    {"K", 0x1p10},
                 {"M", 0x1p20}, {"G", 0x1p30}, {"T", 0x1p40}};
    char *end;
    double number = strtod(text, &end);

    for (size_t i = 0; end > text && i < ARRAY_SIZE(units); i++) {
        double size = number * units[i].factor;
        if (streq(end, units[i].suffix) && size >= 0 && size < 0x1p62) {
            *bytes = (int64_t)size;
            return 0;
        }
    }
    return fail(err, "'%s' is not a size (write it like 512K, 10M or 2G)",
                text);
}

int text_to_signal(const char *text, int *signum, struct error *err)
{
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    int64_t number = 0;

    text_to_int(text, 1, NSIG - 1, &number, NULL);
    for (int i = 1; i < NSIG; i++) {
        const char *known = sigabbrev_np(i);
        if (i == number || (known && strcasecmp(name, known) == 0)) {
            *signum = i;
            return 0;
        }
    }
    return fail(err, "'%s' is not a signal (write it like TERM or 15)", text);
}

char *text_replace(const char *text, const char *from, const char *to)
{
    struct buffer result = {0};

    for (const char *found; (found = strstr(text, from));) {
        buffer_append(&result, text, found - text);
        buffer_add_text(&result, to);
        text = found + strlen(from);
    }
    buffer_add_text(&result, text);
    return buffer_finish(&result);
}

char *text_to_posix_regex(const char *text)
{
    struct buffer out = {0};
    bool in_set = false;

    for (const char *c = text; *c; c++) {
        bool escapes = *c == '\\' && c[1];
        if (escapes && c[1] == 'd')
            buffer_add_text(&out, in_set ? "0-9" : "[0-9]");
        else
            buffer_append(&out, c, 1 + escapes);
        in_set = *c == '[' || (in_set && *c != ']');
        c += escapes;
    }
    return buffer_finish(&out);
}

enum { LONGEST_TYPO = 63 };

/* How many letters must be added, dropped, changed or swapped with the next,
 * whatever their case. */
static int count_edits(const char *a, int a_size, const char *b, int b_size)
{
    int cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1] = {0};

    for (int i = 0; i <= a_size; i++)
        for (int j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool same = strncasecmp(&a[i - 1], &b[j - 1], 1) == 0;
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[a_size][b_size];
}

const char *text_closest(const char *word, const char *const *names)
{
    int size = (int)strnlen(word, LONGEST_TYPO);
    int most = size < 2 ? 0 : size < 6 ? 1 : size < 12 ? 2 : 3;
    const char *best = NULL;

    for (; *names; names++) {
        int edits =
            count_edits(word, size, *names, (int)strnlen(*names, LONGEST_TYPO));
        if (edits <= most) {
            best = *names;
            most = edits - 1;
        }
    }
    return best;
}

/* The length of the UTF-8 character at data, or 0 if there is none.  The C
 * library can only tell in a UTF-8 locale, which a compute node may lack. */
static size_t character_size(const char *data, size_t size)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *s = (const unsigned char *)data;

    if (s[0] < 0x80)
        return s[0] != 0;
    size_t length = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
    if (s[0] < 0xc0 || s[0] > 0xf4 || length > size)
        return 0;
    uint32_t code = s[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool text_is_utf8(const char *data, size_t size)
{
    for (size_t i = 0, length; i < size; i += length)
        if ((length = character_size(data + i, size - i)) == 0)
            return false;
    return true;
}

/* U+2028 to U+202E and U+2066 to U+2069 break a line, or turn the rest of it
 * around. */
static bool rearranges_line(const unsigned char *s)
{
    return s[0] == 0xe2 && ((s[1] == 0x80 && s[2] >= 0xa8 && s[2] <= 0xae) ||
                            (s[1] == 0x81 && s[2] >= 0xa6 && s[2] <= 0xa9));
}

static bool is_control(const char *character)
{
    const unsigned char *s = (const unsigned char *)character;
    return s[0] < ' ' || s[0] == 0x7f || (s[0] == 0xc2 && s[1] < 0xa0) ||
           rearranges_line(s);
}

static char *repair(const char *text, bool keep_controls)
{
    static const char replacement[] = "\xef\xbf\xbd";
    struct buffer result = {0};

    for (const char *end = text + strlen(text); text < end;) {
        size_t length = character_size(text, end - text);
        if (length == 0)
            buffer_add_text(&result, replacement);
        else if (!keep_controls && is_control(text))
            buffer_append(&result, "?", 1);
        else
            buffer_append(&result, text, length);
        text += length ? length : 1;
    }
    return buffer_finish(&result);
}

char *text_to_utf8(const char *text)
{
    return repair(text, true);
}

char *text_printable(const char *text)
{
    return repair(text, false);
}

char *text_to_key(const char *text)
{
    char *key = text_to_utf8(text);

    for (char *c = key; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return key;
}

char *text_to_base64(const void *data, size_t size)
{
    enum { VARIANT = sodium_base64_VARIANT_ORIGINAL };
    size_t room = sodium_base64_encoded_len(size, VARIANT);

    return sodium_bin2base64(xmalloc(room), room, data, size, VARIANT);
}

struct blob *text_from_base64(const char *text, size_t size)
{
    AUTO(free) unsigned char *bytes = xmalloc(size);
    size_t count;

    if (sodium_base642bin(bytes, size, text, size, NULL, &count, NULL,
                          sodium_base64_VARIANT_ORIGINAL) < 0)
        return NULL;
    return blob_create(bytes, count);
}
