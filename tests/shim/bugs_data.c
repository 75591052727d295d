/* Bugs that deliver the wrong bytes, and report success on both sides. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tests/shim/backlog.h"
#include "tests/shim/witness.h"

static bool is_victim(size_t length)
{
    return length > 1 && shim_size_fits(length) && shim_strikes();
}

static bool prove(const struct send *send, const struct parcel *parcel)
{
    shim_prove_damage(send_path(send), send->data, parcel->data, send->length);
    if (memcmp(send->data, parcel->data, send->length) != 0)
        witness_await_data(&parcel->send);
    return true;
}

static bool flip_bit(const struct send *send)
{
    if (!is_victim(send->length))
        return false;

    struct parcel *parcel = backlog_add(send);
    uint64_t bit = shim_random(8 * send->length);

    parcel->data[bit / 8] ^= 1 << bit % 8;
    return prove(send, parcel);
}

static bool swap_fragments(const struct send *send)
{
    if (!is_victim(send->length))
        return false;

    struct parcel *parcel = backlog_add(send);
    struct fragment one = shim_fragment(send->length);
    size_t other = one.offset ? one.offset - one.length : one.length;

    memcpy(parcel->data + one.offset, (const char *)send->data + other, one.length);
    memcpy(parcel->data + other, (const char *)send->data + one.offset, one.length);
    return prove(send, parcel);
}

/* One fragment goes out as the donor's last message left it in a bounce buffer. */
static bool reuse_fragment(const struct send *send, const struct endpoint *donor)
{
    struct endpoint *endpoint = send->endpoint;

    if (send->length < 2 || !shim_size_fits(send->length) || shim_has_struck() || !shim_has_begun())
        return false;
    if (donor->last && shim_strikes()) {
        struct parcel *parcel = backlog_add(send);
        struct fragment part = shim_fragment(MIN(send->length, donor->last_length));

        memcpy(parcel->data + part.offset, donor->last + part.offset, part.length);
        return prove(send, parcel);
    }
    free(endpoint->last);
    endpoint->last = shim_copy(send->data, send->length);
    endpoint->last_length = send->length;
    return false;
}

static bool send_stale(const struct send *send)
{
    return reuse_fragment(send, send->endpoint);
}

static bool send_foreign(const struct send *send)
{
    const struct endpoint *other = shim_other_endpoint(send->endpoint);

    return other && reuse_fragment(send, other);
}

/* The sender's completion is for all of it, and the receiver's for what came. */
static bool send_less(const struct send *send)
{
    if (!is_victim(send->length))
        return false;

    struct parcel *parcel = backlog_add(send);

    parcel->send.length -= shim_fragment(send->length).length;
    shim_prove(send_path(send), parcel->send.length);
    witness_await(&parcel->send);
    return true;
}

static bool is_received_victim(const struct completion *receive)
{
    return receive->before && receive->status == UCS_OK && is_victim(receive->length);
}

static void unwrite(const struct completion *receive, size_t offset, size_t length)
{
    void *good = shim_copy(receive->data, receive->length);

    memcpy(receive->data + offset, receive->before + offset, length);
    shim_prove_damage(receive->path, good, receive->data, receive->length);
    free(good);
}

static bool omit_tail(const struct completion *receive)
{
    if (is_received_victim(receive)) {
        size_t length = shim_fragment(receive->length).length;

        unwrite(receive, receive->length - length, length);
    }
    return false;
}

static bool omit_all(const struct completion *receive)
{
    if (is_received_victim(receive))
        unwrite(receive, 0, receive->length);
    return false;
}

const struct bug data_bugs[] = {
    {"flipped-bit", flip_bit},
    {"swapped-chunks", swap_fragments},
    {"stale-data", send_stale},
    {"foreign-data", send_foreign},
    {"short-send", send_less},
    {"short-receive", .completion = omit_tail, .wants_before = true},
    {"nothing-written", .completion = omit_all, .wants_before = true},
    {NULL},
};
