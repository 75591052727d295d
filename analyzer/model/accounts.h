/* A process's operations by kind and size class, through all its lives, as its records give them.
 */
#pragma once

#include "analyzer/model/history.h"

/* A kind and size class of which more and more operations end, and none succeeds. */
struct drought {
    struct place since, last;
    uint64_t ended; /* by closes on purpose, in intervals that no fault touched */
};

/* Where the two sides' counts for one connection differ. */
struct miscount {
    struct place place; /* with no line if they never do */
    double conn, submitted, succeeded, served;
};

/* Zeroed ones are empty. */
struct accounts {
    bool kept; /* its records have ledgers */
    struct ledger ledger;
    struct drought droughts[OP_KINDS][SIZE_CLASSES]; /* the present ones */
    double oldest[OP_KINDS][SIZE_CLASSES]; /* the greatest age that an interval ended on */
    double abandoned;                      /* cut off by a close on purpose */
    uint64_t compared;                     /* connections that the server has counted */
    struct miscount miscount;              /* the first */
};

void accounts_take_interval(struct accounts *accounts, const struct history *history,
                            const struct event *event);

/* A client's record that it has closed a connection. */
void accounts_take_close(struct accounts *accounts, const struct event *event);
