#include "common/records/fault_kind.h"
#include "common/records/life.h"
#include "tests/lib/unit.h"

/* A value without a name would end its table early, and hide those after it. */
static void each_value_has_a_name_of_its_own(void **state)
{
    const struct {
        const char *const *names;
        int last;
    } tables[] = {
        {.names = role_names, .last = ROLE_UNKNOWN},
        {.names = op_kind_names, .last = OP_KINDS},
        {.names = record_type_names, .last = RECORD_UNKNOWN},
        {.names = conn_event_names, .last = CONN_EVENT_UNKNOWN},
        {.names = close_reason_names, .last = CLOSE_UNKNOWN},
        {.names = exit_status_names, .last = STATUS_UNKNOWN},
        {.names = fault_state_names, .last = FAULT_STATE_UNKNOWN},
        {.names = ended_by_names, .last = ENDED_BY_UNKNOWN},
        {.names = stop_reason_names, .last = STOP_UNKNOWN},
    };

    for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
        assert_int_equal(name_index(tables[i].names, "of a later release"), tables[i].last);
        for (int value = 0; value < tables[i].last; value++)
            assert_int_equal(name_index(tables[i].names, tables[i].names[value]), value);
    }
    assert_int_equal(fault_kind_named("of a later release"), FAULT_UNKNOWN);
    for (int kind = 0; kind < FAULT_UNKNOWN; kind++) {
        assert_int_equal(fault_kind_named(fault_kinds[kind].name), kind);
        assert_null(fault_kinds[kind].keys[ARRAY_SIZE(fault_kinds[kind].keys) - 1]);
        if (fault_kinds[kind].required_key)
            assert_true(fault_kind_takes(kind, fault_kinds[kind].required_key));
    }
}

static bool in_order(const char *role, const char *ended_by, const char *how, int number,
                     const char *events)
{
    json_t *entry = json_pack("{ss ss si ss*}", "role", role, "ended_by", ended_by, how, number,
                              "events", events);
    struct life life = life_of(entry);
    bool result = life_ended_in_order(&life);

    json_decref(entry);
    return result;
}

static void only_the_ends_of_a_healthy_process_are_in_order(void **state)
{
    assert_true(in_order("client", "self", "exit", 0, "a.jsonl"));
    assert_false(in_order("server", "self", "exit", 0, "a.jsonl"));
    assert_false(in_order("client", "self", "signal", 2, "a.jsonl"));
    assert_true(in_order("server", "stop", "exit", 0, "a.jsonl"));
    assert_true(in_order("server", "stop", "signal", 2, "a.jsonl"));
    assert_false(in_order("server", "stop", "signal", 15, "a.jsonl"));
    assert_false(in_order("server", "stop", "pid", 7, "a.jsonl"));
    assert_true(in_order("client", "stop", "exit", 255, NULL));
    assert_false(in_order("client", "stop", "exit", 255, "a.jsonl"));
    assert_false(in_order("server", "stop", "exit", 255, NULL));
    assert_false(in_order("client", "kill", "exit", 0, "a.jsonl"));
    assert_true(in_order("server", "fault", "signal", 9, "a.jsonl"));
    assert_false(in_order("server", "fault", "signal", 11, "a.jsonl"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_value_has_a_name_of_its_own),
        cmocka_unit_test(only_the_ends_of_a_healthy_process_are_in_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
