#include "check.h"
#include "seeded.h"

#include "common/message/wire.h"

/* RFC 3's header: magic, version, TYPE, FLAGS, and four words. */
#define HEADER(type_and_flags)                                                 \
    "\x14\x8e\x01" type_and_flags "\0\0\0\1\0\0\0\2\0\0\0\3\0\0\0\4"
#define BYTES(literal) literal, sizeof(literal) - 1

static struct buffer frame_of(const char *parts, size_t size)
{
    struct buffer frame = {0};

    buffer_append(&frame, (uint32_t[]){0xffee0012, htobe32(size)}, 8);
    buffer_append(&frame, parts, size);
    return frame;
}

/* From a copy with no spare room, so that ASan sees any read past the end. */
static ssize_t decode(struct msg **msg, const char *data, size_t size)
{
    AUTO(free) char *copy = memcpy(xmalloc(size), data, size);
    return wire_decode(msg, copy, size, &err);
}

static struct msg *round_trip(struct msg *sent)
{
    AUTO(buffer) struct buffer frame = {0};
    struct msg *read = NULL;

    wire_encode(&frame, sent);
    assert_int_equal(decode(&read, frame.data, frame.size), frame.size);
    return read;
}

static struct msg *sample(void)
{
    struct msg *msg = msg_request(3, "a.b", parse("{'x':1}"));

    msg->flags = MSG_STREAMING;
    msg->userid = 1;
    msg->rolemask = 2;
    msg->matchtag = 4;
    msg_push_hop(msg, "sender");
    msg_push_hop(msg, "r1");
    return msg;
}

static void a_request_has_the_bytes_that_flux_clients_expect(void **state)
{
    AUTO(buffer) struct buffer frame = {0};
    AUTO(buffer) struct buffer expected =
        frame_of(BYTES("\2r1\6sender\0\3a.b\10{\"x\":1}\0" HEADER("\x01\x4b")));
    AUTO(msg) struct msg *msg = sample();

    wire_encode(&frame, msg);
    assert_int_equal(frame.size, expected.size);
    assert_memory_equal(frame.data, expected.data, expected.size);
}

static void every_field_comes_back(void **state)
{
    AUTO(msg) struct msg *sent = sample(), *read = round_trip(sent);

    assert_int_equal(read->type, MSG_REQUEST);
    assert_int_equal(read->flags, MSG_STREAMING);
    assert_int_equal(read->userid, 1);
    assert_int_equal(read->rolemask, 2);
    assert_int_equal(read->rank, 3);
    assert_int_equal(read->matchtag, 4);
    assert_string_equal(read->topic, "a.b");
    assert_int_equal(read->nhops, 2);
    assert_string_equal(msg_sender(read), "sender");
    assert_true(json_equal(msg_json(read), msg_json(sent)));
    assert_null(read->bulk);
}

static void an_error_response_carries_its_code_and_text(void **state)
{
    AUTO(msg) struct msg *request = sample();
    AUTO(msg) struct msg *sent = msg_error(request, ENOENT, "no such job");
    AUTO(msg) struct msg *read = round_trip(sent);

    assert_refused(msg_unpack(read, &err, "{}"), "no such job");
    assert_int_equal(err.code, ENOENT);
    assert_int_equal(read->matchtag, request->matchtag);
    assert_true(msg_is_final(read));
}

static void
a_payload_that_is_no_json_object_fails_only_when_unpacked(void **state)
{
    static const struct example examples[] = {
        {NULL, "a.b: the payload is missing"},
        {"{", "is not JSON"},
        {"[]", "not a JSON object"},
        {"{}", "malformed payload"},
    };
    FOREACH (each, examples) {
        AUTO(msg) struct msg *sent = msg_create(MSG_EVENT, "a.b", NULL);
        if (each->input)
            msg_set_string(sent, each->input);
        AUTO(msg) struct msg *read = round_trip(sent);
        assert_refused(msg_unpack(read, &err, "{s:n}", "x"), each->result);
        assert_int_equal(err.code, EPROTO);
    }
}

static void parts_of_every_size_around_255_bytes_come_back(void **state)
{
    for (int size = 240; size <= 270; size++) {
        char data[270];
        AUTO(free) char *topic = xasprintf("%0*d", size, 0);
        AUTO(msg) struct msg *sent =
            msg_request(0, topic, size % 2 ? json_object() : NULL);
        pick_bytes(data, size);
        for (int bulk_size = size - 1; bulk_size <= size; bulk_size++) {
            AUTO(msg) struct msg *read =
                round_trip(msg_with_bulk(sent, blob_create(data, bulk_size)));
            assert_string_equal(read->topic, topic);
            assert_int_equal(msg_json(read) != NULL, size % 2);
            assert_int_equal(blob_size(read->bulk), bulk_size);
            assert_memory_equal(blob_data(read->bulk), data, bulk_size);
        }
    }
}

static void a_frame_is_read_only_when_whole_and_only_to_its_end(void **state)
{
    AUTO(buffer) struct buffer frames = {0};
    AUTO(msg) struct msg *sent = sample(), *read = NULL;

    wire_encode(&frames, sent);
    size_t whole = frames.size;
    wire_encode(&frames, sent);
    for (size_t size = 1; size < whole; size++)
        assert_int_equal(decode(&read, frames.data, size), 0);
    assert_null(read);
    assert_int_equal(decode(&read, frames.data, frames.size), whole);
}

static void refuses_a_foreign_or_huge_frame_at_its_first_bytes(void **state)
{
    uint32_t huge[] = {0xffee0012, htobe32(WIRE_MAX_BYTES + 1)};
    struct msg *msg;

    assert_refused(decode(&msg, BYTES("GET / HTTP/1.1")), "not a Flux message");
    assert_refused(decode(&msg, (char *)huge, sizeof(huge)), "too large");
    assert_int_equal(err.code, EMSGSIZE);
}

static void refuses_malformed_parts(void **state)
{
    static const struct {
        const char *parts;
        size_t size;
        const char *why;
    } cases[] = {
        {BYTES(""), "does not end in a header"},
        {BYTES("\xff\0\0"), "does not end in a header"},
        {BYTES("\xff\xff\xff\xff\xff"), "does not end in a header"},
        {BYTES("\x14\x8e\2\1\0sixteen bytes..."), "another protocol"},
        {BYTES(HEADER("\3\0")), "type is unknown"},
        {BYTES(HEADER("\1\1")), "do not match its flags"},
        {BYTES("\1t" HEADER("\1\0")), "do not match its flags"},
        {BYTES("\1r\1t" HEADER("\1\x09")), "no delimiter"},
        {BYTES("\0\0\1t" HEADER("\1\x09")), "empty or too long"},
    };
    AUTO(free) char *topic = xasprintf("%0*d", MSG_TOPIC_MAX + 1, 0);
    AUTO(msg) struct msg *wordy = msg_request(0, topic, NULL);
    AUTO(buffer) struct buffer long_frame = {0};
    struct msg *msg;

    FOREACH (each, cases) {
        AUTO(buffer) struct buffer frame = frame_of(each->parts, each->size);
        assert_refused(decode(&msg, frame.data, frame.size), each->why);
    }
    wire_encode(&long_frame, wordy);
    assert_refused(decode(&msg, long_frame.data, long_frame.size),
                   "topic is too long");
}

static void a_corrupt_frame_is_refused_or_can_be_passed_on(void **state)
{
    AUTO(msg) struct msg *sent = sample();
    int refused = 0, accepted = 0;

    for (int round = 0; round < 10 * ROUNDS; round++) {
        AUTO(buffer) struct buffer frame = {0};
        AUTO(msg) struct msg *read = NULL;
        wire_encode(&frame, sent);
        for (int faults = pick(1, 3); faults > 0; faults--)
            pick_bytes(frame.data + pick(0, (int)frame.size - 1), 1);

        ssize_t size = decode(&read, frame.data, frame.size);
        assert_int_equal(size > 0, read != NULL);
        if (read)
            msg_unref(round_trip(read));
        refused += size < 0;
        accepted += size > 0;
    }
    assert_true(refused > ROUNDS && accepted > ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_has_the_bytes_that_flux_clients_expect),
        cmocka_unit_test(every_field_comes_back),
        cmocka_unit_test(an_error_response_carries_its_code_and_text),
        cmocka_unit_test(
            a_payload_that_is_no_json_object_fails_only_when_unpacked),
        cmocka_unit_test(parts_of_every_size_around_255_bytes_come_back),
        cmocka_unit_test(a_frame_is_read_only_when_whole_and_only_to_its_end),
        cmocka_unit_test(refuses_a_foreign_or_huge_frame_at_its_first_bytes),
        cmocka_unit_test(refuses_malformed_parts),
        cmocka_unit_test(a_corrupt_frame_is_refused_or_can_be_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
