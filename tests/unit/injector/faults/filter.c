/* The inet rules are for older kernels, so no end-to-end test reaches them on a new one. */
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "injector/faults/kinds.h"
#include "injector/faults/ruleset.h"
#include "injector/host/nft.h"
#include "tests/lib/unit.h"

#define LOOPBACK 1
#define SIZE 1200

static struct error error;

/* Sends a datagram of zeros to RoCE's port. Returns how many bytes changed, or -1 if it was lost.
 */
static int send_to_self(void)
{
    struct sockaddr_in address = {AF_INET, htons(4791), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_DGRAM, 0), changed = -1;
    char bytes[SIZE] = {0};

    assert_int_equal(bind(fd, &address, sizeof(address)), 0);
    if (sendto(fd, bytes, SIZE, 0, &address, sizeof(address)) == SIZE &&
        poll(&(struct pollfd){fd, POLLIN}, 1, 300) > 0 && recv(fd, bytes, SIZE, 0) == SIZE) {
        changed = 0;
        for (size_t i = 0; i < SIZE; i++)
            changed += bytes[i] != 0;
    }
    close(fd);
    return changed;
}

static int send_through(enum fault_kind kind, enum fault_direction direction)
{
    struct schedule_step step = {
        .kind = kind, .direction = direction, .percent = 100, .packets = 1};
    char *script = ruleset_script(RULESET_INET, LOOPBACK, "lo", &step);

    if (!nft_run(script, false, &error))
        fail_msg("%s", error.text);
    free(script);

    int changed = send_to_self();

    assert_contains(nft_run("list counters", false, &error), "packets 1 ");
    assert_true(fault_kind_ops[kind]->purge(LOOPBACK, &error));
    return changed;
}

static void inet_rules_drop_packets(void **state)
{
    if (!getenv("IODEMO_SANDBOX"))
        skip();
    for (enum fault_direction way = DIRECTION_BOTH; way <= DIRECTION_OUT; way++)
        assert_int_equal(send_through(FAULT_BLACKHOLE, way), -1);
    assert_int_equal(send_to_self(), 0);
}

static void inet_rules_alter_packets_for_real_root(void **state)
{
    /* Newer kernels forbid it in a user namespace. */
    if (!getenv("IODEMO_SANDBOX") ||
        !nft_run("add table inet t; add chain inet t c; add rule inet t c @th,144,16 set 1", true,
                 &error))
        skip();
    for (enum fault_direction way = DIRECTION_BOTH; way <= DIRECTION_OUT; way++)
        assert_int_equal(send_through(FAULT_CORRUPT, way), 1);
    assert_int_equal(send_to_self(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inet_rules_drop_packets),
        cmocka_unit_test(inet_rules_alter_packets_for_real_root),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
