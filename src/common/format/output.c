#include "common/format/output.h"

#include <endian.h>
#include <syslog.h>

#include "common/base/alloc.h"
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

const char *output_stream_name(enum output_stream stream)
{
    return stream == OUTPUT_STDOUT ? "stdout" : "stderr";
}

char *output_redirect_tasks(const struct output_record *record)
{
    return record->source > 1 ? xasprintf("[0-%d]", record->source - 1)
                              : xstrdup("0");
}

char *output_record_describe(const struct output_record *record)
{
    AUTO(free) char *text = xstrndup(record->data, record->size);
    AUTO(free) char *safe = text_printable(text);

    if (record->stream == OUTPUT_REDIRECT) {
        AUTO(free) char *tasks = output_redirect_tasks(record);
        return xasprintf("%s: %s redirected to %s\n", tasks,
                         output_stream_name(record->level), safe);
    }
    return xasprintf("flux-shell[%d]: %s%s\n", record->source,
                     record->level < LOG_ERR        ? "FATAL: "
                     : record->level == LOG_ERR     ? "ERROR: "
                     : record->level == LOG_WARNING ? "WARN: "
                                                    : "",
                     safe);
}

void output_label(struct buffer *text, const char *label, bool continues,
                  const char *data, size_t size)
{
    size_t label_size = strlen(label);

    for (const char *line = data, *end = data + size; line < end;) {
        const char *newline = memchr(line, '\n', end - line);
        const char *next = newline ? newline + 1 : end;
        if (line > data || !continues) {
            buffer_append(text, label, label_size);
            buffer_add_text(text, ": ");
        }
        buffer_append(text, line, next - line);
        line = next;
    }
}

int output_limit_decode(const json_t *option, int64_t *bytes, struct error *err)
{
    AUTO(free) char *text = json_to_plain(option);
    return text_to_size(text, bytes, err);
}
