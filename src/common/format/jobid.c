#include "common/format/jobid.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

enum { TIME_SHIFT = 24, SEQUENCE_MASK = (1 << 10) - 1 };

static const char base58[] =
    "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

static void write_f58(char *text, uint64_t id)
{
    size_t size = 1;

    for (uint64_t rest = id; rest >= 58; rest /= 58)
        size++;
    text[0] = 'f';
    for (; size > 0; id /= 58)
        text[size--] = base58[id % 58];
}

struct jobid_text jobid_encode(uint64_t id, enum jobid_form form)
{
    struct jobid_text out = {0};

    if (form == JOBID_F58)
        write_f58(out.text, id);
    else if (form == JOBID_DEC)
        snprintf(out.text, sizeof(out.text), "%" PRIu64, id);
    else if (form == JOBID_HEX)
        snprintf(out.text, sizeof(out.text), "0x%" PRIx64, id);
    else
        snprintf(out.text, sizeof(out.text), "%s%04x.%04x.%04x.%04x",
                 form == JOBID_KVS ? "job." : "", (uint16_t)(id >> 48),
                 (uint16_t)(id >> 32), (uint16_t)(id >> 16), (uint16_t)id);
    return out;
}

/* Reads all of text as a number whose digits are the alphabet's. */
static bool read_digits(const char *text, const char *alphabet, uint64_t *id)
{
    uint64_t base = strlen(alphabet);

    *id = 0;
    for (const char *c = text; *c; c++) {
        const char *digit =
            strchr(alphabet, base == 16 ? tolower((unsigned char)*c) : *c);
        if (!digit || __builtin_mul_overflow(*id, base, id) ||
            __builtin_add_overflow(*id, (uint64_t)(digit - alphabet), id))
            return false;
    }
    return *text != '\0';
}

static bool read_any_form(const char *text, uint64_t *id)
{
    static const char hex[] = "0123456789abcdef";
    const char *rest;

    if (strchr(text, '.')) {
        text = (rest = text_after(text, "job.")) ? rest : text;
        AUTO(free) char *digits = text_replace(text, ".", "");
        return strlen(text) == 19 && strlen(digits) == 16 && text[4] == '.' &&
               text[9] == '.' && text[14] == '.' &&
               read_digits(digits, hex, id);
    }
    if ((rest = text_after(text, "f")) || (rest = text_after(text, "ƒ")))
        return read_digits(rest, base58, id);
    if ((rest = text_after(text, "0x")))
        return read_digits(rest, hex, id);
    return read_digits(text, "0123456789", id);
}

int jobid_decode(const char *text, uint64_t *id, struct error *err)
{
    static const char space[] = " \t\r\n\v\f";
    const char *start = text + strspn(text, space);
    size_t size = strcspn(start, space);
    AUTO(free) char *word = xstrndup(start, size);

    if (!start[size + strspn(start + size, space)] && read_any_form(word, id))
        return 0;
    if (strstr(word, "--") || text_after(word, "\xf0\x9f"))
        return fail(err, "'%s': job ids in words or emoji are not supported",
                    text);
    return fail(err, "'%s' is not a job id", text);
}

int jobid_form_decode(const char *name, enum jobid_form *form,
                      struct error *err)
{
    static const struct {
        const char *name;
        enum jobid_form form;
    } forms[] = {{"f58", JOBID_F58},       {"f58plain", JOBID_F58},
                 {"dec", JOBID_DEC},       {"hex", JOBID_HEX},
                 {"dothex", JOBID_DOTHEX}, {"kvs", JOBID_KVS}};

    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        if (streq(name, forms[i].name)) {
            *form = forms[i].form;
            return 0;
        }
    }
    return fail(err,
                "'%s' is not a supported form of job id "
                "(use f58, f58plain, dec, hex, dothex or kvs)",
                name);
}

uint64_t jobid_elapsed_ms(uint64_t id)
{
    return id >> TIME_SHIFT;
}

uint64_t jobid_next(uint64_t last, uint64_t elapsed_ms)
{
    if (elapsed_ms > jobid_elapsed_ms(last))
        return elapsed_ms << TIME_SHIFT;
    if ((last & SEQUENCE_MASK) < SEQUENCE_MASK)
        return last + 1;
    return (jobid_elapsed_ms(last) + 1) << TIME_SHIFT;
}
