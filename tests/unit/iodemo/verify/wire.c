#include "iodemo/verify/wire.h"
#include "tests/lib/unit.h"

static void the_header_has_stocks_layout(void **state)
{
    static const uint8_t bytes[] = {1, 0, 0, 0, 0, 0, 0xa1, 0xd3, 0, 2, 0,
                                    0, 0, 0, 0, 0, 4, 3,    2,    1, 3};
    struct wire_header header = {1 | (uint64_t)WIRE_MARK_PROBE << WIRE_MARK_SHIFT, 512, 0x01020304,
                                 WIRE_WRITE_DONE};
    uint8_t message[WIRE_HEADER_SIZE];

    wire_encode(&header, message);
    assert_memory_equal(message, bytes, sizeof(bytes));
    assert_false(wire_decode(bytes, sizeof(bytes) - 1, &header));
    assert_int_equal(wire_control_tag(5), 0x8000000500000000);
    assert_int_equal(wire_data_tag(5, 7), 0x0000000500000007);
}

static void any_flipped_bit_breaks_a_sealed_header(void **state)
{
    struct wire_header header = {0, 4096, 17, WIRE_WRITE};
    uint8_t message[WIRE_HEADER_SIZE];

    header.id = wire_sealed_id(99, &header);
    wire_encode(&header, message);
    for (size_t bit = 0; bit < 8 * sizeof(message); bit++) {
        message[bit / 8] ^= 1 << bit % 8;
        assert_true(wire_decode(message, sizeof(message), &header));
        assert_int_not_equal(header.id, wire_sealed_id(99, &header));
        message[bit / 8] ^= 1 << bit % 8;
    }
}

static void a_setup_survives_the_trip_and_no_flipped_bit(void **state)
{
    struct wire_setup sent = {WIRE_VERSION, true, 1000, 256, 1 << 20, 16, 50001}, got;
    uint8_t message[WIRE_SETUP_SIZE] = {0};

    wire_encode_setup(&sent, message);
    assert_true(wire_decode_setup(message, sizeof(message), &got));
    assert_true(got.validate && got.chunk == 1000 && got.control_size == 256 &&
                got.max_payload == 1 << 20 && got.window == 16 && got.timeout_ms == 50001);
    assert_false(wire_decode_setup(message, sizeof(message) - 1, &got));
    for (size_t bit = 8 * 24; bit < 8 * sizeof(message); bit++) {
        message[bit / 8] ^= 1 << bit % 8;
        assert_false(wire_decode_setup(message, sizeof(message), &got));
        message[bit / 8] ^= 1 << bit % 8;
    }
}

static void damaged_padding_still_shows_that_the_peer_validates(void **state)
{
    struct wire_header header = {1, 0, 0, WIRE_READ};
    uint8_t message[256] = {0};

    assert_int_equal(wire_sniff_padding(&header, message, sizeof(message)), WIRE_PADDING_ABSENT);
    assert_int_equal(wire_sniff_padding(&header, message, 28), WIRE_PADDING_UNKNOWN);
    wire_fill_padding(&header, message, sizeof(message));
    message[WIRE_HEADER_SIZE + 2] ^= 1;
    assert_int_equal(wire_sniff_padding(&header, message, sizeof(message)), WIRE_PADDING_PATTERN);
    assert_int_equal(wire_check_padding(&header, message, sizeof(message)), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_header_has_stocks_layout),
        cmocka_unit_test(any_flipped_bit_breaks_a_sealed_header),
        cmocka_unit_test(a_setup_survives_the_trip_and_no_flipped_bit),
        cmocka_unit_test(damaged_padding_still_shows_that_the_peer_validates),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
