#include "check.h"
#include "seeded.h"

#include <arpa/inet.h>

#include "shell/plugins/pmix/tap.h"

/* The bodies are as Open MPI 3.1 and 4.1 send them, but for the name. */
#define BYTES(text) text, sizeof(text) - 1
#define GREETING(rank, tail)                                                   \
    BYTES("native\0\0\0\0\10\0\0\0\0\0\0\0\0\0job\0\0\0\0" rank tail "\0\1has" \
          "h")
#define OLD_FENCE(count, procs)                                                \
    BYTES("\0\0\0\1\3\0\0\0\1\0\17\0\0\0\0\0\0\0" count "\0\0\0" count procs)
#define NEW_FENCE(count, twice, procs) BYTES("\2\3\2" count twice procs "\2\0")

static void append(struct buffer *stream, const char *body, size_t size)
{
    uint32_t header[4] = {[2] = stream->size ? htonl(size) : size};

    buffer_append(stream, header, sizeof(size_t) == 8 ? 16 : 12);
    buffer_append(stream, body, size);
}

/* In pieces of random sizes. */
static int feed(struct tap *tap, const struct buffer *stream)
{
    int fences = 0;

    tap_init(tap, "job", 2);
    for (size_t done = 0, size; done < stream->size; done += size) {
        size = pick(1, (int)(stream->size - done));
        fences += tap_feed(tap, stream->data + done, size);
    }
    tap_clear(tap);
    return fences;
}

static void an_old_client_is_understood(void **state)
{
    AUTO(buffer) struct buffer stream = {0};
    struct tap tap;

    append(&stream, GREETING("\1", "2.1.4\0v21"));
    append(&stream, OLD_FENCE("\1", "\0\0\0\4job\0\377\377\377\376"));
    append(&stream, OLD_FENCE("\1", "\0\0\0\4job\0\0\0\0\1"));
    for (int round = 0; round < 100; round++)
        assert_int_equal(feed(&tap, &stream), 1);
    assert_int_equal(tap.rank, 1);
    assert_string_equal(tap.dialect, "v21");
}

static void only_fences_of_the_whole_world_count(void **state)
{
    AUTO(buffer) struct buffer stream = {0};
    AUTO(free) char *large = calloc(1, 3 << 20);
    struct tap tap;

    append(&stream, GREETING("\0", "4.2.2\0v41"));
    append(&stream, NEW_FENCE("\1", "\2", "\10job\0\376\377\377\377\17"));
    append(&stream, large, 3 << 20);
    append(&stream, NEW_FENCE("\2", "\4", "\10job\0\0\10job\0\1"));
    append(&stream, NEW_FENCE("\1", "\2", "\10job\0\1"));
    append(&stream,
           NEW_FENCE("\2", "\4", "\10job\0\376\377\377\377\17\10bob\0\0"));
    for (int round = 0; round < 20; round++)
        assert_int_equal(feed(&tap, &stream), 2);
    assert_string_equal(tap.dialect, "v41");
}

static void noise_is_passed_over(void **state)
{
    for (int round = 0; round < 2000; round++) {
        AUTO(buffer) struct buffer stream = {0};
        char noise[40] = "\2\3";
        struct tap tap;

        pick_bytes(noise + 2, sizeof(noise) - 2);
        append(&stream, noise, pick(0, sizeof(noise)));
        append(&stream, noise, pick(0, sizeof(noise)));
        assert_int_equal(feed(&tap, &stream), 0);
        assert_int_equal(tap.rank, -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_client_is_understood),
        cmocka_unit_test(only_fences_of_the_whole_world_count),
        cmocka_unit_test(noise_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
