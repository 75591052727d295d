/* Chooses what to show of a list that is too long. */
#pragma once

#include "common/base/base.h"

/*
 * Returns the indexes of the `most` greatest harms, or of all if there are no more, in their order.
 * Among equals the earlier wins. The caller frees them.
 */
size_t *worst_pick(const double harms[], size_t count, size_t most);
