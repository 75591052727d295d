#include "iodemo/roles/dispatch.h"
#include "common/base/random.h"
#include "tests/lib/unit.h"

#define LANES 6 /* the first three are one server's, the rest another's */

static struct dispatch dispatch;
static struct dispatch_group groups[2];
static struct dispatch_lane lanes[LANES];

static void start(uint64_t window, uint64_t lane_window)
{
    dispatch_init(&dispatch, window, lane_window);
    dispatch_init_group(&groups[0]);
    dispatch_init_group(&groups[1]);
    for (int i = 0; i < LANES; i++) {
        lanes[i] = (struct dispatch_lane){&groups[i / 3]};
        dispatch_set_open(&dispatch, &lanes[i], true);
    }
}

static int fill(void)
{
    int count = 0;

    for (struct dispatch_lane *lane; (lane = dispatch_next(&dispatch)); count++) {
        assert_true(lane->open && !lane->stalled);
        dispatch_started(&dispatch, lane);
    }
    return count;
}

static void both_windows_hold_and_load_is_even(void **state)
{
    start(12, 16);
    assert_int_equal(fill(), 12);
    for (int i = 0; i < LANES; i++)
        assert_int_equal(lanes[i].in_flight, 2);
    start(100, 3);
    assert_int_equal(fill(), 18);
}

static void a_dead_server_keeps_one_place_at_most(void **state)
{
    start(4, 16);
    fill();
    dispatch_stalled(&dispatch, &lanes[0]);
    dispatch_stalled(&dispatch, &lanes[1]);
    assert_int_equal(fill(), 2);
    assert_int_equal(groups[0].active, 1);
    assert_int_equal(groups[1].active, 3);

    /* Once it answers, it has its turn again. */
    dispatch_completed(&dispatch, &lanes[0]);
    dispatch.window = 8;
    fill();
    assert_int_equal(groups[0].active, 3);
}

static void no_sequence_of_events_loses_a_place(void **state)
{
    uint64_t random = 1;

    start(8, 3);
    for (int round = 0; round < 20000; round++) {
        struct dispatch_lane *lane = &lanes[random_below(&random, LANES)];
        uint64_t event = random_below(&random, 8), active = 0;

        if (event == 0)
            dispatch_dropped(&dispatch, lane);
        else if (event == 1)
            dispatch_set_open(&dispatch, lane, true);
        else if (event == 2 && lane->in_flight)
            dispatch_stalled(&dispatch, lane);
        else if (lane->in_flight)
            dispatch_completed(&dispatch, lane);
        fill();
        for (int i = 0; i < LANES; i++) {
            bool wants = lanes[i].open && !lanes[i].stalled && lanes[i].in_flight < 3 &&
                         !(lanes[i].group->suspect && lanes[i].group->active);

            assert_true(lanes[i].in_flight <= 3 && (!wants || dispatch.active >= 8));
            active += lanes[i].stalled ? 0 : lanes[i].in_flight;
        }
        assert_int_equal(dispatch.active, active);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_windows_hold_and_load_is_even),
        cmocka_unit_test(a_dead_server_keeps_one_place_at_most),
        cmocka_unit_test(no_sequence_of_events_loses_a_place),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
