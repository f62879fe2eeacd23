/* base64.c - RFC 4648 for text.h.  libsodium's takes constant time, for the
 * sake of secrets, and so holds a broker for a second with one large value. */
#include "common/base/alloc.h"
#include "common/base/text.h"

static const char digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

char *text_to_base64(const void *data, size_t size)
{
    const uint8_t *in = data;
    char *text = xmalloc((size + 2) / 3 * 4 + 1), *out = text;

    for (size_t i = 0; i < size; i += 3) {
        bool second = i + 1 < size, third = i + 2 < size;
        uint32_t group = in[i] << 16 | (second ? in[i + 1] << 8 : 0) |
                         (third ? in[i + 2] : 0);
        *out++ = digits[group >> 18];
        *out++ = digits[group >> 12 & 63];
        *out++ = (char)(second ? digits[group >> 6 & 63] : '=');
        *out++ = (char)(third ? digits[group & 63] : '=');
    }
    *out = '\0';
    return text;
}

struct blob *text_from_base64(const char *text, size_t size)
{
    uint8_t values[256];
    uint32_t bits = 0, count = 0;

    if (size % 4 != 0)
        return NULL;
    for (int i = 0; i < 2 && size > 0 && text[size - 1] == '='; i++)
        size--;
    memset(values, UINT8_MAX, sizeof(values));
    for (uint8_t i = 0; digits[i]; i++)
        values[(uint8_t)digits[i]] = i;

    AUTO(blob) struct blob *bytes = blob_create(NULL, size * 3 / 4);
    char *out = bytes->data;
    for (size_t i = 0; i < size; i++) {
        uint8_t value = values[(uint8_t)text[i]];
        if (value == UINT8_MAX)
            return NULL;
        bits = bits << 6 | value;
        if ((count += 6) >= 8)
            *out++ = (char)(bits >> (count -= 8));
    }
    return bits & ((1U << count) - 1) ? NULL : STEAL(bytes);
}
