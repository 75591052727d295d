#include "iodemo/verify/wire.h"

#include "common/base/random.h"

#define SETUP_OFFSET 24
#define CHECKSUM_OFFSET (SETUP_OFFSET + sizeof(struct wire_setup))

_Static_assert(offsetof(struct wire_header, op) + 1 == WIRE_HEADER_SIZE, "the header has no gaps");
_Static_assert(CHECKSUM_OFFSET + 8 == WIRE_SETUP_SIZE, "the layout fills the message");

const char *wire_op_name(unsigned op)
{
    static const char *const names[WIRE_OPS] = {
        [WIRE_READ] = "read",           [WIRE_WRITE] = "write",
        [WIRE_READ_DONE] = "read done", [WIRE_WRITE_DONE] = "write done",
        [WIRE_SETUP] = "setup",         [WIRE_SETUP_DONE] = "setup done",
        [WIRE_GOODBYE] = "goodbye",     [WIRE_GOODBYE_DONE] = "goodbye done",
        [WIRE_LEAVING] = "leaving",     [WIRE_PING] = "ping",
        [WIRE_PONG] = "pong",
    };

    return op < WIRE_OPS ? names[op] : "unknown";
}

uint64_t wire_sealed_id(uint32_t id, const struct wire_header *header)
{
    uint64_t sum = random_mix(wire_data_tag(id, header->sn)) + header->op;

    return (random_mix(sum ^ random_mix(header->size)) & ~(uint64_t)UINT32_MAX) | id;
}

void wire_fill_padding(const struct wire_header *header, void *message, size_t length)
{
    struct pattern pattern = wire_padding_pattern(header);

    pattern_fill(&pattern, (char *)message + WIRE_HEADER_SIZE, length - WIRE_HEADER_SIZE);
}

size_t wire_check_padding(const struct wire_header *header, const void *message, size_t length)
{
    struct pattern pattern = wire_padding_pattern(header);

    return pattern_check(&pattern, (const char *)message + WIRE_HEADER_SIZE,
                         length - WIRE_HEADER_SIZE);
}

enum wire_padding wire_sniff_padding(const struct wire_header *header, const void *message,
                                     size_t length)
{
    struct pattern pattern = wire_padding_pattern(header);
    size_t words = (length - WIRE_HEADER_SIZE) / 8;

    for (size_t i = 0; i < words; i++) {
        uint64_t word = pattern_word(&pattern, i);

        if (word && !memcmp((const char *)message + WIRE_HEADER_SIZE + 8 * i, &word, 8))
            return WIRE_PADDING_PATTERN;
    }
    return words ? WIRE_PADDING_ABSENT : WIRE_PADDING_UNKNOWN;
}

static uint64_t setup_checksum(const uint8_t *message)
{
    uint64_t sum = 1, word;

    for (size_t at = SETUP_OFFSET; at < CHECKSUM_OFFSET; at += sizeof(word)) {
        memcpy(&word, message + at, sizeof(word));
        sum = random_mix(sum ^ word);
    }
    return sum;
}

void wire_encode_setup(const struct wire_setup *setup, uint8_t *message)
{
    memset(message + WIRE_HEADER_SIZE, 0, SETUP_OFFSET - WIRE_HEADER_SIZE);
    memcpy(message + SETUP_OFFSET, setup, sizeof(*setup));
    memcpy(message + CHECKSUM_OFFSET, &(uint64_t){setup_checksum(message)}, 8);
}

bool wire_decode_setup(const uint8_t *message, size_t length, struct wire_setup *setup)
{
    if (length < WIRE_SETUP_SIZE)
        return false;
    memcpy(setup, message + SETUP_OFFSET, sizeof(*setup));
    setup->validate &= 1;
    return !memcmp(message + CHECKSUM_OFFSET, &(uint64_t){setup_checksum(message)}, 8) &&
           setup->version && setup->chunk && setup->control_size >= WIRE_HEADER_SIZE;
}
