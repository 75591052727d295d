/* Undoes what dead injectors left in the journal. Entries that a live one holds are left alone. */
#pragma once

#include "common/base/base.h"

/* Returns how many entries could not be undone, or did not come back. */
size_t replay_all(void);

/* For the guardian: only its own injector's entries, with their records carried to the end. */
void replay_own(void);
