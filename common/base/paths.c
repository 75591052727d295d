#include "common/base/paths.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/base.h"

char *paths_in_prefix(const char *relative)
{
    char *program = realpath("/proc/self/exe", NULL);

    if (!program)
        die(EXIT_USAGE, "cannot find this program through /proc/self/exe: %s", strerror(errno));

    char *path = xasprintf("%s/%s", dirname(dirname(program)), relative);

    free(program);
    return path;
}
