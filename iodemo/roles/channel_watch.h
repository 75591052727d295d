/* What the passing of time does to a channel: stalls, deadlines, churn and the end of the run. */
#pragma once

#include "iodemo/roles/channel.h"

void channel_tick(struct channel *channel);
