#include "iodemo/verify/wire.h"

#include "common/base/random.h"

#define SETUP_OFFSET 24
#define SETUP_WORDS 7 /* the last is a checksum */
#define SETUP_VALIDATE (UINT64_C(1) << 32)

_Static_assert(SETUP_OFFSET + 8 * SETUP_WORDS == WIRE_SETUP_SIZE, "the layout fills the message");

const char *wire_op_name(unsigned op)
{
    static const char *const names[WIRE_OPS] = {
        [WIRE_READ] = "read",           [WIRE_WRITE] = "write",
        [WIRE_READ_DONE] = "read done", [WIRE_WRITE_DONE] = "write done",
        [WIRE_SETUP] = "setup",         [WIRE_SETUP_DONE] = "setup done",
        [WIRE_GOODBYE] = "goodbye",     [WIRE_GOODBYE_DONE] = "goodbye done",
        [WIRE_LEAVING] = "leaving",
    };

    return op < WIRE_OPS ? names[op] : "unknown";
}

uint64_t wire_sealed_id(uint32_t id, const struct wire_header *header)
{
    uint64_t sum = random_mix(wire_data_tag(id, header->sn)) + header->op;

    return (random_mix(sum ^ random_mix(header->size)) & ~(uint64_t)UINT32_MAX) | id;
}

void wire_encode(const struct wire_header *header, void *message)
{
    uint8_t *bytes = message;

    memcpy(bytes, &header->id, 8);
    memcpy(bytes + 8, &header->size, 8);
    memcpy(bytes + 16, &header->sn, 4);
    bytes[20] = header->op;
}

bool wire_decode(const void *message, size_t length, struct wire_header *header)
{
    const uint8_t *bytes = message;

    if (length < WIRE_HEADER_SIZE)
        return false;
    memcpy(&header->id, bytes, 8);
    memcpy(&header->size, bytes + 8, 8);
    memcpy(&header->sn, bytes + 16, 4);
    header->op = bytes[20];
    return true;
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

static uint64_t setup_checksum(const uint64_t words[SETUP_WORDS])
{
    uint64_t sum = 1;

    for (int i = 0; i < SETUP_WORDS - 1; i++)
        sum = random_mix(sum ^ words[i]);
    return sum;
}

void wire_encode_setup(const struct wire_setup *setup, void *message)
{
    uint64_t words[SETUP_WORDS] = {
        setup->version | (setup->validate ? SETUP_VALIDATE : 0),
        setup->chunk,
        setup->control_size,
        setup->max_payload,
        setup->window,
        setup->timeout_ms,
    };

    words[SETUP_WORDS - 1] = setup_checksum(words);
    memset((char *)message + WIRE_HEADER_SIZE, 0, SETUP_OFFSET - WIRE_HEADER_SIZE);
    memcpy((char *)message + SETUP_OFFSET, words, sizeof(words));
}

bool wire_decode_setup(const void *message, size_t length, struct wire_setup *setup)
{
    uint64_t words[SETUP_WORDS];

    if (length < WIRE_SETUP_SIZE)
        return false;
    memcpy(words, (const char *)message + SETUP_OFFSET, sizeof(words));
    *setup = (struct wire_setup){
        .version = (uint32_t)words[0],
        .validate = words[0] & SETUP_VALIDATE,
        .chunk = words[1],
        .control_size = words[2],
        .max_payload = words[3],
        .window = words[4],
        .timeout_ms = words[5],
    };
    return words[SETUP_WORDS - 1] == setup_checksum(words) && setup->version && setup->chunk &&
           setup->control_size >= WIRE_HEADER_SIZE;
}
