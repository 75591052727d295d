#include "injector/host/wire_counters.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

/* The kernel writes as many as there are by then, and a driver adds some with each new queue. */
#define SPARE_COUNTERS 16384

static bool ask_driver(const char *interface, void *command)
{
    struct ifreq request = {.ifr_data = command};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);

    bool answered = !ioctl(fd, SIOCETHTOOL, &request);

    close(fd);
    return answered;
}

static bool pick(const struct ethtool_gstrings *names, const struct ethtool_stats *values,
                 const char *name, uint64_t *value)
{
    for (size_t i = 0; i < names->len; i++) {
        if (!strncmp((const char *)names->data + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN)) {
            *value = values->data[i];
            return true;
        }
    }
    return false;
}

bool wire_counters_read(const char *interface, struct link_counters *counters)
{
    struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO};

    if (!ask_driver(interface, &driver))
        return false;

    size_t room = driver.n_stats + SPARE_COUNTERS;
    AUTO_FREE struct ethtool_gstrings *names = xcalloc(1, sizeof(*names) + room * ETH_GSTRING_LEN);
    AUTO_FREE struct ethtool_stats *values = xcalloc(1, sizeof(*values) + room * sizeof(uint64_t));

    *names = (struct ethtool_gstrings){.cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS};
    values->cmd = ETHTOOL_GSTATS;
    return ask_driver(interface, names) && ask_driver(interface, values) &&
           names->len == values->n_stats &&
           pick(names, values, "rx_packets_phy", &counters->rx_packets) &&
           pick(names, values, "tx_packets_phy", &counters->tx_packets) &&
           pick(names, values, "rx_bytes_phy", &counters->rx_bytes) &&
           pick(names, values, "tx_bytes_phy", &counters->tx_bytes);
}
