/*
 * Operations by kind and size class: the "ledger" of docs/records.md. It may be that of one
 * connection, one interval or a whole run. A zeroed one is empty.
 */
#pragma once

#include "common/records/vocabulary.h"

/* Up to 512 bytes, 4 KiB, 32 KiB, 256 KiB, 2 MiB and 16 MiB, and the rest. */
#define SIZE_CLASSES 7

struct ledger_line {
    uint64_t submitted, succeeded;
    /* At the ledger's end. */
    uint64_t in_flight;
    double oldest; /* the age of the oldest of those, in seconds */
};

struct ledger {
    struct ledger_line lines[OP_KINDS][SIZE_CLASSES];
};

static inline unsigned size_class_of(uint64_t size)
{
    unsigned band = size > 512 ? (57 - (unsigned)__builtin_clzll(size - 1)) / 3 : 0;

    return band < SIZE_CLASSES ? band : SIZE_CLASSES - 1;
}

/* The smallest size in a class. */
static inline uint64_t size_class_start(unsigned band)
{
    return band ? (UINT64_C(64) << 3 * band) + 1 : 1;
}

static inline struct ledger_line *ledger_line(struct ledger *ledger, enum op_kind kind,
                                              uint64_t size)
{
    return &ledger->lines[kind][size_class_of(size)];
}

/* Adds a ledger that follows in time, whose operations in flight replace the earlier ones. */
void ledger_append(struct ledger *ledger, const struct ledger *later);

/* The counts of all its lines. */
struct ledger_line ledger_sum(const struct ledger *ledger);

/* An array of the lines that are not empty. */
json_t *ledger_to_json(const struct ledger *ledger);

/* Passes over lines of kinds that it does not know. */
struct ledger ledger_of_json(const json_t *lines);
