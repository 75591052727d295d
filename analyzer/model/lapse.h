/*
 * What a connection did that no fault explains: it failed, or it completed nothing for too long.
 *
 * A fault explains that only if it reaches the connection, if its step expects an outage, and if
 * the connection had not yet got over it.
 */
#pragma once

#include "analyzer/model/history.h"

/* How far a connection had got when it stopped. Either time is NAN if it is not known. */
struct standing {
    struct path path;
    double cleared;   /* all that it began before then has ended, and it has moved data since */
    double connected; /* when its endpoint was made */
};

/* The earliest fault that explains a stop, if it starts by `until`; or NULL. */
const struct fault *lapse_excuse(const struct history *history, struct standing standing,
                                 double since, double until);

/* What the faults have to do with it instead. */
enum lapse_setting {
    LAPSE_NO_FAULT,
    LAPSE_OUT_OF_REACH,
    LAPSE_IN_SLOWDOWN,
    LAPSE_AFTER_RECOVERY,
};

/* It also stands for others like it that began at about the same time. */
struct lapse {
    struct place since;
    double until;
    double allowed;   /* seconds of it that its workload accounts for */
    bool failed;      /* and then it has no length */
    bool by_deadline; /* it was the client that gave up */
    enum lapse_setting setting;
    size_t fault; /* the number of the one that the setting is about */
    const char *peer;
    int conn; /* these two as in an outage */
    uint64_t count;
};

/* A zeroed list is empty. The owner frees `items`. */
struct lapses {
    struct lapse *items;
    size_t count, capacity;
};

/* Fills in its setting and its fault. */
void lapse_place(struct lapse *lapse, const struct history *history, struct standing standing);

void lapses_add(struct lapses *lapses, struct lapse lapse);
