#include "injector/faults/kinds.h"
#include "tests/lib/unit.h"

static void every_kind_that_a_schedule_may_name_has_its_operations(void **state)
{
    for (enum fault_kind kind = 0; kind <= FAULT_UNKNOWN; kind++) {
        const struct fault_ops *ops = fault_kind_ops[kind];

        if (kind >= FAULT_SCHEDULED_KINDS || fault_kinds[kind].by_runner)
            assert_null(ops);
        else
            assert_true(ops && ops->plan && ops->apply && ops->confirm && ops->revert &&
                        ops->restored);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_that_a_schedule_may_name_has_its_operations),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
