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

enum fault_reach {
    REACH_INTERFACE, /* the connections that cross its interfaces */
    REACH_PROCESS,   /* those of its process, on any path */
};

/* What those connections may do under it. */
enum fault_expect {
    EXPECT_OUTAGE,   /* stop, fail and reconnect */
    EXPECT_SLOWDOWN, /* go on completing, however slowly */
    EXPECT_UNKNOWN,
};

extern const char *const fault_expect_names[];

/* Up to this, a transport makes up for lost packets without a long pause. */
#define SLIGHT_LOSS_PERCENT 2

/* In an outage, TCP doubles its wait between retransmissions up to this many seconds. */
#define LONGEST_BACK_OFF 120.0

struct fault_traits {
    const char *name;
    const char *keys[5];      /* of a step, beyond those that all kinds with its reach take */
    const char *required_key; /* one of those that has no default for this kind, or NULL */
    enum fault_reach reach;
    enum fault_expect expect; /* unless the step says otherwise, or its loss is slight */
    bool partial;     /* it hits only some packets, so its record's "matched" shows the hit */
    bool may_restart; /* a process may start again under it */
    bool by_runner;   /* io_run applies it itself, and io_injector cannot */
};

extern const struct fault_traits fault_kinds[FAULT_UNKNOWN + 1];

enum fault_kind fault_kind_named(const char *name);

/* Whether the key is one of the kind's own. */
bool fault_kind_takes(enum fault_kind kind, const char *key);
