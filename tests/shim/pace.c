#include "tests/shim/pace.h"

#include "common/base/base.h"
#include "common/base/clock.h"

#define SLOT_SECONDS 0.25

static unsigned slots[1024]; /* the sends in each slot that had any, in rising order */
static size_t slot_count;

static void add_slot(unsigned sends)
{
    size_t place = slot_count;

    if (slot_count == ARRAY_SIZE(slots))
        return;
    for (; place && slots[place - 1] > sends; place--)
        slots[place] = slots[place - 1];
    slots[place] = sends;
    slot_count++;
}

void pace_count(void)
{
    static double slot_end;
    static unsigned sends;
    double now = clock_mono();

    if (now >= slot_end) {
        if (sends)
            add_slot(sends);
        slot_end = now + SLOT_SECONDS;
        sends = 0;
    }
    sends++;
}

double pace_healthy(void)
{
    unsigned median = slots[slot_count / 2];

    return median / SLOT_SECONDS;
}
