/* A child that ties itself to its parent never outlives it unawares, whichever comes first. */
#include "tests/lib/unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/base/child.h"

#define TOLD_OF_DEATH 7

static void wait_for_adoption(pid_t parent)
{
    while (getppid() == parent)
        usleep(1000);
}

static int live_as_child(pid_t parent, bool late, int hold_parent)
{
    if (late) {
        close(hold_parent);
        wait_for_adoption(parent);
    }
    if (!child_tie(parent, SIGKILL))
        return TOLD_OF_DEATH;
    if (!late)
        close(hold_parent);
    /* A bound, for a signal that never comes. */
    sleep(30);
    return 0;
}

/* The wait status of a child that ties itself before its parent's death, or late: after it. */
static int end_of_orphan(bool late)
{
    int status;

    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);

    pid_t parent = fork();

    if (parent == 0) {
        int hold[2];
        char byte;

        parent = getpid();
        if (pipe(hold))
            _exit(1);
        if (fork() == 0)
            _exit(live_as_child(parent, late, hold[1]));
        close(hold[1]);
        _exit(read(hold[0], &byte, 1) == 0 ? 0 : 1);
    }
    assert_int_equal(waitpid(parent, &status, 0), parent);
    assert_int_equal(status, 0);
    assert_true(wait(&status) > 0);
    return status;
}

static void a_tied_child_gets_its_signal(void **state)
{
    assert_int_equal(end_of_orphan(false), W_EXITCODE(0, SIGKILL));
}

static void a_late_child_learns_that_its_parent_has_died(void **state)
{
    assert_int_equal(end_of_orphan(true), W_EXITCODE(TOLD_OF_DEATH, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tied_child_gets_its_signal),
        cmocka_unit_test(a_late_child_learns_that_its_parent_has_died),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
