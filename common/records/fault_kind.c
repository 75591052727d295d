#include "common/records/fault_kind.h"

#include "common/records/vocabulary.h"

const char *const fault_expect_names[EXPECT_UNKNOWN + 1] = {
    [EXPECT_OUTAGE] = "outage", [EXPECT_SLOWDOWN] = "slowdown"};

/* What a site's command or stock's corrupter does is not known, so they may restart a process. */
const struct fault_traits fault_kinds[FAULT_UNKNOWN + 1] = {
    [FAULT_LINK] = {.name = "link"},
    [FAULT_EXEC] = {.name = "exec", .keys = {"down", "up", "timeout"}, .may_restart = true},
    [FAULT_BLACKHOLE] = {.name = "blackhole", .keys = {"direction"}},
    [FAULT_LOSS] = {.name = "loss",
                    .keys = {"direction", "percent"},
                    .required_key = "percent",
                    .partial = true},
    [FAULT_CORRUPT] = {.name = "corrupt",
                       .keys = {"direction", "percent", "packets"},
                       .expect = EXPECT_SLOWDOWN,
                       .partial = true},
    [FAULT_PAUSE] = {.name = "pause", .keys = {"pid"}, .reach = REACH_PROCESS},
    [FAULT_KILL] = {.name = "kill", .reach = REACH_PROCESS, .may_restart = true, .by_runner = true},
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

bool fault_kind_takes(enum fault_kind kind, const char *key)
{
    return fault_kinds[kind].keys[name_index(fault_kinds[kind].keys, key)] != NULL;
}
