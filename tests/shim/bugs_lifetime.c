/* Bugs that use a buffer after it has been handed back to the application. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "tests/shim/backlog.h"
#include "tests/shim/witness.h"

static const uint8_t *returned_buffer;

static void read_fragment_now(struct parcel *parcel)
{
    size_t length = parcel->send.length;
    struct fragment part = shim_fragment(length);
    void *good = shim_copy(parcel->data, length);

    memcpy(parcel->data + part.offset, returned_buffer + part.offset, part.length);
    shim_prove_damage(send_path(&parcel->send), good, parcel->data, length);
    if (memcmp(good, parcel->data, length) != 0)
        witness_await_data(&parcel->send);
    free(good);
}

/* The send completes at once, though one fragment is not read until the next progress call. */
static bool complete_early(const struct send *send)
{
    if (!send->length || !shim_size_fits(send->length) || !shim_strikes())
        return false;
    returned_buffer = send->data;
    backlog_add(send)->leaving = read_fragment_now;
    return true;
}

/* A fragment that was still on its way when its receive was failed or cancelled. */
static struct {
    struct completion receive;
    double due; /* 0 until a close has begun */
} straggler;

static bool is_closing;

static void schedule_straggler(void)
{
    if (straggler.receive.data && !straggler.due && is_closing)
        straggler.due = clock_mono() + (double)(1 + shim_random(50)) / 1e3;
}

static bool note_failed_receive(const struct completion *receive)
{
    if (!receive->is_send && receive->status != UCS_OK && receive->length &&
        shim_size_fits(receive->length) && shim_strikes()) {
        straggler.receive = *receive;
        schedule_straggler();
    }
    return false;
}

static bool note_close(struct endpoint *endpoint)
{
    is_closing = true;
    schedule_straggler();
    return false;
}

static bool land_straggler(void)
{
    struct completion *receive = &straggler.receive;

    is_closing = false;
    if (!receive->data || !straggler.due)
        return false;
    if (clock_mono() < straggler.due)
        return true;

    struct fragment part = shim_fragment(receive->length);
    void *good = shim_copy(receive->data, receive->length);

    for (size_t i = 0; i < part.length; i++)
        receive->data[part.offset + i] = shim_random(256);
    shim_prove_damage(receive->path, good, receive->data, receive->length);
    free(good);
    receive->data = NULL;
    return false;
}

const struct bug lifetime_bugs[] = {
    {"late-read", complete_early},
    {"write-after-close", .completion = note_failed_receive, .closing = note_close,
     .progress = land_straggler},
    {NULL},
};
