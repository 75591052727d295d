/* That the late back end catches what it is there to catch, and how memory.c hands out its jobs. */
#include <stdlib.h>

#include "iodemo/memory/memory.h"
#include "iodemo/verify/pattern.h"
#include "tests/lib/unit.h"

#define SLAB (2 << 20)
#define SIZE 5000

static struct memory memory;
static uint8_t *slab;
static unsigned done[MEMORY_SPOIL + 1];

static void on_done(struct memory_task *task)
{
    done[task->job.action]++;
}

static void start(struct memory_task *task, enum memory_action action, size_t at)
{
    *task = (struct memory_task){{action, slab + at, SIZE, pattern_stock(1, 2, 100), 64}, on_done};
    memory_start(&memory, task);
}

static void a_buffer_does_not_hold_its_pattern_before_its_fill_is_done(void **state)
{
    struct memory_task task;

    /* The second time, the buffer held the right bytes before the fill began. */
    for (int i = 0; i < 2; i++) {
        start(&task, MEMORY_FILL, 0);
        for (; memory_is_busy(&memory); memory_poll(&memory))
            assert_int_equal(pattern_check(&task.job.pattern, slab, SIZE), 0);
        assert_int_equal(pattern_check(&task.job.pattern, slab, SIZE), SIZE);
    }
}

static void waiting_for_spoils_completes_nothing_else(void **state)
{
    struct memory_task tasks[40];

    memset(done, 0, sizeof(done));
    assert_false(memory_await_spoils(&memory));
    for (size_t i = 0; i < ARRAY_SIZE(tasks); i++)
        start(&tasks[i], i % 2 ? MEMORY_SPOIL : MEMORY_FILL, i * SIZE);
    assert_true(memory_await_spoils(&memory));
    assert_int_equal(done[MEMORY_SPOIL], 20);
    assert_int_equal(done[MEMORY_FILL], 0);
    while (memory_is_busy(&memory))
        memory_poll(&memory);
    assert_int_equal(done[MEMORY_FILL], 20);
}

static void on_finished(struct memory_job *job)
{
    done[job->action]++;
}

/* This comes last: the device stays broken. */
static void a_buffer_reused_before_its_spoil_breaks_the_device(void **state)
{
    struct memory_job spoil = {MEMORY_SPOIL, slab, SIZE, .stride = 64};
    struct memory_job fill = {MEMORY_FILL, slab + SIZE - 1, 1, pattern_poison()};
    char why[MEMORY_WHY_SIZE];
    bool healthy = true;

    assert_int_equal(memory.backend->start(&spoil, why), MEMORY_BUSY);
    assert_int_equal(memory.backend->start(&fill, why), MEMORY_BROKEN);
    slab[SIZE / 2]++;
    for (done[MEMORY_SPOIL] = 0; !done[MEMORY_SPOIL];)
        healthy = memory.backend->poll(on_finished, why);
    assert_false(healthy);
    assert_contains(why, "written to");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_does_not_hold_its_pattern_before_its_fill_is_done),
        cmocka_unit_test(waiting_for_spoils_completes_nothing_else),
        cmocka_unit_test(a_buffer_reused_before_its_spoil_breaks_the_device),
    };
    const char *build = getenv("BUILD");
    char *plugin = xasprintf("%s/gpu/simulated/late.so", build ? build : "build");
    struct error error;

    setenv("IODEMO_MEMORY_PLUGIN", plugin, true);
    free(plugin);
    if (!memory_open(&memory, MEMORY_CUDA, 0, &error) ||
        !(slab = memory.backend->allocate(SLAB, error.text)))
        die(EXIT_FAIL, "%s", error.text);

    int failed = cmocka_run_group_tests(tests, NULL, NULL);

    memory.backend->release(slab, SLAB);
    memory_close(&memory);
    return failed;
}
