/* Whose counters a fault's "traffic" comes from, on a made-up bond that is one mlx5 port. */
#include "injector/faults/traffic.h"

#include <linux/ethtool.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "common/records/fields.h"
#include "tests/lib/unit.h"

/* The kernel is asked about each by its index, so they all have loopback's. */
static struct link interfaces[] = {{1, "bond0", "bond"}, {1, "eth0", .master = 1}};
static struct host host = {{interfaces, ARRAY_SIZE(interfaces)}};
static char root[] = "/tmp/injector-traffic-XXXXXX";

static const char driver_names[][ETH_GSTRING_LEN] = {"rx_bytes", "tx_packets_phy", "rx_packets_phy",
                                                     "tx_bytes_phy", "rx_bytes_phy"};
static uint32_t driver_count;
static uint64_t driver_unit; /* each counter is this, times its place in the list */

/* Stands in for the driver. */
int ioctl(int fd, unsigned long number, ...)
{
    va_list arguments;

    va_start(arguments, number);

    void *command = va_arg(arguments, struct ifreq *)->ifr_data;
    struct ethtool_drvinfo *info = command;
    struct ethtool_gstrings *names = command;
    struct ethtool_stats *values = command;

    va_end(arguments);
    if (info->cmd == ETHTOOL_GDRVINFO) {
        info->n_stats = driver_count;
    } else if (names->cmd == ETHTOOL_GSTRINGS) {
        names->len = driver_count;
        memcpy(names->data, driver_names, driver_count * sizeof(*driver_names));
    } else {
        values->n_stats = driver_count;
        for (uint32_t i = 0; i < driver_count; i++)
            values->data[i] = driver_unit * i;
    }
    return 0;
}

static int make_host(void **state)
{
    if (!mkdtemp(root) || setenv("R", root, 1) ||
        system("tests/lib/injector_sysfs.sh $R mlx5_bond_0 1 bond0/0a01:0001"))
        return -1;
    rdma_load(&host.ports, root);
    return 0;
}

static int remove_host(void **state)
{
    rdma_free(&host.ports);
    return system("rm -r \"$R\"");
}

/* The record of a fault on the member, before which the whole bond has moved 4 GB. */
static json_t *record_on_member(void)
{
    const struct rdma_port *ports[] = {host.ports.items, NULL};
    struct target *none[] = {NULL};
    struct target member = {
        .name = "eth0", .host = &host, .link = interfaces[1], .members = none, .ports = ports};
    json_t *record = json_object();

    driver_unit = 1000;
    assert_int_equal(system("echo 0 >$R/mlx5_bond_0/ports/1/counters/port_rcv_data"), 0);
    traffic_sample(&member, TRAFFIC_QUIET);
    driver_unit = 1100;
    assert_int_equal(system("echo 1000000000 >$R/mlx5_bond_0/ports/1/counters/port_rcv_data"), 0);
    traffic_sample(&member, TRAFFIC_STARTED);
    traffic_record(&member, TRAFFIC_STARTED, record);
    return record;
}

static void a_member_counts_its_own_wire_and_not_the_bonds_port(void **state)
{
    driver_count = ARRAY_SIZE(driver_names);

    json_auto_t *record = record_on_member();
    const json_t *before = json_object_get(json_object_get(record, "traffic"), "before");

    assert_int_equal(field_integer(before, "tx_packets"), 100);
    assert_int_equal(field_integer(before, "rx_packets"), 200);
    assert_int_equal(field_integer(before, "tx_bytes"), 300);
    assert_int_equal(field_integer(before, "rx_bytes"), 400);
}

static void without_such_counters_its_traffic_is_unknown(void **state)
{
    driver_count = ARRAY_SIZE(driver_names) - 1;

    json_auto_t *record = record_on_member();

    assert_null(json_object_get(record, "traffic"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_counts_its_own_wire_and_not_the_bonds_port),
        cmocka_unit_test(without_such_counters_its_traffic_is_unknown),
    };

    return cmocka_run_group_tests(tests, make_host, remove_host);
}
