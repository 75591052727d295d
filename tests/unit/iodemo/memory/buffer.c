/* What becomes of a buffer that a peer may still be reading. */
#include "iodemo/memory/buffer.h"

#include "tests/lib/unit.h"

#define SLAB (2 << 20)

static struct settings settings;
static struct memory memory;
static struct buffer_pool pool;

static int open_pool(void **state)
{
    settings = (struct settings){.max_memory = 8 * (uint64_t)SLAB};
    buffer_pool_open(&pool, &settings, &memory, NULL);
    return !memory_open(&memory, MEMORY_HOST, 0, &(struct error){0});
}

static int close_pool(void **state)
{
    buffer_pool_close(&pool);
    memory_close(&memory);
    return 0;
}

static struct buffer *take(uint64_t size)
{
    struct buffer *buffer = buffer_take(&pool, size, &(struct error){0});

    assert_non_null(buffer);
    return buffer;
}

static void a_withheld_buffer_stays_as_it_is_while_its_slab_works_on(void **state)
{
    struct buffer *withheld = take(SLAB / 4);
    char *data = memset(withheld->data, 'x', SLAB / 4);

    buffer_withhold(withheld);
    for (int i = 0; i < 10; i++) {
        struct buffer *other = take(SLAB / 4);

        assert_ptr_not_equal(other->data, data);
        buffer_put_spoiled(other, SLAB / 4, 0);
        buffer_pool_trim(&pool);
    }
    assert_int_equal(strspn(data, "x"), SLAB / 4);
    assert_int_equal(pool.bytes, SLAB);
    assert_int_equal(pool.taken, 0);

    buffer_pool_trim(&pool);
    assert_int_equal(pool.bytes, 0);
    buffer_put(take(SLAB / 4));
}

static void a_slab_that_is_all_withheld_goes_even_if_cold_ones_are_kept(void **state)
{
    settings.extra_buffers = 1;

    struct buffer *withheld = take(SLAB), *cold = take(SLAB);
    uint64_t bytes = pool.bytes;

    buffer_withhold(withheld);
    buffer_put(cold);
    buffer_pool_trim(&pool);
    buffer_pool_trim(&pool);
    assert_int_equal(pool.bytes, bytes - SLAB);
}

static void failures_without_end_do_not_exhaust_the_limit(void **state)
{
    for (int i = 0; i < 1000; i++)
        buffer_withhold(take(SLAB / 4));
    assert_true(pool.bytes <= settings.max_memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_withheld_buffer_stays_as_it_is_while_its_slab_works_on,
                                        open_pool, close_pool),
        cmocka_unit_test_setup_teardown(a_slab_that_is_all_withheld_goes_even_if_cold_ones_are_kept,
                                        open_pool, close_pool),
        cmocka_unit_test_setup_teardown(failures_without_end_do_not_exhaust_the_limit, open_pool,
                                        close_pool),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
