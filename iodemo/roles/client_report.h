/* The client's report lines, in stock's format. */
#pragma once

#include "iodemo/roles/channel.h"

/* As role_ops.report. */
json_t *client_report(const struct channel_set *set, double seconds);
