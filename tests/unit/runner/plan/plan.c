/* From a scenario to processes, commands and faults; and what is made of the hosts' answers. */
#include <stdio.h>

#include "runner/plan/command.h"
#include "runner/plan/host_check.h"
#include "runner/run/script.h"
#include "tests/lib/runner_unit.h"

#define TWO_HOSTS "'hosts': 'a,b', 'interfaces': 'e0'"

/* A made-up answer of io_injector --list --json. */
#define RDMA_LIST(state)                                                                           \
    "{\"interfaces\":[{\"name\":\"e0\",\"ucx_net_devices\":\"mlx5_0:1\","                          \
    "\"rdma_ports\":[{\"state\":\"" state "\"}]}]}\n"

static void expect_hosts(const char *keys, int servers, int clients, const char *expected)
{
    char *text = xasprintf("{'hosts': 'a,b,c,d', 'interfaces': 'e', 'server': {'count': %d},"
                           "'client': {'count': %d}%s}",
                           servers, clients, keys);
    struct strlist names = {0};
    struct fixture fixture;

    fixture_make(&fixture, text);
    for (size_t i = 0; i < fixture.plan.process_count; i++)
        strlist_add(&names, fixture.plan.processes[i].host->spec->name);
    assert_items(&names, expected);
    fixture_free(&fixture);
    free(text);
}

static void processes_are_placed(void **state)
{
    expect_hosts("", 1, 1, "a|b");
    expect_hosts("", 4, 4, "a|b|a|b|c|d|c|d");
    expect_hosts("", 1, 5, "a|b|c|d|b|c");
    expect_hosts("", 7, 1, "a|b|c|a|b|c|a|d");
    expect_hosts(", 'map_by': 'node'", 3, 3, "a|b|c|d|a|b");
    expect_hosts(", 'map_by': 'slot'", 3, 3, "a|a|b|b|c|c");
    expect_hosts(", 'map_by': 'slot', 'tasks_per_node': 4", 3, 3, "a|a|a|a|b|b");
}

static void expect_argv(const struct fixture *fixture, size_t process, const char *expected)
{
    json_t *command = command_traffic(&fixture->plan, &fixture->plan.processes[process], NULL);
    struct strlist argv = {0};

    field_texts(command, "argv", &argv);
    assert_items(&argv, expected);
    json_decref(command);
}

static void servers_get_only_their_part_of_the_line(void **state)
{
    struct fixture fixture;

    fixture_make(&fixture, "{'args': '-qzd9 -o -A -P 2 --rate 5 -w4 -k 1K', 'extra_args': '-H',"
                           "'memory': 'cuda', 'server': {'memory': 'host', 'args': '-e'},"
                           "'client': {'program': 'stock', 'wrapper': 'nice'}}");
    expect_argv(&fixture, 0, "/opt/io/bin/io_demo|-q|-d|9|-P|2|-k|1K|-H|-m|host|-e|-p|20000");
    expect_argv(&fixture, 1,
                "nice|stock|-i|0|-s|7|-qzd9|-o|-A|-P|2|--rate|5|-w4|-k|1K|-H|-m|cuda|"
                "198.18.0.1:20000");
    fixture_free(&fixture);
}

static void servers_get_long_flags_too(void **state)
{
    struct fixture fixture;

    fixture_make(&fixture, "{'args': '--valid --am --size=1:9 --chunk 1K --churn 1 --window 4 "
                           "--report-interval 2 --control-size=64 --extra-buffers 3 "
                           "--connect-timeout 5 --verbose --human-time', 'program': 'p'}");
    expect_argv(&fixture, 0, "p|-q|-A|-d|1:9|-k|1K|-P|2|-r|64|-b|3|-n|5|-v|-H|-p|20000");
    fixture_free(&fixture);
}

static void flags_that_stock_lacks_reach_only_our_servers(void **state)
{
    struct fixture fixture;

    fixture_make(&fixture,
                 "{'args': '--wir address -q --poison=full --abort-on-corruption --rate 5 "
                 "--churn-m forced --of-tomorrow 1 --max-payload 2G -Qw 4', 'program': 'p'}");
    expect_argv(&fixture, 0,
                "p|--wir|address|-q|--poison=full|--abort-on-corruption|"
                "--of-tomorrow|1|--max-payload|2G|-p|20000");
    fixture.plan.hosts[0].stock[ROLE_SERVER] = true;
    expect_argv(&fixture, 0, "p|-q|-p|20000");
    fixture_free(&fixture);
}

static void a_step_is_left_out_only_if_it_has_cycles_and_no_room(void **state)
{
    struct fixture fixture;

    fixture_make(&fixture,
                 "{'duration': 9, 'settle': 1, 'schedule': {'initial_delay': 1, 'faults': ["
                 "{'downtime': 1, 'uptime': 1, 'cycles': 2}, {'cycles': 0},"
                 "{'downtime': 3, 'uptime': 0}, {'downtime': 0.1}]}}");
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(fixture.plan.steps[i].left_out, i == 3);
    assert_int_equal(fixture.plan.first_turns, 3);
    fixture_free(&fixture);
}

static void a_hosts_name_for_a_device_stays_text(void **state)
{
    static const char device[] = "a$(echo b)`echo c`}\"'\\ d:1";
    struct fixture fixture;
    char seen[64] = "";

    fixture_make(&fixture, "{" TWO_HOSTS ", 'wrapper': ['sh', '-c', 'printenv UCX_NET_DEVICES']}");
    fixture.plan.hosts[0].interfaces[0].rdma_port = xstrdup(device);
    unsetenv("UCX_NET_DEVICES");

    json_t *command = command_traffic(&fixture.plan, &fixture.plan.processes[0], NULL);
    char *line = script_line(json_incref(command));
    FILE *shell = popen(line, "r"); /* NOLINT(cert-env33-c) */

    assert_non_null(fgets(seen, sizeof(device), shell));
    assert_string_equal(seen, device);
    pclose(shell);
    free(line);
    json_decref(command);
    fixture_free(&fixture);
}

static void each_connection_leaves_by_its_own_interface(void **state)
{
    struct fixture fixture;

    fixture_make(&fixture, "{'interfaces': 'x y', 'bind': true, 'connections': 2,"
                           "'server': {'count': 2}, 'program': 'p'}");
    expect_argv(&fixture, 2,
                "p|-i|0|-s|7|-I|198.18.0.2|-I|198.18.0.2|-I|198.18.1.2|-I|198.18.1.2|"
                "198.18.0.1:20000:2|198.18.1.1:20000:2|198.18.0.1:20001:2|198.18.1.1:20001:2");
    fixture_free(&fixture);
}

static void a_hosts_processes_take_its_cores_in_turn(void **state)
{
    static const int expected[] = {4, 4, 5, 5, 4};
    struct fixture fixture;

    fixture_make(&fixture,
                 "{" TWO_HOSTS ", 'cpus': '4-5', 'map_by': 'node', 'client': {'count': 4}}");
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
        assert_int_equal(command_cpu(&fixture.plan, &fixture.plan.processes[i]), expected[i]);
    fixture_free(&fixture);
}

static void only_faults_that_leave_time_to_settle_count(void **state)
{
    struct fixture fixture;

    /* They end at 3, 6 and 9 s, on two interfaces each. */
    fixture_make(&fixture, "{'duration': 12, 'settle': 3.1, 'interfaces': 'x y', 'schedule': "
                           "{'initial_delay': 1, 'cycles': 'inf',"
                           " 'faults': [{'downtime': 2, 'uptime': 1}]}}");
    assert_int_equal(plan_count_faults(&fixture.plan), 4);
    fixture.scenario.settle = 3;
    assert_int_equal(plan_count_faults(&fixture.plan), 6);
    fixture_free(&fixture);
}

static void expect_rdma(const char *transports, const char *list, const char *facts_text,
                        const char *device, const char *problem)
{
    char *text = xasprintf("{" TWO_HOSTS ", 'env': {'UCX_TLS': '%s'}}", transports);
    json_t *facts = json_of(facts_text);
    struct strlist problems = {0};
    struct fixture fixture;

    fixture_make(&fixture, text);
    host_check_rdma(&fixture.plan, fixture.plan.hosts, list, facts, &problems);

    json_t *command = command_info(&fixture.plan, fixture.plan.hosts, ROLE_SERVER);

    assert_string_equal(field_text(json_object_get(command, "defaults"), "UCX_NET_DEVICES"),
                        device);
    assert_int_equal(problems.count, problem != NULL);
    if (problem)
        assert_contains(problems.items[0], problem);
    json_decref(command);
    json_decref(facts);
    strlist_free(&problems);
    fixture_free(&fixture);
    free(text);
}

static void rdma_ports_are_chosen_and_checked(void **state)
{
    expect_rdma("rc_x", RDMA_LIST("active"), "{}", "mlx5_0:1", NULL);
    expect_rdma("^sm", RDMA_LIST("down"), "{}", "mlx5_0:1", "mlx5_0:1 of e0 is not active");
    expect_rdma("", RDMA_LIST("active"), "{'memlock': 65536}", "mlx5_0:1", "only 64 KiB");
    expect_rdma("tcp,cuda", RDMA_LIST("down"), "{'memlock': 65536}", "e0", NULL);
    expect_rdma("", "{\"interfaces\":[{\"name\":\"e0\"}]}", "{'memlock': 65536}", "e0", NULL);
}

static void the_program_and_its_library_are_recognised(void **state)
{
    struct strlist problems = {0};
    struct fixture fixture;
    const struct plan *plan = &fixture.plan;

    fixture_make(&fixture, "{'ucx_prefix': '/u/'}");
    assert_true(host_check_program(plan, plan->hosts, ROLE_SERVER,
                                   "noise\n{\"ucx_version\":\"1.2\",\"ucx_path\":\"/u/lib/x\"}\n",
                                   &problems));
    assert_string_equal(plan->hosts->ucx_versions[ROLE_SERVER], "1.2");
    assert_false(plan->hosts->stock[ROLE_SERVER] || problems.count);
    assert_true(host_check_program(plan, plan->hosts, ROLE_SERVER,
                                   "[1.0] [DEMO] UCX library path: /u2/lib/x\nUsage:\n",
                                   &problems));
    assert_true(plan->hosts->stock[ROLE_SERVER]);
    assert_items(&problems,
                 "the server loads /u2/lib/x, and not the UCX in its \"ucx_prefix\", /u/");
    assert_false(host_check_program(plan, plan->hosts, ROLE_SERVER, "{} hello", &problems));
    fixture_free(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processes_are_placed),
        cmocka_unit_test(servers_get_only_their_part_of_the_line),
        cmocka_unit_test(servers_get_long_flags_too),
        cmocka_unit_test(flags_that_stock_lacks_reach_only_our_servers),
        cmocka_unit_test(a_step_is_left_out_only_if_it_has_cycles_and_no_room),
        cmocka_unit_test(a_hosts_name_for_a_device_stays_text),
        cmocka_unit_test(each_connection_leaves_by_its_own_interface),
        cmocka_unit_test(a_hosts_processes_take_its_cores_in_turn),
        cmocka_unit_test(only_faults_that_leave_time_to_settle_count),
        cmocka_unit_test(rdma_ports_are_chosen_and_checked),
        cmocka_unit_test(the_program_and_its_library_are_recognised),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
