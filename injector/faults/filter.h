/* Blackhole, loss and corrupt: a table of nftables rules on the interface. */
#pragma once

#include "common/base/base.h"

/* Removes an interface's table, if one is there, without the help of a journal. */
bool fault_filter_remove(int index, struct error *error);
