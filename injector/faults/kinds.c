#include "injector/faults/injection.h"

#include "common/base/clock.h"

const struct fault_ops *fault_ops_of(enum fault_kind kind)
{
    switch (kind) {
    case FAULT_LINK:
        return &fault_link_ops;
    case FAULT_EXEC:
        return &fault_exec_ops;
    case FAULT_BLACKHOLE:
    case FAULT_LOSS:
    case FAULT_CORRUPT:
        return &fault_filter_ops;
    case FAULT_PAUSE:
        return &fault_pause_ops;
    default:
        break;
    }
    return NULL;
}

json_t *fault_path(const struct fault *fault)
{
    return json_object_get(fault->undo, "path");
}

const char *fault_text(const struct fault *fault, const char *key)
{
    const char *text = json_string_value(json_object_get(fault->record, key));

    return text ? text : "";
}

void fault_stamp(struct fault *fault, const char *key, double time)
{
    double before, wall, after;

    /* Being preempted between the two clocks would shift the stamp. */
    do {
        before = clock_mono();
        wall = clock_wall();
        after = clock_mono();
    } while (after - before > 1e-3);
    json_object_set_new(fault->record, key, json_real(wall - (before + after) / 2 + time));
}

void fault_free(struct fault *fault)
{
    json_decref(fault->record);
    json_decref(fault->undo);
}
