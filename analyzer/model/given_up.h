/* The connections that a client lost under a fault, by their addresses at its own end. */
#pragma once

#include "analyzer/input/event.h"

/* A zeroed list is empty. */
struct given_up {
    struct lost_address {
        double time;
        uint64_t hash;
    } * items;
    size_t count, capacity;
    json_t *locals; /* the present address of each connection, by number */
};

/* These take a client's records of a connection, in order. */
void given_up_connect(struct given_up *list, const struct event *connected);
void given_up_add(struct given_up *list, const struct event *lost);

/* A long run uses each address again, so the question is about a time. */
bool given_up_between(const struct given_up *list, struct text address, double from, double to);

void given_up_free(struct given_up *list);
