/* The kinds of fault: what a schedule may say of each, and what each can do to traffic. */
#pragma once

#include "common/base/base.h"

enum fault_kind {
    FAULT_LINK,
    FAULT_EXEC,
    FAULT_BLACKHOLE,
    FAULT_LOSS,
    FAULT_CORRUPT,
    FAULT_PAUSE,
    FAULT_KILL,
    /* A schedule cannot name those from here on. They are only read from a run's files. */
    FAULT_CORRUPTER,
    FAULT_UNKNOWN,
};

#define FAULT_SCHEDULED_KINDS FAULT_CORRUPTER

/* The keys of a schedule's step, as bits. common/schedule/schedule.c has their names. */
enum step_key {
    KEY_KIND = 1 << 0,
    KEY_INTERFACES = 1 << 1,
    KEY_MODE = 1 << 2,
    KEY_DOWNTIME = 1 << 3,
    KEY_UPTIME = 1 << 4,
    KEY_CYCLES = 1 << 5,
    KEY_PROBE = 1 << 6,
    KEY_CONFIRM_TIMEOUT = 1 << 7,
    KEY_RESTORE_TIMEOUT = 1 << 8,
    KEY_DOWN = 1 << 9,
    KEY_UP = 1 << 10,
    KEY_TIMEOUT = 1 << 11,
    KEY_DIRECTION = 1 << 12,
    KEY_PERCENT = 1 << 13,
    KEY_PACKETS = 1 << 14,
    KEY_PID = 1 << 15,
    KEY_HOST = 1 << 16,
    KEY_PROCESS = 1 << 17,
    KEY_WAIT_FOR_RECOVERY = 1 << 18,
};

enum fault_reach {
    REACH_INTERFACE, /* the connections that cross its interfaces */
    REACH_PROCESS,   /* those of its process, on any path */
};

/* What those connections may do under it, and so how to tell that it hit them. */
enum fault_expect {
    EXPECT_OUTAGE,   /* stop, fail and reconnect: a stall shows the hit */
    EXPECT_SLOWDOWN, /* go on completing: only its record's "matched" shows the hit */
};

struct fault_traits {
    const char *name;
    unsigned keys;          /* of enum step_key */
    unsigned required_keys; /* those whose default will not do for this kind */
    enum fault_reach reach;
    enum fault_expect expect;
    bool may_restart; /* a process may start again under it */
    bool by_runner;   /* io_run applies it itself, and io_injector cannot */
};

extern const struct fault_traits fault_kinds[FAULT_UNKNOWN + 1];

enum fault_kind fault_kind_named(const char *name);
