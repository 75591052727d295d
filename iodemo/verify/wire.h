/* Control messages and tags, as docs/wire-protocol.md describes them. Nothing here does I/O. */
#pragma once

#include "iodemo/verify/pattern.h"

#define WIRE_HEADER_SIZE 21
#define WIRE_SETUP_SIZE 80
#define WIRE_MAX_CONTROL (1 << 20)
#define WIRE_MAX_CHUNKS 65536
#define WIRE_VERSION 2
#define WIRE_VERSION_WITH_PINGS 2 /* and with counts in the goodbyes */
#define WIRE_AM_ID 0

/* In the top 16 bits of the id field of the probe, and of our server's answer to it. */
#define WIRE_MARK_PROBE 0xd3a1
#define WIRE_MARK_ANSWER 0xd3b2
#define WIRE_MARK_SHIFT 48

#define WIRE_CONTROL_BIT (UINT64_C(1) << 63)
#define WIRE_ID_BITS ((uint64_t)INT32_MAX << 32)

enum wire_op {
    WIRE_READ,
    WIRE_WRITE,
    WIRE_READ_DONE,
    WIRE_WRITE_DONE,
    /* Notices, from here to WIRE_PONG, pass only between two of ours. */
    WIRE_SETUP,
    WIRE_SETUP_DONE,
    WIRE_GOODBYE,
    WIRE_GOODBYE_DONE,
    WIRE_LEAVING, /* from a server: finish, and say goodbye */
    WIRE_PING,
    WIRE_PONG,
    WIRE_OPS, /* add before this, so that every number stays */
};

/* This and the next are laid out as on the wire, which is little-endian. */
struct wire_header {
    uint64_t id, size;
    uint32_t sn;
    uint8_t op;
};

/* From a client, its settings. From a server, its limits. */
struct wire_setup {
    uint32_t version;
    uint32_t validate; /* only its lowest bit counts */
    uint64_t chunk, control_size, max_payload, window;
    uint64_t timeout_ms; /* 0 for none */
};

enum wire_padding {
    WIRE_PADDING_UNKNOWN, /* too short to tell */
    WIRE_PADDING_ABSENT,
    WIRE_PADDING_PATTERN, /* some of it, at least */
};

const char *wire_op_name(unsigned op);

/* An operation's request and reply are, and a notice is not. */
static inline bool wire_is_padded(unsigned op)
{
    return op < WIRE_OPS && (op < WIRE_SETUP || op > WIRE_PONG);
}

/* The id field between two of ours: the sender's id, under a checksum of the header. */
uint64_t wire_sealed_id(uint32_t id, const struct wire_header *header);

static inline void wire_encode(const struct wire_header *header, void *message)
{
    memcpy(message, header, WIRE_HEADER_SIZE);
}

/* False if the message is too short. The operation may still be unknown. */
static inline bool wire_decode(const void *message, size_t length, struct wire_header *header)
{
    if (length < WIRE_HEADER_SIZE)
        return false;
    memcpy(header, message, WIRE_HEADER_SIZE);
    return true;
}

static inline struct pattern wire_padding_pattern(const struct wire_header *header)
{
    return pattern_stock(header->id, header->sn, PATTERN_NO_CHUNKS);
}

/* These three concern the padding after the header. wire_check_padding is as pattern_check. */
void wire_fill_padding(const struct wire_header *header, void *message, size_t length);
size_t wire_check_padding(const struct wire_header *header, const void *message, size_t length);
enum wire_padding wire_sniff_padding(const struct wire_header *header, const void *message,
                                     size_t length);

/* These write and read what follows the header. Decoding fails on a bad length or checksum. */
void wire_encode_setup(const struct wire_setup *setup, uint8_t *message);
bool wire_decode_setup(const uint8_t *message, size_t length, struct wire_setup *setup);

/* Tags carry the receiver's id. */
static inline uint64_t wire_data_tag(uint32_t id, uint32_t sn)
{
    return (uint64_t)id << 32 | sn;
}

static inline uint64_t wire_control_tag(uint32_t id)
{
    return WIRE_CONTROL_BIT | (uint64_t)id << 32;
}

static inline uint32_t wire_tag_id(uint64_t tag)
{
    return (tag & WIRE_ID_BITS) >> 32;
}
