#include "common/format/stdio.h"

#include "common/base/text.h"

json_t *stdio_encode(const char *stream, int rank, const char *data,
                     size_t size)
{
    json_t *json =
        xpack("{s:s s:o}", "stream", stream, "rank", json_sprintf("%d", rank));

    if (size == 0) {
        json_object_set_new(json, "eof", json_true());
    } else if (text_is_utf8(data, size)) {
        json_object_set_new(json, "data", json_stringn_nocheck(data, size));
    } else {
        AUTO(free) char *text = text_to_base64(data, size);
        json_object_set_new(json, "data", json_string_nocheck(text));
        json_object_set_new(json, "encoding", json_string("base64"));
    }
    return json;
}

int stdio_decode(struct stdio_piece *piece, json_t *json, struct error *err)
{
    const char *data = NULL, *encoding = "UTF-8";
    size_t size = 0;
    int eof = false;

    *piece = (struct stdio_piece){0};
    if (json_take_apart(json, "stream data", err, "{s:s s?s% s?s s?b}",
                        "stream", &piece->stream, "data", &data, &size,
                        "encoding", &encoding, "eof", &eof) < 0)
        return -1;
    piece->eof = eof;
    if (!data)
        return 0;
    piece->data = streq(encoding, "base64") ? text_from_base64(data, size)
                                            : blob_create(data, size);
    return piece->data ? 0 : fail(err, "malformed stream data: bad base64");
}
