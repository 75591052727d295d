/*
 * A figure over a run of any length, in fixed memory. Once the list is full, the two neighbours
 * that are most alike become one, so a sharp change keeps its time and its depth even after a week.
 */
#pragma once

#include "common/base/base.h"

struct spell {
    double from, to;
    double seconds; /* that were measured, which leaves out any gap within it */
    double reports;
    double level; /* what neighbours are compared by. A difference of 0.1 is slight */
    union {
        struct {
            double ops, bytes;
        };
        struct {
            double cpu, cpu_wait;
        };
    };
};

/* Adds one that begins no earlier than the last. The capacity is at least 2. */
void spells_add(struct spell spells[], size_t *count, size_t capacity, struct spell spell);

/* Adds a share of a later spell to a sum, which starts zeroed. */
void spell_extend(struct spell *sum, const struct spell *spell, double share);

/* The seconds that a spell has in common with a time. */
double spell_overlap(const struct spell *spell, double from, double to);

/* Whether a whole report or more lies between a spell and the next. */
bool spell_gap_follows(const struct spell *spell, const struct spell *next);

/* The sum of what lies between two times. */
struct spell spells_between(const struct spell spells[], size_t count, double from, double to);
