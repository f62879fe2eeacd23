#include "common/format/output.h"

#include <endian.h>

#include "common/base/text.h"

struct header {
    uint32_t size, source;
    uint8_t stream, level;
    uint64_t micros;
} __attribute__((packed));

struct blob *output_record_encode(const struct output_record *record)
{
    struct header header = {
        .size = htobe32(record->size),
        .source = htobe32(record->source),
        .stream = record->stream,
        .level = record->level,
        .micros = htobe64((uint64_t)(record->timestamp * 1e6)),
    };
    struct blob *bytes = blob_create(NULL, sizeof(header) + record->size);

    memcpy(bytes->data, &header, sizeof(header));
    memcpy(bytes->data + sizeof(header), record->data, record->size);
    return bytes;
}

size_t output_record_decode(struct output_record *record, const char *data,
                            size_t size)
{
    struct header header;

    if (size < sizeof(header))
        return 0;
    memcpy(&header, data, sizeof(header));
    *record = (struct output_record){
        .stream = header.stream,
        .source = (int)be32toh(header.source),
        .level = header.level,
        .timestamp = (double)be64toh(header.micros) / 1e6,
        .data = data + sizeof(header),
        .size = be32toh(header.size),
    };
    return size - sizeof(header) < record->size ? 0
                                                : sizeof(header) + record->size;
}

int output_limit_decode(const json_t *option, int64_t *bytes, struct error *err)
{
    AUTO(free) char *text = json_to_plain(option);
    return text_to_size(text, bytes, err);
}
