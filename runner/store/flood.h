/*
 * Caps a flood of lines in a log. All pass until a credit is used up. After that, of the lines of
 * one shape only the last before each release is kept, behind a note that counts the others. So
 * every kind of line is still there for every moment at which it came. Nothing here does I/O.
 */
#pragma once

#include "common/base/bytes.h"
#include "common/base/text.h"

#define FLOOD_CREDIT 50000 /* lines */
#define FLOOD_REFILL 5     /* lines a second, while there is no flood */
#define FLOOD_SHAPES 128
#define FLOOD_FIRST 40 /* of a new shape pass all the same, as the frames of a backtrace must */

/* A zeroed one is ready. */
struct flood {
    double spent;
    struct flood_shape {
        uint64_t hash, seen, held;
        double idle; /* seconds since its last line */
        struct bytes line;
    } shapes[FLOOD_SHAPES];
    size_t shape_count;
    uint64_t lost; /* lines that were left out with none like them kept */
};

/* Takes a line with its newline, and adds it to `out` if it passes now. */
void flood_take(struct flood *flood, struct text line, struct bytes *out);

/* Adds what is held. `seconds` have passed since the last call. */
void flood_release(struct flood *flood, double seconds, struct bytes *out);
