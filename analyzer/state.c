#include "analyzer/state.h"

#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/options/config.h"

#define STATE_VERSION 1

static json_t *compare_log(struct process *process, const json_t *earlier, double now)
{
    json_t *entry = json_object();
    double lines = (double)process->last.line, since = now;

    if (field_number(earlier, "lines") == lines)
        since = fmin(now, field_time(earlier, "since", 0));
    process->unchanged_for = now - since;
    field_set_number(entry, "lines", lines);
    field_set_number(entry, "since", since);
    return entry;
}

bool state_update(struct run *run, const char *path, struct error *error)
{
    struct stat status;
    json_auto_t *earlier = NULL;

    if (!stat(path, &status) && status.st_size) {
        earlier = config_load(path, error);
        if (field_number(earlier, "v") != STATE_VERSION || !json_object_get(earlier, "logs"))
            return error_set(error, "-s: %s is not a state file of io_analyzer; name another",
                             path);
    }

    json_auto_t *logs = json_object(),
                *state = json_pack("{si sO}", "v", STATE_VERSION, "logs", logs);

    run->looked_at = clock_wall();
    for (size_t i = 0; i < run->count; i++) {
        const char *name = run->processes[i].name;
        const json_t *entry = json_object_get(json_object_get(earlier, "logs"), name);

        json_object_set_new(logs, name, compare_log(&run->processes[i], entry, run->looked_at));
    }
    return !json_dump_file(state, path, JSON_INDENT(1)) ||
           error_set(error, "-s: cannot write %s: %s", path, strerror(errno));
}
