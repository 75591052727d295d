/* The host's network links, as a library learns of them from port events. */
#pragma once

#include <stdbool.h>

/* A link has come back since the last call. It is cheap enough for every progress call. */
bool links_have_returned(void);
