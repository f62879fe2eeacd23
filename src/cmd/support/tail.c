#include "cmd/support/tail.h"

#include <string.h>

static size_t count_newlines(const struct output_record *record)
{
    size_t count = 0;

    for (size_t i = 0; record->stream <= OUTPUT_STDERR && i < record->size; i++)
        count += record->data[i] == '\n';
    return count;
}

/* It keeps one newline more than it needs, which marks where they begin. */
void tail_add(struct tail *tail, const struct output_record *record)
{
    AUTO(blob) struct blob *bytes = output_record_encode(record);
    struct buffer *records = &tail->records;
    struct output_record oldest;

    buffer_append(records, bytes->data, bytes->size);
    tail->lines += count_newlines(record);
    while (tail->lines > tail->wanted) {
        size_t size =
            output_record_decode(&oldest, records->data, records->size);
        size_t lines = count_newlines(&oldest);
        if (tail->lines - lines <= tail->wanted)
            break;
        tail->lines -= lines;
        buffer_consume(records, size);
    }
}

static bool ends_in_mid_line(const struct buffer *records)
{
    struct output_record record;
    bool unfinished = false;

    for (size_t at = 0; at < records->size;) {
        at += output_record_decode(&record, records->data + at,
                                   records->size - at);
        if (record.stream <= OUTPUT_STDERR && record.size > 0)
            unfinished = record.data[record.size - 1] != '\n';
    }
    return unfinished;
}

void tail_flush(struct tail *tail,
                void (*take)(void *arg, const struct output_record *record),
                void *arg)
{
    struct buffer *records = &tail->records;
    size_t lines = tail->lines + ends_in_mid_line(records);
    struct output_record record;

    for (size_t at = 0; at < records->size;) {
        at += output_record_decode(&record, records->data + at,
                                   records->size - at);
        while (record.stream <= OUTPUT_STDERR && lines > tail->wanted &&
               record.size > 0) {
            const char *newline = memchr(record.data, '\n', record.size);
            size_t skipped =
                newline ? (size_t)(newline + 1 - record.data) : record.size;
            lines -= newline != NULL;
            record.data += skipped;
            record.size -= skipped;
        }
        if (record.size > 0)
            take(arg, &record);
    }
    buffer_clear(records);
    tail->lines = 0;
}
