#include <stdlib.h>

#include "common/base/random.h"
#include "iodemo/verify/pattern.h"
#include "iodemo/verify/vector.h"
#include "tests/lib/unit.h"

/* The loops at AVX-512's width, in whatever instructions this CPU has. */
#define VECTOR(name) wide_##name
#define VECTOR_WORDS 8
#define VECTOR_TARGET
#include "iodemo/verify/vector_loops.h"

#define GUARD 64
#define LARGEST 1200000 /* stock's pattern wraps twice in this */

static const struct vector_path wide = {"512 bits", NULL, wide_fill, wide_matches};
static uint8_t area[LARGEST + 3 * GUARD];

static void try_one(const struct pattern *pattern, size_t size, size_t shift, uint64_t *random)
{
    uint8_t *data = area + GUARD + shift;

    memset(area, 0x5a, size + 3 * GUARD);
    pattern_fill(pattern, data, size);
    for (size_t i = 0; i < size; i++) {
        if (data[i] != pattern_byte(pattern, size, i))
            fail_msg("%s: kind %d, size %zu: byte %zu", vector_best->name, pattern->kind, size, i);
    }
    for (size_t i = 0; i < GUARD; i++)
        assert_true((data - GUARD)[i] == 0x5a && data[size + i] == 0x5a);
    assert_int_equal(pattern_check(pattern, data, size), size);

    const size_t spots[] = {0, size / 2, size - 1, random_below(random, size)};

    for (size_t i = 0; i < ARRAY_SIZE(spots); i++) {
        uint8_t bit = 1 << random_below(random, 8);

        data[spots[i]] ^= bit;
        assert_int_equal(pattern_check(pattern, data, size), spots[i]);
        data[spots[i]] ^= bit;
    }
}

static void try_path(const struct vector_path *path)
{
    uint64_t random = 1;

    vector_best = path;
    print_message("# %s\n", path->name);
    for (size_t size = 1; size <= 602; size++) {
        size_t length = size > 600 ? LARGEST - size : size;
        const struct pattern patterns[] = {
            pattern_poison(),
            pattern_unique((struct pattern_owner){size, (uint32_t)random_next(&random), size & 1}),
            pattern_stock(size, (uint32_t)random_next(&random), PATTERN_NO_CHUNKS),
            pattern_stock(size, 7, 1 + random_below(&random, length)),
        };

        for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
            try_one(&patterns[i], length, random_below(&random, GUARD), &random);
    }
}

static void every_path_agrees_with_the_scalar_definition(void **state)
{
    const struct vector_path *best = vector_best;

    for (size_t i = 0; vector_paths[i]; i++) {
        if (vector_paths[i]->supported)
            try_path(vector_paths[i]);
    }
    try_path(&wide);
    vector_best = best;
}

static void stock_pattern_has_the_documented_bytes(void **state)
{
    static const uint8_t chunk[] = {0,    0,    0x34, 0x12, 4, 3, 2, 1, 1, 0,
                                    0x34, 0x12, 4,    3,    2, 1, 0, 1, 2};
    struct pattern pattern = pattern_stock(0x771234, 0x01020304, sizeof(chunk));

    pattern_fill(&pattern, area, 2 * sizeof(chunk) + 2);
    assert_memory_equal(area, chunk, sizeof(chunk));
    assert_memory_equal(area + sizeof(chunk), chunk, sizeof(chunk));
    assert_memory_equal(area + 2 * sizeof(chunk), "\0\1", 2);
}

static void any_sixteen_bytes_tell_their_owner_and_offset(void **state)
{
    struct pattern_owner owner = {0x7fffffff, 0xfffffffe, true}, found;
    struct pattern pattern = pattern_unique(owner);
    uint64_t offset;

    pattern_fill(&pattern, area, LARGEST);
    for (size_t at = 0; at + 16 <= LARGEST; at += 16 * 997) {
        assert_true(pattern_identify(PATTERN_UNIQUE, area + at, &found, &offset));
        assert_true(found.conn_id == owner.conn_id && found.sn == owner.sn && found.from_server);
        assert_int_equal(offset, at);
        assert_false(pattern_identify(PATTERN_UNIQUE, area + at + 8, &found, &offset));
    }
}

static void an_unwritten_buffer_fails_even_at_one_byte(void **state)
{
    for (uint32_t sn = 0; sn < 5000; sn++) {
        struct pattern pattern = pattern_unique((struct pattern_owner){9, sn});

        assert_int_equal(pattern_check(&pattern, &(uint8_t){0}, 1), 0);
        assert_int_equal(pattern_check(&pattern, &(uint8_t){PATTERN_POISON_BYTE}, 1), 0);
    }
}

static void sparse_poison_covers_both_ends_and_each_stride(void **state)
{
    memset(area, 0, 3000);
    pattern_spoil(area, 2500, 1024);
    for (size_t i = 0; i < 3000; i++) {
        bool poisoned = i < 2500 && (i % 1024 < 8 || i >= 2492);

        assert_int_equal(area[i], poisoned ? PATTERN_POISON_BYTE : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_agrees_with_the_scalar_definition),
        cmocka_unit_test(stock_pattern_has_the_documented_bytes),
        cmocka_unit_test(any_sixteen_bytes_tell_their_owner_and_offset),
        cmocka_unit_test(an_unwritten_buffer_fails_even_at_one_byte),
        cmocka_unit_test(sparse_poison_covers_both_ends_and_each_stride),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
