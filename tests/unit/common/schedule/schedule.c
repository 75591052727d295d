#include <math.h>

#include "common/options/config.h"
#include "common/options/units.h"
#include "common/schedule/timeline.h"
#include "tests/lib/unit.h"

static struct schedule schedule;
static struct timeline timeline;
static struct timeline_fault fault;
static struct error error;

/* The text has ' for ". */
static bool parse(const char *text, enum schedule_dialect dialect)
{
    char copy[1024] = {0};

    for (size_t i = 0; text[i]; i++)
        copy[i] = text[i] == '\'' ? '"' : text[i];

    json_t *json = json_loads(copy, 0, NULL);

    assert_non_null(json);
    schedule_free(&schedule);

    bool ok = schedule_parse(json, "f", dialect, &schedule, &error);

    json_decref(json);
    return ok;
}

static void start(const char *text, uint64_t seed)
{
    if (!parse(text, SCHEDULE_SCENARIO))
        fail_msg("%s", error.text);
    timeline_start(&timeline, &schedule, seed);
}

static void expect(size_t step, const char *first, size_t count, double from, double downtime)
{
    assert_true(timeline_next(&timeline, &fault));
    assert_int_equal(fault.step, step);
    assert_int_equal(fault.interface_count, count);
    if (first)
        assert_string_equal(fault.interfaces[0], first);
    assert_true(fault.start == from && fault.downtime == downtime);
}

static void steps_repeat_together_or_in_turn(void **state)
{
    start("{'initial_delay':1,'cycles':2,'faults':["
          "{'interfaces':['a','b'],'downtime':2,'uptime':3,'cycles':2},{'cycles':0},"
          "{'interfaces':'c, d','mode':'in_turn','downtime':'500ms','uptime':1}]}",
          0);
    for (int pass = 0; pass < 2; pass++) {
        expect(0, "a", 2, 1 + 13 * pass, 2);
        expect(0, "a", 2, 6 + 13 * pass, 2);
        expect(2, "c", 1, 11 + 13 * pass, 0.5);
        expect(2, "d", 1, 12.5 + 13 * pass, 0.5);
    }
    assert_false(timeline_next(&timeline, &fault));
    assert_false(timeline_next(&timeline, &fault));
}

static void timelines_without_a_next_fault_end(void **state)
{
    start("{'cycles':'inf','faults':[{'cycles':0}]}", 0);
    assert_false(timeline_next(&timeline, &fault));
    start("{'cycles':'inf'}", 0);
    assert_false(timeline_next(&timeline, &fault));
    start("{'cycles':'inf','faults':[{'downtime':'inf'}]}", 0);
    expect(0, NULL, 0, 10, INFINITY);
    assert_false(timeline_next(&timeline, &fault));
}

static void a_million_cycles_do_not_drift(void **state)
{
    start("{'initial_delay':0,'cycles':'inf','faults':[{'downtime':'10ms','uptime':'10ms'}]}", 0);
    for (int i = 0; i <= 1000000; i++)
        assert_true(timeline_next(&timeline, &fault));
    assert_true(fabs(fault.start - 20000) < 1e-5);
}

static double random_run(uint64_t seed)
{
    double least = INFINITY, most = 0;
    unsigned orders = 0;

    start("{'order':'random','cycles':200,'faults':[{'downtime':[1,2]},{'downtime':[1,2]},"
          "{'downtime':['1s','2000ms']}]}",
          seed);
    for (int pass = 0; pass < 200; pass++) {
        unsigned seen = 0, order = 0;

        for (int i = 0; i < 3; i++) {
            assert_true(timeline_next(&timeline, &fault));
            seen |= 1U << fault.step;
            order = 3 * order + fault.step;
            least = fmin(least, fault.downtime);
            most = fmax(most, fault.downtime);
        }
        assert_int_equal(seen, 7);
        orders |= 1U << order;
    }
    assert_int_equal(__builtin_popcount(orders), 6);
    assert_true(least >= 1 && least < 1.05 && most > 1.95 && most <= 2);
    return fault.start;
}

static void the_seed_decides_ranges_and_order(void **state)
{
    double first = random_run(1);

    assert_true(random_run(1) == first);
    assert_true(random_run(2) != first);
}

static void keys_and_words_may_be_typed_loosely(void **state)
{
    start("{'Seed':'7','Faults ':[{'KIND':' Corrupt','Direction':'OUT','packets':'INF',"
          "'percent':'0.5','uptime':null}]}",
          0);
    assert_true(schedule.has_seed && schedule.seed == 7);
    assert_int_equal(schedule.steps[0].kind, FAULT_CORRUPT);
    assert_int_equal(schedule.steps[0].direction, DIRECTION_OUT);
    assert_true(schedule.steps[0].packets == UNITS_ENDLESS && schedule.steps[0].percent == 0.5);
    assert_true(schedule.steps[0].uptime.min == 20);
    assert_non_null(json_object_get(schedule.steps[0].json, "kind"));
}

#define STEP(keys) "{'faults':[{'interfaces':'a'," keys "}]}"

static void errors_name_the_step_and_the_key(void **state)
{
    static const char *const cases[][2] = {
        {"{}", "f: \"faults\" must list at least one"},
        {"{'version':2,'new':1}", "format versions 1 to 1"},
        {"{'faults':[3]}", "f: faults[0]: must be an object"},
        {"{'faults':[{}]}", "f: faults[0]: \"interfaces\" is missing"},
        {"{'faults':[{'interfaces':[]}]}", "names no interface"},
        {"{'faults':[{'interfaces':[1]}]}", "must be names"},
        {"{'faults':[{'interfaces':['a','b,a']}]}", "names a twice"},
        {"{'faults':[{'kind':'pause'}]}", "\"pid\" is missing"},
        {"{'faults':[{'kind':'pause','pid':1}]}", "above 1"},
        {"{'faults':[{'kind':'pause','pid':-5}]}", "\"pid\": '-5'"},
        {"{'faults':[{'kind':'pause','pid':4294967298}]}", "process id"},
        {"{'faults':[{'interfaces':'a','downtime':'inf'},{}]}", "must come last"},
        {"{'initial_delay':'inf'}", "\"initial_delay\": above the limit"},
        {STEP("'downtme':1"), "the nearest valid one is \"downtime\""},
        {STEP("'kind':'flap'"), "\"kind\": "},
        {STEP("'downtime':[2,1]"), "the smaller first"},
        {STEP("'downtime':[1]"), "[min, max]"},
        {STEP("'downtime':[1,'inf']"), "above the limit"},
        {STEP("'downtime':-1"), "\"downtime\": '-1' is not a time"},
        {STEP("'downtime':0,'uptime':0"), "at least 1 ms"},
        {STEP("'percent':3"), "\"percent\" does not go with the kind \"link\""},
        {STEP("'expect':'failure'"), "outage"},
        {STEP("'kind':'loss'"), "\"percent\" is missing"},
        {STEP("'kind':'loss','percent':0"), "from 0.0001 to 100"},
        {STEP("'kind':'loss','percent':101"), "from 0.0001 to 100"},
        {STEP("'kind':'corrupt','packets':0"), "\"packets\": must be from 1"},
        {STEP("'kind':'exec','down':['x']"), "\"up\" is missing"},
        {STEP("'kind':'exec','down':'x y','up':['x']"), "\"down\": must be a program"},
        {STEP("'kind':'exec','down':['x',3],'up':['x']"), "each in quotes"},
        {STEP("'restore_timeout':0"), "must be above 0"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_false(parse(cases[i][0], SCHEDULE_STANDALONE));
        assert_contains(error.text, cases[i][1]);
    }
}

static void only_scenarios_have_what_needs_io_run(void **state)
{
    static const char *const cases[] = {
        STEP("'host':'h'"),
        "{'faults':[{'kind':'pause','process':'server_0'}]}",
        "{'faults':[{'kind':'kill','process':'server_0','wait_for_recovery':true}]}",
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_false(parse(cases[i], SCHEDULE_DRIVEN));
        assert_contains(error.text, "only io_run");
        assert_true(parse(cases[i], SCHEDULE_SCENARIO));
    }
    assert_string_equal(schedule.steps[0].process, "server_0");
    assert_true(schedule.steps[0].wait_for_recovery);
    assert_true(parse("{'faults':[{'kind':'pause'}]}", SCHEDULE_DRIVEN));
    assert_false(parse("{'faults':[{'kind':'kill'}]}", SCHEDULE_SCENARIO));
    assert_contains(error.text, "\"process\" is missing");
}

static void errors_in_a_schedule_from_flags_name_the_flag(void **state)
{
    static const char *const cases[][2] = {
        {"{\"initial_delay\":[2,1]}", "--initial-delay: a range is [min, max], the smaller first"},
        {"{\"faults\":[{}]}", "--interfaces is missing"},
        {"{\"faults\":[{\"pid\":5}]}", "--pid does not go with the kind \"link\""},
        {"{\"faults\":[{\"kind\":\"kill\"}]}",
         "only io_run can kill and restart a process; use a scenario"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        json_t *json = json_loads(cases[i][0], 0, NULL);

        assert_false(schedule_parse(json, CONFIG_FLAGS, SCHEDULE_STANDALONE, &schedule, &error));
        assert_string_equal(error.text, cases[i][1]);
        json_decref(json);
    }
}

static void a_step_expects_what_its_kind_does_unless_it_says(void **state)
{
    static const enum fault_expect expected[] = {EXPECT_OUTAGE,   EXPECT_SLOWDOWN, EXPECT_OUTAGE,
                                                 EXPECT_SLOWDOWN, EXPECT_SLOWDOWN, EXPECT_OUTAGE};

    start("{'faults':[{},{'kind':'loss','percent':2},{'kind':'loss','percent':2.1},{'kind':'"
          "corrupt'},"
          "{'Expect':' SlowDown'},{'kind':'loss','percent':1,'expect':'outage'}]}",
          1);
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
        assert_int_equal(schedule.steps[i].expect, expected[i]);
    assert_false(parse("{'faults':[{'kind':'kill','process':'server_0','expect':'slowdown'}]}",
                       SCHEDULE_SCENARIO));
    assert_non_null(strstr(error.text, "a kill is always an outage"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_expects_what_its_kind_does_unless_it_says),
        cmocka_unit_test(steps_repeat_together_or_in_turn),
        cmocka_unit_test(timelines_without_a_next_fault_end),
        cmocka_unit_test(a_million_cycles_do_not_drift),
        cmocka_unit_test(the_seed_decides_ranges_and_order),
        cmocka_unit_test(keys_and_words_may_be_typed_loosely),
        cmocka_unit_test(errors_name_the_step_and_the_key),
        cmocka_unit_test(errors_in_a_schedule_from_flags_name_the_flag),
        cmocka_unit_test(only_scenarios_have_what_needs_io_run),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
