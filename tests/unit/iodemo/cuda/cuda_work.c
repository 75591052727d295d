/* What the GPU's threads do, run over simulated grids against the scalar reference. */
#include <stdlib.h>

#include "common/base/random.h"
#include "iodemo/cuda/work.h"
#include "iodemo/verify/pattern.h"
#include "tests/lib/unit.h"

#define GUARD 32
#define GUARD_BYTE 0x77
#define MOST_BYTES (3 << 20)

static _Alignas(16) uint8_t arena[MOST_BYTES + 3 * GUARD], expected[sizeof(arena)];

static uint64_t run_grid(struct memory_job job, uint64_t threads)
{
    struct work work = work_of(&job);
    uint64_t first = WORK_ALL_RIGHT;

    for (uint64_t thread = 0; thread < threads; thread++)
        first = work_least(first, work_run(&work, thread, threads));
    return first;
}

static uint8_t *prepare(size_t skew, size_t size)
{
    memset(arena, GUARD_BYTE, size + 3 * GUARD);
    memset(expected, GUARD_BYTE, size + 3 * GUARD);
    return arena + GUARD + skew;
}

static void expect(bool holds, const char *what, const struct memory_job *job, uint64_t threads)
{
    if (!holds)
        fail_msg("%s: pattern %d, chunk %lu, stride %zu, %zu bytes at %zu, %lu threads", what,
                 job->pattern.kind, job->pattern.chunk, job->stride, job->size,
                 (size_t)((uintptr_t)job->data % 16), threads);
}

/* Fills, checks, then plants wrong bytes from the tail to the start, `spacing` apart. */
static void try_payload(struct pattern pattern, size_t skew, size_t size, uint64_t threads,
                        size_t spacing)
{
    uint8_t *data = prepare(skew, size);
    struct memory_job job = {MEMORY_FILL, data, size, pattern};

    for (size_t i = 0; i < size; i++)
        expected[GUARD + skew + i] = pattern_byte(&pattern, size, i);
    run_grid(job, threads);
    expect(!memcmp(arena, expected, size + 3 * GUARD), "wrong fill", &job, threads);

    job.action = MEMORY_CHECK;
    expect(run_grid(job, threads) == WORK_ALL_RIGHT, "false alarm", &job, threads);
    for (size_t at = size; at-- > 0; at -= at ? work_least(at, spacing - 1) : 0) {
        data[at] ^= 1 << at % 8;
        expected[GUARD + skew + at] = data[at];
        expect(run_grid(job, threads) == at, "missed the first wrong byte", &job, threads);
    }
    expect(!memcmp(arena, expected, size + 3 * GUARD), "a check wrote", &job, threads);
}

static void every_small_size_alignment_and_wrong_byte(void **state)
{
    const struct pattern patterns[] = {pattern_unique((struct pattern_owner){5, 6}),
                                       pattern_poison(), pattern_stock(5, 6, PATTERN_NO_CHUNKS)};
    const uint64_t grids[] = {1, 3, 32};

    for (size_t p = 0; p < ARRAY_SIZE(patterns); p++) {
        for (size_t size = 0; size <= 150; size++) {
            for (size_t i = 0; i < 16 * ARRAY_SIZE(grids); i++)
                try_payload(patterns[p], i % 16, size, grids[i / 16], 1);
        }
    }
}

static void every_small_chunk_size(void **state)
{
    for (uint64_t chunk = 1; chunk <= 66; chunk++) {
        for (size_t size = chunk - 1; size <= 2 * chunk + 40; size++) {
            for (size_t skew = 0; skew < 16; skew++)
                try_payload(pattern_stock(5, 6, chunk), skew, size, 1 + (size + skew) % 5,
                            size / 2 + 1);
        }
    }
}

static void stock_repeats_within_and_across_large_chunks(void **state)
{
    const uint64_t period = PATTERN_STOCK_WORDS * 8;
    const uint64_t chunks[] = {PATTERN_NO_CHUNKS, period / 2,  period,
                               period + 16,       period + 27, 2 * period};

    for (size_t i = 0; i < 2 * ARRAY_SIZE(chunks); i++)
        try_payload(pattern_stock(5, 6, chunks[i / 2]), i % 2 * 3, 2 * period + 1003, 768, period);
}

static void random_payloads_on_random_grids(void **state)
{
    uint64_t random = 1;

    for (int round = 0; round < 1500; round++) {
        size_t size = 1 + random_below(&random, UINT64_C(1) << random_below(&random, 17));
        uint64_t chunk = UINT64_C(1) << random_below(&random, 15);
        struct pattern pattern = round % 3 == 0 ? pattern_unique((struct pattern_owner){1, round})
                                 : round % 3 == 1
                                     ? pattern_stock(1, round, chunk)
                                     : pattern_stock(1, round, 1 + random_below(&random, chunk));

        try_payload(pattern, round % 2 * random_below(&random, 16), size,
                    1 + random_below(&random, 2048), size / 3 + 1);
    }
}

static void poisons_as_the_host_does(void **state)
{
    const size_t strides[] = {0, 1, 5, 8, 9, 64, 1024, SIZE_MAX / 2};

    for (size_t size = 0; size <= 2100; size += size < 140 ? 1 : 7) {
        for (size_t i = 0; i <= ARRAY_SIZE(strides); i++) {
            size_t skew = (size + i) % 16, stride = i < ARRAY_SIZE(strides) ? strides[i] : size;
            struct memory_job job = {MEMORY_SPOIL, prepare(skew, size), size, .stride = stride};
            uint64_t threads = 1 + size % 70;

            pattern_spoil(expected + GUARD + skew, size, stride);
            run_grid(job, threads);
            expect(!memcmp(arena, expected, size + 3 * GUARD), "wrong poison", &job, threads);
        }
    }
}

/* Nothing is stored: this follows a few threads' offsets through a payload of 1 TiB. */
static void offsets_beyond_32_bits_hold(void **state)
{
    const size_t size = ((size_t)1 << 40) - 3;
    const struct pattern patterns[] = {pattern_unique((struct pattern_owner){5, 6}),
                                       pattern_stock(5, 6, PATTERN_NO_CHUNKS),
                                       pattern_stock(5, 6, 5000000001)};

    for (size_t i = 0; i < 2 * ARRAY_SIZE(patterns); i++) {
        struct memory_job job = {MEMORY_FILL, arena + i % 2, size, patterns[i / 2]};
        struct work work = work_of(&job);

        for (struct work_walk walk = work_walk_from(&work, 12345, 100000007);
             walk.offset < walk.end; work_walk_on(&work, &walk)) {
            struct work_cell cell = work.pair_mask ? work_pair(&work, walk.offset / WORK_CELL)
                                                   : work_expected(&work, &walk);

            for (size_t j = 0; j < WORK_CELL; j++)
                assert_int_equal((uint8_t)((j < 8 ? cell.low : cell.high) >> j % 8 * 8),
                                 pattern_byte(&job.pattern, size, walk.offset + j));
        }
    }
}

static void ordinary_buffers_take_the_short_way(void **state)
{
    const struct pattern patterns[] = {pattern_unique((struct pattern_owner){5, 6}),
                                       pattern_poison(), pattern_stock(5, 6, PATTERN_NO_CHUNKS),
                                       pattern_stock(5, 6, 4096)};

    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
        assert_true(
            work_of(&(struct memory_job){MEMORY_CHECK, arena, 99999, patterns[i]}).pair_mask);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_size_alignment_and_wrong_byte),
        cmocka_unit_test(every_small_chunk_size),
        cmocka_unit_test(stock_repeats_within_and_across_large_chunks),
        cmocka_unit_test(random_payloads_on_random_grids),
        cmocka_unit_test(poisons_as_the_host_does),
        cmocka_unit_test(offsets_beyond_32_bits_hold),
        cmocka_unit_test(ordinary_buffers_take_the_short_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
