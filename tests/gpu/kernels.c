/*
 * A plug-in's jobs against the scalar reference, through the calls that io_demo makes. It needs no
 * CUDA of its own: IODEMO_MEMORY_PLUGIN says whether it tests a card or the simulated one.
 */
#include <stdlib.h>

#include "iodemo/memory/memory.h"
#include "iodemo/verify/pattern.h"
#include "tests/lib/unit.h"

#define SLAB ((size_t)64 << 20)
#define GUARD 64
#define CROWD 200 /* more jobs than the lanes take at once */
#define CROWD_SPACING 8192

static struct memory memory;
static uint8_t *slab, *seen;

static void on_done(struct memory_task *task)
{
}

static void finish_all(void)
{
    while (memory_is_busy(&memory))
        memory_poll(&memory);
}

static size_t run(struct memory_job job)
{
    struct memory_task task = {job, on_done};

    memory_start(&memory, &task);
    finish_all();
    return task.job.first_wrong;
}

static void set_bytes(size_t at, size_t size, uint8_t byte)
{
    uint64_t word = UINT64_C(0x0101010101010101) * byte;

    run((struct memory_job){MEMORY_FILL, slab + at, size, {PATTERN_POISON, word, word}});
}

static void look(size_t size)
{
    char why[MEMORY_WHY_SIZE];

    if (!memory.backend->read(seen, slab, size, why))
        fail_msg("%s", why);
}

static void assert_zeros(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        if (seen[i])
            fail_msg("byte %zu of the slab is 0x%02x", i, seen[i]);
    }
}

static void try_payload(struct pattern pattern, size_t at, size_t size)
{
    struct memory_job check = {MEMORY_CHECK, slab + at, size, pattern};
    const size_t places[] = {size - 1, size / 2, 0};

    set_bytes(0, at + size + GUARD, 0);
    run((struct memory_job){MEMORY_FILL, slab + at, size, pattern});
    look(at + size + GUARD);
    assert_zeros(0, at);
    assert_zeros(at + size, at + size + GUARD);
    for (size_t i = 0; i < size; i++) {
        if (seen[at + i] != pattern_byte(&pattern, size, i))
            fail_msg("pattern %d, chunk %lu, %zu bytes at %zu: byte %zu is wrong", pattern.kind,
                     pattern.chunk, size, at, i);
    }
    assert_int_equal(run(check), size);

    /* The wrong bytes stay, so each check must also prefer the first of several. */
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        set_bytes(at + places[i], 1, seen[at + places[i]] ^ 0x80);
        assert_int_equal(run(check), places[i]);
    }
}

static void a_new_slab_is_zeros(void **state)
{
    look(SLAB);
    assert_zeros(0, SLAB);
}

static void fills_and_finds_bad_bytes_at_start_middle_and_tail(void **state)
{
    const size_t sizes[] = {1, 7, 16, 41, 512, 4099, 65536, 524288 + 29}, skews[] = {0, 1, 8, 15};
    const struct pattern patterns[] = {
        pattern_unique((struct pattern_owner){7, 9, true}),
        pattern_poison(),
        pattern_stock(7, 9, PATTERN_NO_CHUNKS),
        pattern_stock(7, 9, 4096),
        pattern_stock(7, 9, 1001),
    };

    for (size_t p = 0; p < ARRAY_SIZE(patterns); p++) {
        for (size_t s = 0; s < ARRAY_SIZE(sizes); s++) {
            for (size_t k = 0; k < ARRAY_SIZE(skews); k++)
                try_payload(patterns[p], GUARD + skews[k], sizes[s]);
        }
    }
}

/* Too large to share a launch with many others. */
static void takes_a_large_payload_among_small_ones(void **state)
{
    struct memory_task tasks[32];
    const struct pattern pattern = pattern_unique((struct pattern_owner){1, 2});
    const size_t large = 20 << 20, at = ARRAY_SIZE(tasks) * CROWD_SPACING;

    for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
        bool is_large = i == 3;

        tasks[i] = (struct memory_task){{MEMORY_FILL, slab + (is_large ? at : i * CROWD_SPACING),
                                         is_large ? large : 100, pattern},
                                        on_done};
        memory_start(&memory, &tasks[i]);
    }
    finish_all();
    look(at + large);
    for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
        const struct memory_job *job = &tasks[i].job;

        assert_int_equal(pattern_check(&pattern, seen + ((uint8_t *)job->data - slab), job->size),
                         job->size);
    }
    set_bytes(at + large - 20, 1, ~seen[at + large - 20]);
    assert_int_equal(run((struct memory_job){MEMORY_CHECK, slab + at, large, pattern}), large - 20);
    assert_int_equal(run((struct memory_job){MEMORY_CHECK, slab + at, large, pattern_poison()}), 0);
}

static void poisons_as_the_host_does(void **state)
{
    const size_t sizes[] = {3, 8, 9, 1032, 1033, 70001}, strides[] = {0, 1, 1024, 70001};
    static uint8_t expected[70001 + 2 * GUARD + 1];

    for (size_t s = 0; s < ARRAY_SIZE(sizes); s++) {
        for (size_t t = 0; t < ARRAY_SIZE(strides); t++) {
            memset(expected, 0, sizeof(expected));
            pattern_spoil(expected + GUARD + 1, sizes[s], strides[t]);
            set_bytes(0, sizeof(expected), 0);
            run((struct memory_job){MEMORY_SPOIL, slab + GUARD + 1, sizes[s],
                                    .stride = strides[t]});
            look(sizeof(expected));
            assert_memory_equal(seen, expected, sizeof(expected));
        }
    }
}

static void gives_each_job_of_a_crowd_its_own_result(void **state)
{
    static struct memory_task tasks[CROWD];

    for (unsigned i = 0; i < CROWD; i++) {
        tasks[i] = (struct memory_task){{MEMORY_FILL, slab + i * CROWD_SPACING, 300 + 37 * i,
                                         pattern_unique((struct pattern_owner){1, i})},
                                        on_done};
        memory_start(&memory, &tasks[i]);
    }
    finish_all();
    for (unsigned i = 0; i < CROWD; i += 7)
        set_bytes(i * CROWD_SPACING + i, 1, ~pattern_byte(&tasks[i].job.pattern, 300 + 37 * i, i));
    for (unsigned i = 0; i < CROWD; i++) {
        tasks[i].job.action = MEMORY_CHECK;
        memory_start(&memory, &tasks[i]);
    }
    finish_all();
    for (unsigned i = 0; i < CROWD; i++)
        assert_int_equal(tasks[i].job.first_wrong, i % 7 ? tasks[i].job.size : i);
}

static void refuses_more_than_the_card_has_and_goes_on(void **state)
{
    char why[MEMORY_WHY_SIZE];

    assert_null(memory.backend->allocate((size_t)1 << 42, why));
    assert_contains(why, "out of memory on GPU 0");
    try_payload(pattern_poison(), GUARD, 100);
}

static void open_memory(enum memory_type type)
{
    struct error error;

    if (!memory_open(&memory, type, 0, &error) ||
        !(slab = memory.backend->allocate(SLAB, error.text)))
        die(EXIT_FAIL, "%s", error.text);
    seen = xcalloc(1, SLAB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_slab_is_zeros),
        cmocka_unit_test(fills_and_finds_bad_bytes_at_start_middle_and_tail),
        cmocka_unit_test(takes_a_large_payload_among_small_ones),
        cmocka_unit_test(poisons_as_the_host_does),
        cmocka_unit_test(gives_each_job_of_a_crowd_its_own_result),
        cmocka_unit_test(refuses_more_than_the_card_has_and_goes_on),
    };

    open_memory(argc > 1 && !strcmp(argv[1], "cuda-managed") ? MEMORY_CUDA_MANAGED : MEMORY_CUDA);

    int failed = cmocka_run_group_tests(tests, NULL, NULL);

    memory.backend->release(slab, SLAB);
    memory_close(&memory);
    free(seen);
    return failed;
}
