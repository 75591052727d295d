#include "tests/shim/witness.h"

#include "common/base/random.h"

struct awaited {
    size_t length;
    uint64_t hash;
    _Atomic int copies; /* still to be seen */
};

enum {
    MESSAGE,
    FOLLOWER,
    AWAITED
};

static struct awaited *awaited;
static ucp_ep_h followed;

__attribute__((constructor)) static void witness_open(void)
{
    awaited = shim_shared("awaited", AWAITED * sizeof(*awaited));
}

static uint64_t hash(const uint8_t *bytes, size_t length)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < length; i++)
        sum = random_mix(sum + bytes[i] + 1);
    return sum;
}

static void await_bytes(int which, const void *bytes, size_t length, int copies)
{
    awaited[which].length = length;
    awaited[which].hash = hash(bytes, length);
    awaited[which].copies = copies;
}

static void await_message(int which, const struct send *send, int copies)
{
    if (send->is_am)
        await_bytes(which, send->header, send->header_length, copies);
    else
        await_bytes(which, send->data, send->length, copies);
}

void witness_await(const struct send *send)
{
    await_message(MESSAGE, send, 1);
}

void witness_await_data(const struct send *send)
{
    await_bytes(MESSAGE, send->data, send->length, 1);
}

void witness_await_twice(const struct send *send)
{
    await_message(MESSAGE, send, 2);
    followed = send->endpoint->ep;
}

void witness_note_send(const struct send *send)
{
    if (send->endpoint->ep == followed) {
        followed = NULL;
        await_message(FOLLOWER, send, 1);
    }
}

static bool is_last_copy(struct awaited *one, const void *bytes, size_t length)
{
    return one->copies && one->length == length && one->hash == hash(bytes, length) &&
           !--one->copies;
}

void witness_see(ucs_status_t status, const void *bytes, size_t length)
{
    if (!awaited[MESSAGE].copies)
        return;

    /* Only a message that should not be there is too long for its receive. */
    if (status == UCS_ERR_MESSAGE_TRUNCATED ||
        (status == UCS_OK && (is_last_copy(&awaited[MESSAGE], bytes, length) ||
                              is_last_copy(&awaited[FOLLOWER], bytes, length)))) {
        awaited[MESSAGE].copies = 0;
        shim_prove("arrived", length);
    }
}
