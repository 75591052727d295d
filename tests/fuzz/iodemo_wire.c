/* libFuzzer: everything that reads a peer's bytes, in the order in which io_demo does. */
#include <stdlib.h>
#include <string.h>

#include "iodemo/verify/mismatch.h"
#include "iodemo/verify/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_as_payload(const struct pattern *pattern, const uint8_t *data, size_t size)
{
    size_t first = pattern_check(pattern, data, size);
    uint8_t *expected = malloc(size + 1);
    struct mismatch mismatch;

    pattern_fill(pattern, expected, size);
    require(!memcmp(expected, data, first));
    if (first < size) {
        mismatch_explain(pattern, expected, data, size, first, &mismatch);
        require(expected[first] != data[first] && mismatch.extent &&
                first + mismatch.extent <= size);
    }
    free(expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t again[WIRE_HEADER_SIZE];
    struct wire_header header;
    struct wire_setup setup;

    if (!wire_decode(data, size, &header))
        return 0;
    wire_encode(&header, again);
    require(!memcmp(again, data, sizeof(again)) && wire_op_name(header.op));
    if (wire_decode_setup(data, size, &setup))
        require(setup.chunk && setup.control_size >= WIRE_HEADER_SIZE);
    wire_sniff_padding(&header, data, size);
    require(wire_check_padding(&header, data, size) <= size - WIRE_HEADER_SIZE);

    struct pattern stock = pattern_stock(header.id, header.sn, header.size ? header.size : 1);
    struct pattern unique =
        pattern_unique((struct pattern_owner){header.id & INT32_MAX, header.sn});

    check_as_payload(&stock, data + WIRE_HEADER_SIZE, size - WIRE_HEADER_SIZE);
    check_as_payload(&unique, data + WIRE_HEADER_SIZE, size - WIRE_HEADER_SIZE);
    return 0;
}
