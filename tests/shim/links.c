#include "tests/shim/links.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"

#define POLL_SECONDS 0.02

/* The kernel counts, so no flap is too short to be seen. */
static long count_returns(void)
{
    glob_t found;
    long count = 0;

    if (glob("/sys/class/net/*/carrier_up_count", 0, NULL, &found))
        return 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "re");
        char text[32];

        if (!file)
            continue;
        if (fgets(text, sizeof(text), file))
            count += strtol(text, NULL, 10);
        fclose(file);
    }
    globfree(&found);
    return count;
}

bool links_have_returned(void)
{
    static double next_poll;
    static long known = -1;

    if (clock_mono() < next_poll)
        return false;
    next_poll = clock_mono() + POLL_SECONDS;

    long before = known;

    known = count_returns();
    return before >= 0 && known > before;
}
