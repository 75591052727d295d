#include "injector/faults/kinds.h"

/* Each is in the file of its name, and only the table refers to it. */
extern const struct fault_ops link_ops, exec_ops, filter_ops, pause_ops;

const struct fault_ops *const fault_kind_ops[FAULT_UNKNOWN + 1] = {
    [FAULT_LINK] = &link_ops,   [FAULT_EXEC] = &exec_ops,      [FAULT_BLACKHOLE] = &filter_ops,
    [FAULT_LOSS] = &filter_ops, [FAULT_CORRUPT] = &filter_ops, [FAULT_PAUSE] = &pause_ops,
};
