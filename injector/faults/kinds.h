/* The operations of each kind of fault. common/records/fault_kind.h has what all tools know. */
#pragma once

#include "injector/faults/injection.h"

/* NULL for a kind that io_injector does not have. */
extern const struct fault_ops *const fault_kind_ops[FAULT_UNKNOWN + 1];
