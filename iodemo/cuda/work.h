/*
 * What one GPU thread does. Its index and the number of threads are arguments, so host tests run
 * this very code over simulated grids. This header is both C and CUDA C++.
 *
 * Any number of threads does the whole job, in any order. None touches a byte outside the payload,
 * whose neighbours in the slab are in use. A payload is cut by address into aligned cells of 16
 * bytes, which are dealt to the threads in turn, and up to 15 loose bytes at each end.
 */
#pragma once

#include "iodemo/memory/backend.h"

#ifdef __CUDA_ARCH__
#define WORK_UNROLLED _Pragma("unroll")
#define WORK_ROLLED _Pragma("unroll 1")
#define WORK_LOWEST_BIT(bits) (__ffsll((long long)(bits)) - 1)
#else
#define WORK_UNROLLED
#define WORK_ROLLED
#define WORK_LOWEST_BIT(bits) __builtin_ctzll(bits)
#endif

#define WORK_CELL 16
#define WORK_WARP 32
#define WORK_DEPTH 4 /* loads that a thread has in flight: one would leave the memory bus idle */
#define WORK_ALL_RIGHT UINT64_MAX

struct work {
    enum memory_action action; /* a spoil is always a sparse one, of more than 8 bytes */
    uint8_t *data;
    uint64_t size;
    uint64_t threads;       /* the most that are worth using: whole warps, for whole cache lines */
    uint64_t stride, marks; /* to spoil */
    struct pattern pattern; /* its chunk is UINT64_MAX unless the pattern does restart */

    /* Usually cell i is just the pattern's pair of words number (i & pair_mask). Otherwise 0. */
    uint64_t pair_mask;
};

struct __attribute__((aligned(WORK_CELL))) work_cell {
    uint64_t low, high;
};

/* A thread's walk over its cells. It follows its place in the chunk without dividing. */
struct work_walk {
    uint64_t offset, end; /* in the payload */
    uint64_t place;       /* in the chunk */
    uint64_t leap, leap_in_chunk;
};

static inline uint64_t work_pair_mask(const struct work *work)
{
    const uint64_t chunk = work->pattern.chunk, period = PATTERN_STOCK_WORDS * 8;

    if ((uintptr_t)work->data % WORK_CELL)
        return 0;
    if (work->pattern.kind != PATTERN_STOCK)
        return UINT64_MAX;
    if (chunk == UINT64_MAX || chunk % period == 0)
        return period / WORK_CELL - 1;
    return chunk > WORK_CELL && period % chunk == 0 ? chunk / WORK_CELL - 1 : 0;
}

static inline struct work work_of(const struct memory_job *job)
{
    struct work work = {.action = job->action, .data = (uint8_t *)job->data, .size = job->size};

    if (job->action != MEMORY_SPOIL) {
        work.pattern = job->pattern;
    } else if (job->stride && job->size > 8) {
        work.stride = job->stride;
        work.marks = (job->size - 9) / job->stride + 2;
    } else {
        work.action = MEMORY_FILL;
        work.pattern.kind = PATTERN_POISON;
        work.pattern.even = work.pattern.odd = PATTERN_POISON_WORD;
    }
    if (work.pattern.kind != PATTERN_STOCK || work.pattern.chunk >= work.size)
        work.pattern.chunk = UINT64_MAX;
    work.pair_mask = work_pair_mask(&work);

    uint64_t shares = work.marks ? work.marks * 8 : work.size / WORK_CELL / WORK_DEPTH;

    work.threads = shares ? (shares + WORK_WARP - 1) / WORK_WARP * WORK_WARP : WORK_WARP;
    return work;
}

/* The loose bytes before the first cell. */
PATTERN_INLINE uint64_t work_head(const struct work *work)
{
    uint64_t head = (0 - (uintptr_t)work->data) % WORK_CELL;

    return head < work->size ? head : work->size;
}

/* The bytes of all cells. */
PATTERN_INLINE uint64_t work_body(const struct work *work)
{
    return (work->size - work_head(work)) / WORK_CELL * WORK_CELL;
}

PATTERN_INLINE uint64_t work_loose_offset(const struct work *work, uint64_t index)
{
    return index < work_head(work) ? index : index + work_body(work);
}

PATTERN_INLINE uint64_t work_in_chunk(const struct work *work, uint64_t offset)
{
    return offset < work->pattern.chunk ? offset : offset % work->pattern.chunk;
}

PATTERN_INLINE struct work_walk work_walk_from(const struct work *work, uint64_t thread,
                                               uint64_t threads)
{
    uint64_t head = work_head(work), offset = head + thread * WORK_CELL, leap = threads * WORK_CELL;
    struct work_walk walk = {.offset = offset,
                             .end = head + work_body(work),
                             .place = work_in_chunk(work, offset),
                             .leap = leap,
                             .leap_in_chunk = work_in_chunk(work, leap)};

    return walk;
}

PATTERN_INLINE void work_walk_on(const struct work *work, struct work_walk *walk)
{
    walk->offset += walk->leap;
    walk->place += walk->leap_in_chunk;
    if (walk->place >= work->pattern.chunk)
        walk->place -= work->pattern.chunk;
}

/* For a cell that may hold the end of a chunk, where stock's pattern has a tail of its own. */
PATTERN_INLINE struct work_cell work_cell_by_bytes(const struct work *work, uint64_t offset,
                                                   uint64_t place)
{
    const struct pattern *pattern = &work->pattern;
    uint64_t left = work->size - (offset - place); /* from the start of the chunk */
    struct work_cell cell = {0, 0};

    WORK_ROLLED
    for (int i = 0; i < WORK_CELL; i++) {
        uint64_t length = left < pattern->chunk ? left : pattern->chunk;
        uint64_t byte = pattern->kind == PATTERN_STOCK && place >= length / 8 * 8
                            ? place % 8
                            : pattern_word(pattern, place / 8) >> (place % 8 * 8);

        cell.low = cell.low >> 8 | cell.high << 56;
        cell.high = cell.high >> 8 | byte << 56;
        if (++place == pattern->chunk) {
            left -= place;
            place = 0;
        }
    }
    return cell;
}

PATTERN_INLINE struct work_cell work_expected(const struct work *work, const struct work_walk *walk)
{
    const struct pattern *pattern = &work->pattern;
    uint64_t place = walk->place;
    struct work_cell cell;

    if (place + WORK_CELL > pattern->chunk / 8 * 8 || walk->offset + WORK_CELL + 8 > work->size)
        return work_cell_by_bytes(work, walk->offset, place);

    unsigned shift = place % 8 * 8;

    cell.low = pattern_word(pattern, place / 8);
    cell.high = pattern_word(pattern, place / 8 + 1);
    if (shift) {
        cell.low = cell.low >> shift | cell.high << (64 - shift);
        cell.high = cell.high >> shift | pattern_word(pattern, place / 8 + 2) << (64 - shift);
    }
    return cell;
}

PATTERN_INLINE struct work_cell work_pair(const struct work *work, uint64_t index)
{
    uint64_t gain = (index & work->pair_mask) * work->pattern.step;
    struct work_cell cell = {work->pattern.even + gain, work->pattern.odd + gain};

    return cell;
}

PATTERN_INLINE void work_fill(const struct work *work, uint64_t thread, uint64_t threads)
{
    if (work->pair_mask) {
        WORK_ROLLED
        for (uint64_t i = thread; i < work->size / WORK_CELL; i += threads)
            ((struct work_cell *)work->data)[i] = work_pair(work, i);
    } else {
        WORK_ROLLED
        for (struct work_walk walk = work_walk_from(work, thread, threads); walk.offset < walk.end;
             work_walk_on(work, &walk))
            *(struct work_cell *)(work->data + walk.offset) = work_expected(work, &walk);
    }

    WORK_ROLLED
    for (uint64_t i = thread; i < work->size - work_body(work); i += threads) {
        uint64_t offset = work_loose_offset(work, i);

        work->data[offset] = pattern_byte(&work->pattern, work->size, offset);
    }
}

PATTERN_INLINE uint64_t work_least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The offset of the first wrong byte of the cell at this offset, or WORK_ALL_RIGHT. */
PATTERN_INLINE uint64_t work_compare(struct work_cell actual, struct work_cell expected,
                                     uint64_t offset)
{
    uint64_t low = actual.low ^ expected.low, high = actual.high ^ expected.high;

    if (!(low | high))
        return WORK_ALL_RIGHT;
    return offset + (low ? WORK_LOWEST_BIT(low) : 64 + WORK_LOWEST_BIT(high)) / 8;
}

/* A thread that runs out of cells looks at the last one again, which spares its loads a branch. */
PATTERN_INLINE uint64_t work_check_pairs(const struct work *work, uint64_t thread, uint64_t threads)
{
    uint64_t cells = work->size / WORK_CELL, first = WORK_ALL_RIGHT;

    WORK_ROLLED
    for (uint64_t at = thread; at < cells && first == WORK_ALL_RIGHT; at += WORK_DEPTH * threads) {
        struct work_cell actual[WORK_DEPTH];
        uint64_t index[WORK_DEPTH];

        WORK_UNROLLED
        for (int i = 0; i < WORK_DEPTH; i++) {
            index[i] = work_least(at + i * threads, cells - 1);
            actual[i] = ((const struct work_cell *)work->data)[index[i]];
        }
        WORK_UNROLLED
        for (int i = 0; i < WORK_DEPTH; i++)
            first = work_least(
                first, work_compare(actual[i], work_pair(work, index[i]), index[i] * WORK_CELL));
    }
    return first;
}

PATTERN_INLINE uint64_t work_check_cells(const struct work *work, uint64_t thread, uint64_t threads)
{
    uint64_t first = WORK_ALL_RIGHT;

    WORK_ROLLED
    for (struct work_walk walk = work_walk_from(work, thread, threads);
         walk.offset < walk.end && first == WORK_ALL_RIGHT; work_walk_on(work, &walk)) {
        struct work_cell actual = *(const struct work_cell *)(work->data + walk.offset);

        first = work_compare(actual, work_expected(work, &walk), walk.offset);
    }
    return first;
}

PATTERN_INLINE uint64_t work_check(const struct work *work, uint64_t thread, uint64_t threads)
{
    uint64_t first = work->pair_mask ? work_check_pairs(work, thread, threads)
                                     : work_check_cells(work, thread, threads);

    WORK_ROLLED
    for (uint64_t i = thread; i < work->size - work_body(work); i += threads) {
        uint64_t offset = work_loose_offset(work, i);

        if (offset < first &&
            work->data[offset] != pattern_byte(&work->pattern, work->size, offset))
            first = offset;
    }
    return first;
}

/* Eight threads write a mark. Marks may overlap, which is harmless: all write the same byte. */
PATTERN_INLINE void work_spoil(const struct work *work, uint64_t thread, uint64_t threads)
{
    WORK_ROLLED
    for (uint64_t i = thread; i < work->marks * 8; i += threads) {
        uint64_t mark = i / 8 + 1 < work->marks ? i / 8 * work->stride : work->size - 8;

        work->data[mark + i % 8] = PATTERN_POISON_BYTE;
    }
}

/* The first wrong offset among this thread's bytes, or WORK_ALL_RIGHT. The job's is the least. */
PATTERN_INLINE uint64_t work_run(const struct work *work, uint64_t thread, uint64_t threads)
{
    /* A grid suits the largest job of its launch. The others leave their spare threads idle. */
    if (threads > work->threads)
        threads = work->threads;
    if (thread >= threads)
        return WORK_ALL_RIGHT;
    if (work->action == MEMORY_CHECK)
        return work_check(work, thread, threads);
    if (work->action == MEMORY_FILL)
        work_fill(work, thread, threads);
    else
        work_spoil(work, thread, threads);
    return WORK_ALL_RIGHT;
}
