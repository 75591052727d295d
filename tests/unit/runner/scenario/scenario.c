/* Reading scenarios: refusals, the matrix and overrides. */
#include "runner/scenario/matrix.h"
#include "tests/lib/runner_unit.h"

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"{'duraton': 1}",
         "s.json: unknown key \"duraton\"; the nearest valid one is \"duration\""},
        {"{'faults': []}", "inside \"schedule\""},
        {"{'version': 2}", "\"version\""},
        {"{'duration': 'inf'}", "\"duration\": must be from"},
        {"{'duration': [1]}", "\"duration\""},
        {"{'server': 2}", "s.json: server: must be an object"},
        {"{'server': {'count': 0}}", "server: \"count\": must be from 1 to 1024"},
        {"{'args': {}}", "\"args\": must be a string, or an array"},
        {"{'env': {'A B': '1'}}", "\"A B\" is not a variable's name"},
        {"{'env': {'A': true}}", "\"A\": must be a string"},
        {"{'bind': 'yes'}", "\"bind\": must be true or false"},
        {"{'cpus': '3-1'}", "\"cpus\""},
        {"{'cpus': ['auto', 1]}", "\"cpus\""},
        {"{'map_by': 'core'}", "split, node, slot"},
        {"{'analyzer': {'max_recovry': 1}}", "nearest valid one is \"max_recovery\""},
        {"{'lab': {'hosts': 251}}", "from 1 to 250"},
        {"{'hosts': []}", "\"hosts\" is empty"},
        {"{'hosts': 'a'}", "\"interfaces\" is missing"},
        {"{'hosts': 'a,a', 'interfaces': 'e'}", "listed twice"},
        {"{'hosts': '-oX', 'interfaces': 'e'}", "not a host's name"},
        {"{'hosts': ['a', '../b'], 'interfaces': 'e'}", "hosts[1]: \"../b\" is not a host's name"},
        {"{'hosts': [{'name': 'a', 'prefx': '/'}]}", "hosts[0]: unknown key \"prefx\""},
        {"{'interfaces': 'e;x'}", "not a name such as eth0"},
        {"{'launcher': 'srun'}", "Slurm allocation"},
        {"{'hosts': 'a', 'interfaces': 'e', 'launcher': 'shh'}", "nearest valid one is \"ssh\""},
        {"{'hosts': 'a', 'interfaces': 'e', 'launcher': 'ssh -v'}", "needs {command} or {argv}"},
        {"{'client': {'hosts': 'node3'}}", "client: \"hosts\": there is no host \"node3\""},
        {"{'client': {'count': 3}, 'tasks_per_node': 2}", "node2 would run more than 2"},
        {"{'port': 65535, 'server': {'count': 2}}", "\"port\""},
        {"{'schedule': {'faults': [{'kind': 'kill', 'process': 'server0'}]}}",
         "faults[0]: \"process\": there is no process \"server0\"; the nearest is \"server_0\""},
        {"{'schedule': {'faults': [{'kind': 'pause', 'process': 'server_0', 'host': 'node2'}]}}",
         "server_0 runs on node1"},
        {"{'schedule': {'cycles': 2}}", "schedule: \"faults\" is missing"},
        {"{'duration': 15, 'schedule': {'faults': [{}]}}", "no fault fits"},
    };
    struct fixture fixture;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        if (fixture_try(&fixture, cases[i][0], NULL))
            fail_msg("%s was accepted", cases[i][0]);
        assert_contains(fixture.error.text, cases[i][1]);
        fixture_free(&fixture);
    }
}

static void surroundings_are_written_into_the_scenario(void **state)
{
    char *environment[] = {"SLURM_JOB_NODELIST=n[1-2]",
                           "UCX_TLS=dc",
                           "UCX_RC_ECE=auto",
                           "UCX_PREFIX=ucx",
                           "HOME=/h",
                           NULL};
    json_t *env = json_of("{'UCX_TLS': 'rc', 'UCX_RC_ECE': 'auto'}");
    struct fixture fixture;

    assert_true(fixture_try(&fixture,
                            "{'launcher': 'srun', 'interfaces': 'e', 'env': {'UCX_TLS': 'rc'}}",
                            environment));

    json_t *json = fixture.scenario.json;

    assert_int_equal(fixture.scenario.hosts.count, 2);
    assert_true(json_equal(json_object_get(json, "env"), env));
    assert_string_equal(json_string_value(json_object_get(json, "hosts")), "n[1-2]");
    assert_string_equal(json_string_value(json_object_get(json, "ucx_prefix")), "/cwd/ucx");
    assert_int_equal(json_integer_value(json_object_get(json, "seed")), 7);
    json_decref(env);
    fixture_free(&fixture);
}

static void limits_reach_the_analyzer_with_units(void **state)
{
    struct fixture fixture;

    fixture_make(&fixture, "{'analyzer': {'no_traffic': 12, 'allow_list': false, 'grace': '1m',"
                           "'min_throughput': 0.5, 'max_growth': '8M', 'baseline': 'v.json'}}");
    assert_items(&fixture.scenario.analyzer_args,
                 "--no-traffic=12s|--no-allow-list|--max-growth=8M|--grace=60s|"
                 "--min-throughput=0.5|--baseline=/cwd/v.json");
    fixture_free(&fixture);
}

/* `expected` is the tests as JSON, or else part of the error. */
static void expect_tests(const char *file_text, const char *settings, const char *expected)
{
    json_t *file = json_of(file_text), *overrides = json_array();
    struct strlist words = {0};
    struct error error;
    bool is_matrix;

    strlist_split(&words, settings, " ");
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(overrides, matrix_parse_override(words.items[i], false, &error));

    json_t *tests = matrix_expand(file, "s.json", overrides, &is_matrix, &error);
    json_t *wanted = *expected == '[' ? json_of(expected) : NULL;

    if (wanted) {
        assert_true(json_equal(tests, wanted));
    } else {
        assert_null(tests);
        assert_contains(error.text, expected);
    }
    strlist_free(&words);
    json_decref(wanted);
    json_decref(tests);
    json_decref(overrides);
    json_decref(file);
}

static void tests_lie_over_the_file_and_overrides_over_both(void **state)
{
    expect_tests("{'Env': {'A': '1'}, 'args': ['x'], 'duration': 1, 'matrix': [{'name': 'p'},"
                 "{'name': 'q', 'env': {'a': '2'}, 'args': ['y'], 'duration': 2}]}",
                 "DURATION=3 matrix[0].bind=true",
                 "[{'Env': {'A': '1'}, 'args': ['x'], 'duration': 3, 'name': 'p', 'bind': true},"
                 " {'Env': {'A': '1', 'a': '2'}, 'args': ['y'], 'duration': 3, 'name': 'q'}]");
    expect_tests("{'f': [{}, {}]}", "f[1].d=[1,2] client.env.E=null name=1 hosts=a,b",
                 "[{'f': [{}, {'d': [1, 2]}], 'client': {'env': {'E': 'null'}}, 'name': '1',"
                 "  'hosts': 'a,b'}]");
    expect_tests("{'f': [1]}", "f.1=2", "--set f.1: \"f\" is a list of 1");
    expect_tests("{'f': 1}", "f.g=2", "\"f\" has no keys");
    expect_tests("{'matrix': []}", "", "from 1 to");
    expect_tests("{'matrix': [{}]}", "", "matrix[0]: must be an object with a \"name\"");
    expect_tests("{'matrix': [{'name': 'a'}, {'name': 'a'}]}", "", "another test is named \"a\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(surroundings_are_written_into_the_scenario),
        cmocka_unit_test(limits_reach_the_analyzer_with_units),
        cmocka_unit_test(tests_lie_over_the_file_and_overrides_over_both),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
