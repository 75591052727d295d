/* The mapping between interfaces and RDMA ports, on a made-up host. */
#include <stdio.h>
#include <stdlib.h>

#include "injector/host/host.h"
#include "tests/lib/unit.h"

static struct link interfaces[] = {
    {1, "lo"},
    {2, "eth2"},
    {3, "eth2.5", "vlan", .lower = 2},
    {4, "eth2.6", "vlan", .lower = 2}, /* no address, so no GID */
    {5, "bond0", "bond"},              /* one port, through the hardware */
    {6, "eth3", .master = 5},
    {7, "eth4", .master = 5},
    {8, "bond0.9", "vlan", .lower = 5},
    {9, "bond1", "bond"}, /* two ports */
    {10, "eth5", .master = 9},
    {11, "eth6", .master = 9},
    {12, "ib0"},
    {13, "ib1"},
    {14, "eth7", "veth"}, /* has the name of an interface in another namespace */
    {15, "eth8", "veth"},
};

static struct host host = {{interfaces, ARRAY_SIZE(interfaces)}};
static char root[] = "/tmp/injector-rdma-XXXXXX";

static int make_host(void **state)
{
    if (!mkdtemp(root) || setenv("R", root, 1) ||
        system("set -e; port() { tests/lib/injector_sysfs.sh $R \"$@\"; };"
               "port mlx5_0 1 eth2/0a00:0001 eth2.5/0a05:0001;"
               "port mlx5_bond_0 1 bond0/0a01:0001;"
               "port mlx5_4 1 eth5/0a02:0001; port mlx5_10 1 eth6/0a02:0002;"
               "port mlx5_7 1 eth7/0a03:0001;"
               "port rxe0 1; echo eth8 >$R/rxe0/parent;"
               "port mlx4_0 1; port mlx4_0 2; cd $R/mlx4_0; mkdir -p device/net/ib0 device/net/ib1;"
               "echo 0 >device/net/ib0/dev_port; echo 1 >device/net/ib1/dev_port;"
               "echo fe80:0000:0000:0000:0002:c903:0000:0001 >ports/1/gids/0;"
               "echo fe80:0000:0000:0000:0000:0000:0000:0000 >ports/1/gids/1"))
        return -1;
    rdma_load(&host.ports, root);
    return 0;
}

static int remove_host(void **state)
{
    rdma_free(&host.ports);
    return system("rm -r \"$R\"");
}

static void each_interface_finds_its_ports(void **state)
{
    static const char *const cases[][2] = {
        {"lo", ""},
        {"eth2", "mlx5_0:1"},
        {"eth2.5", "mlx5_0:1"},
        {"eth2.6", "mlx5_0:1"},
        {"bond0", "mlx5_bond_0:1"},
        {"eth4", "mlx5_bond_0:1"},
        {"bond0.9", "mlx5_bond_0:1"},
        {"bond1", "mlx5_4:1,mlx5_10:1"},
        {"eth6", "mlx5_10:1"},
        {"ib0", "mlx4_0:1"},
        {"ib1", "mlx4_0:2"},
        {"eth7", ""},
        {"eth8", "rxe0:1"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct rdma_port **ports =
            rdma_behind(&host.ports, &host.links, links_by_name(&host.links, cases[i][0]));
        struct strlist names = {0};

        for (size_t p = 0; ports[p]; p++)
            strlist_add(&names, ports[p]->name);

        char *text = strlist_join(&names, ",");

        assert_string_equal(text, cases[i][1]);
        free(text);
        strlist_free(&names);
        free(ports);
    }
}

static void each_port_finds_its_interface(void **state)
{
    static const char *const cases[][2] = {
        {"mlx5_0:1", "eth2"}, {"mlx5_bond_0:1", "bond0"}, {"mlx5_10:1", "eth6"},
        {"mlx4_0:2", "ib1"},  {"rxe0:1", "eth8"},         {"eth2.5", "eth2.5"},
    };
    struct error error;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(host_find(&host, cases[i][0], &error)->name, cases[i][1]);
    assert_null(host_find(&host, "mlx5_7:1", &error));
    assert_contains(error.text, "has no interface in this network namespace");
    assert_null(host_find(&host, "mlx5_0", &error));
    assert_contains(error.text, "the nearest is mlx5_0:1");
}

static void only_used_gids_are_listed(void **state)
{
    json_t *roce = rdma_gids(rdma_by_name(&host.ports, "mlx5_0:1"));
    json_t *infiniband = rdma_gids(rdma_by_name(&host.ports, "mlx4_0:1"));
    json_t *last = json_pack("{s:i,s:s,s:s,s:s}", "index", 5, "gid", "::ffff:10.5.0.1", "type",
                             "RoCE v2", "interface", "eth2.5");

    assert_int_equal(json_array_size(roce), 6);
    assert_true(json_equal(json_array_get(roce, 5), last));
    assert_int_equal(json_array_size(infiniband), 1);
    json_decref(roce);
    json_decref(infiniband);
    json_decref(last);
}

static void soft_roce_traffic_is_not_counted_twice(void **state)
{
    struct link_counters traffic = {0};

    rdma_add_traffic(rdma_by_name(&host.ports, "rxe0:1"), &traffic);
    assert_int_equal(traffic.rx_bytes, 0);
    rdma_add_traffic(rdma_by_name(&host.ports, "mlx5_0:1"), &traffic);
    assert_int_equal(traffic.rx_bytes, 40);
    assert_int_equal(traffic.tx_packets, 10);
}

static bool depends(const char *upper, const char *base)
{
    return links_depends_on(&host.links, links_by_name(&host.links, upper),
                            links_by_name(&host.links, base));
}

static void vlans_and_bonds_depend_on_what_is_below_them(void **state)
{
    assert_true(depends("eth2.5", "eth2"));
    assert_true(depends("bond0.9", "eth3"));
    assert_false(depends("eth2", "eth2.5"));
    assert_false(depends("eth2.5", "eth2.6"));
    assert_false(depends("eth3", "eth4"));
    assert_false(depends("bond1", "eth3"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_interface_finds_its_ports),
        cmocka_unit_test(each_port_finds_its_interface),
        cmocka_unit_test(only_used_gids_are_listed),
        cmocka_unit_test(soft_roce_traffic_is_not_counted_twice),
        cmocka_unit_test(vlans_and_bonds_depend_on_what_is_below_them),
    };

    return cmocka_run_group_tests(tests, make_host, remove_host);
}
