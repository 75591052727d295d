/* libnftables, loaded on first use, so that hosts without it can run the other faults. */
#pragma once

#include "common/base/base.h"

/*
 * Runs a script as one transaction, or with `dry` only has the kernel check it. Returns what it
 * printed, valid until the next call, or NULL on failure.
 */
const char *nft_run(const char *script, bool dry, struct error *error);
