#include "common/records/fault_kind.h"

#include <string.h>

enum {
    STEP = KEY_KIND | KEY_DOWNTIME | KEY_UPTIME | KEY_CYCLES | KEY_HOST | KEY_WAIT_FOR_RECOVERY,
    CONFIRMED = KEY_CONFIRM_TIMEOUT | KEY_RESTORE_TIMEOUT,
    NETWORK = STEP | CONFIRMED | KEY_INTERFACES | KEY_MODE | KEY_PROBE,
};

/* What a site's command or stock's corrupter does is not known, so they may restart a process. */
const struct fault_traits fault_kinds[FAULT_UNKNOWN + 1] = {
    [FAULT_LINK] = {.name = "link", .keys = NETWORK},
    [FAULT_EXEC] = {.name = "exec",
                    .keys = NETWORK | KEY_DOWN | KEY_UP | KEY_TIMEOUT,
                    .may_restart = true},
    [FAULT_BLACKHOLE] = {.name = "blackhole", .keys = NETWORK | KEY_DIRECTION},
    [FAULT_LOSS] = {.name = "loss",
                    .keys = NETWORK | KEY_DIRECTION | KEY_PERCENT,
                    .required_keys = KEY_PERCENT,
                    .expect = EXPECT_SLOWDOWN},
    [FAULT_CORRUPT] = {.name = "corrupt",
                       .keys = NETWORK | KEY_DIRECTION | KEY_PERCENT | KEY_PACKETS,
                       .expect = EXPECT_SLOWDOWN},
    [FAULT_PAUSE] = {.name = "pause",
                     .keys = STEP | CONFIRMED | KEY_PROCESS | KEY_PID,
                     .reach = REACH_PROCESS},
    [FAULT_KILL] = {.name = "kill",
                    .keys = STEP | KEY_PROCESS,
                    .reach = REACH_PROCESS,
                    .may_restart = true,
                    .by_runner = true},
    [FAULT_CORRUPTER] = {.name = "corrupter", .may_restart = true},
    [FAULT_UNKNOWN] = {.name = "unknown"},
};

enum fault_kind fault_kind_named(const char *name)
{
    enum fault_kind kind = 0;

    while (kind < FAULT_UNKNOWN && strcmp(fault_kinds[kind].name, name) != 0)
        kind++;
    return kind;
}
