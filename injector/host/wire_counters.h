/* What a network adapter counts on one physical port, RDMA included, as `ethtool -S` shows it. */
#pragma once

#include "injector/host/links.h"

/* False if the driver has no such counters under the names that mlx5 gives them. */
bool wire_counters_read(const char *interface, struct link_counters *counters);
