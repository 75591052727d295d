#include "analyzer/state.h"

#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/options/config.h"

#define STATE_VERSION 1

static json_t *compare_log(struct process *process, const json_t *earlier, double now, double step)
{
    json_t *entry = json_object();
    double lines = (double)process->last.line, since = now;

    if (field_number(earlier, "lines") == lines)
        since = fmin(now, field_time(earlier, "since", -step));
    process->unchanged_for = now - since;
    field_set_number(entry, "lines", lines);
    field_set_number(entry, "since", since);
    return entry;
}

/* By how much the wall clock has stepped since the earlier call, as far as that can be known. */
static double step_since(const json_t *earlier, struct clock_reading now)
{
    double step =
        now.wall - field_number(earlier, "t") - (now.mono - field_number(earlier, "mono"));

    return field_is(earlier, "boot", clock_mono_id().text) && fabs(step) > CLOCK_LEAST_STEP ? step
                                                                                            : 0;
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

    struct clock_reading now = clock_read();
    double step = step_since(earlier, now);
    json_auto_t *logs = json_object();
    json_auto_t *state = json_pack("{si sf sf ss sO}", "v", STATE_VERSION, "t", now.wall, "mono",
                                   now.mono, "boot", clock_mono_id().text, "logs", logs);

    run->looked_at = now.wall;
    for (size_t i = 0; i < run->count; i++) {
        const char *name = run->processes[i].name;
        const json_t *entry = json_object_get(json_object_get(earlier, "logs"), name);

        json_object_set_new(logs, name, compare_log(&run->processes[i], entry, now.wall, step));
    }
    return !json_dump_file(state, path, JSON_INDENT(1)) ||
           error_set(error, "-s: cannot write %s: %s", path, strerror(errno));
}
