/* A message is a header, whose third 32-bit word is the size of the rest.  The
 * first is a greeting, with that size in the host's byte order, and with the
 * client's namespace, rank, version and dialect in a row.  The others are
 * packed values, each after a count.  A fence is its command, a number of
 * processes, and that many pairs of namespace and rank.  Integers are
 * big-endian up to PMIx 3, and from 4 on have 7 bits to a byte. */
#include "shell/plugins/pmix/tap.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum {
    HEADER_BYTES = sizeof(size_t) == 8 ? 16 : 12,
    SIZE_OFFSET = 8,
    KEPT_BYTES = 1 << 20, /* of any one message */
    COMMAND_FENCE = 3,
};

#define RANK_WILDCARD (UINT32_MAX - 1)

/* Past the end, it reads zeros. */
struct reader {
    const unsigned char *next, *end;
    bool compact;
};

static unsigned read_byte(struct reader *reader)
{
    return reader->next < reader->end ? *reader->next++ : 0;
}

static uint64_t read_unsigned(struct reader *reader, int bytes)
{
    uint64_t value = 0;

    while (!reader->compact && bytes-- > 0)
        value = value << 8 | read_byte(reader);
    for (int shift = 0; reader->compact && shift < 64; shift += 7) {
        unsigned byte = read_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* A signed number, which in the compact form has its sign in the lowest bit. */
static uint64_t read_count(struct reader *reader)
{
    return read_unsigned(reader, 4) >> reader->compact;
}

static bool read_namespace(struct reader *reader, const char *expected)
{
    size_t size = strlen(expected) + 1;

    if (read_count(reader) != size ||
        (size_t)(reader->end - reader->next) < size)
        return false;
    reader->next += size;
    return memcmp(reader->next - size, expected, size) == 0;
}

static bool is_whole_fence(const struct tap *tap, const unsigned char *body,
                           size_t size)
{
    struct reader reader = {body, body + size, size > 0 && body[0] != 0};
    bool wildcard = false;

    if (read_count(&reader) != 1 || read_byte(&reader) != COMMAND_FENCE)
        return false;
    read_count(&reader);
    if (!reader.compact)
        read_unsigned(&reader, 2); /* the type of a size_t */
    read_unsigned(&reader, sizeof(size_t));

    uint64_t count = read_count(&reader);
    for (uint64_t i = 0; i < count; i++) {
        if (!read_namespace(&reader, tap->world))
            return false;
        wildcard |= read_unsigned(&reader, 4) == RANK_WILDCARD;
    }
    return wildcard || count == (uint64_t)tap->size;
}

static void read_greeting(struct tap *tap, const unsigned char *body,
                          size_t size)
{
    size_t name_size = strlen(tap->world) + 1;
    const unsigned char *name = memmem(body, size, tap->world, name_size);

    tap->greeted = true;
    if (!name)
        return;
    struct reader reader = {name + name_size, body + size};
    uint64_t rank = read_unsigned(&reader, 4);
    tap->rank = rank < (uint64_t)tap->size ? (int)rank : -1;
    while (read_byte(&reader))
        continue;
    for (size_t i = 0; i + 1 < sizeof(tap->dialect); i++)
        if (!(tap->dialect[i] = (char)read_byte(&reader)))
            break;
}

/* That of the whole current message, as far as it is known. */
static size_t message_size(const struct tap *tap)
{
    uint32_t size;

    if (tap->message.size < HEADER_BYTES)
        return HEADER_BYTES;
    memcpy(&size, tap->message.data + SIZE_OFFSET, sizeof(size));
    return HEADER_BYTES + (size_t)(tap->greeted ? ntohl(size) : size);
}

int tap_feed(struct tap *tap, const char *data, size_t size)
{
    struct buffer *message = &tap->message;
    int fences = 0;

    for (size_t taken; size > 0; data += taken, size -= taken) {
        if (tap->skip > 0) {
            tap->skip -= taken = MIN(size, tap->skip);
            continue;
        }
        taken = MIN(size, MIN(message_size(tap), KEPT_BYTES) - message->size);
        buffer_append(message, data, taken);
        if (message->size < MIN(message_size(tap), KEPT_BYTES))
            continue;

        const unsigned char *body =
            (unsigned char *)message->data + HEADER_BYTES;
        tap->skip = message_size(tap) - message->size;
        if (tap->greeted)
            fences += is_whole_fence(tap, body, message->size - HEADER_BYTES);
        else
            read_greeting(tap, body, message->size - HEADER_BYTES);
        buffer_consume(message, message->size);
    }
    return fences;
}

void tap_init(struct tap *tap, const char *world, int size)
{
    *tap = (struct tap){world, size, .rank = -1};
}

void tap_clear(struct tap *tap)
{
    buffer_clear(&tap->message);
}
