#include "analyzer/input/manifest.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/records/records.h"

/* Not config_load: a long run with many restarts outgrows the limit for files that people write. */
json_t *stored_json_load(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    json_error_t why;
    char first[3];

    if (!file) {
        error_format(error, "%s", strerror(errno));
        return NULL;
    }

    struct text start = {first, first + fread(first, 1, sizeof(first), file)};

    text_skip_bom(&start);
    fseek(file, start.at - first, SEEK_SET);

    /* As a stream, so that a large file which is no JSON costs no memory. */
    json_t *json = json_loadf(file, 0, &why);

    fclose(file);
    if (!json)
        error_format(error, "line %d: %s", why.line, why.text);
    else if (!json_is_object(json))
        error_format(error, "it holds no object");
    else if (field_number(json, "v") > RECORDS_VERSION)
        error_format(error, "its format version is newer than this release");
    else
        return json;
    json_decref(json);
    return NULL;
}

static json_t *load_json(const char *folder, struct error *unreadable)
{
    AUTO_FREE char *path = xasprintf("%s/run.json", folder);
    AUTO_FREE char *scenario = xasprintf("%s/run-scenario.json", folder);
    bool by_io_run = !access(scenario, F_OK);

    if (access(path, F_OK)) {
        if (by_io_run)
            error_format(unreadable, "run.json is missing, and run-scenario.json shows that io_run "
                                     "made this run");
        return NULL;
    }

    json_t *json = stored_json_load(path, unreadable);

    if (json && by_io_run &&
        !(json_object_get(json, "scenario") && json_object_get(json, "processes")))
        error_format(unreadable, "it lacks the scenario or the processes");
    return json;
}

static void read_lives(struct manifest *manifest, const json_t *entries)
{
    json_auto_t *logs = json_object();

    for (size_t i = 0; i < manifest->life_count; i++) {
        json_t *entry = json_array_get(entries, i);

        manifest->lives[i] = life_of(entry);
        /* A week's restarts would fill the memory with one command. */
        if (json_object_get(logs, manifest->lives[i].log))
            json_object_del(entry, "argv");
        else
            manifest->first_lives = i + 1;
        json_object_set_new(logs, manifest->lives[i].log, json_true());
    }
}

void manifest_load(struct manifest *manifest, const char *folder)
{
    struct error unreadable = {0};
    json_t *json = folder ? load_json(folder, &unreadable) : NULL;
    json_t *entries = json_object_get(json, "processes");

    *manifest = (struct manifest){
        .json = json,
        .unreadable = unreadable,
        .started = field_time(json, "started", 0),
        .ended = field_time(json, "ended", 0),
        .faults_planned = field_number(json, "faults_planned"),
        .duration = field_time(json, "duration", 0),
        .delay = fmin(field_amount(json, "delay"), 1e9),
        .rig_failed = field_time(json, "rig_failed", 0),
        .stopped = stop_reason_of(json),
        .name = field_text(json, "name"),
        .stopped_text = field_text(json, "stopped_early"),
        .command = json_object_get(json, "command"),
        .problems = json_object_get(json, "problems"),
        .lives = xcalloc(json_array_size(entries), sizeof(struct life)),
        .life_count = json_array_size(entries),
    };
    read_lives(manifest, entries);
    if (manifest->stopped == STOP_RIG)
        manifest->rig_failed = fmin(manifest->rig_failed, manifest->ended);
}

void manifest_free(struct manifest *manifest)
{
    free(manifest->lives);
    json_decref(manifest->json);
}

bool manifest_cut_short(const struct manifest *manifest)
{
    return manifest->stopped != STOP_NONE && manifest->stopped != STOP_CRASH &&
           manifest->stopped != STOP_CORRUPTION;
}

bool is_same_file(const char *name, const char *file)
{
    size_t length = strlen(name);

    return length && !strncmp(name, file, length) &&
           (!file[length] || !strcmp(file + length, ".gz"));
}

const char *manifest_host_of_records(const struct manifest *manifest, const char *file)
{
    for (size_t i = manifest->life_count; i-- > 0;) {
        if (is_same_file(manifest->lives[i].events, file))
            return manifest->lives[i].host;
    }
    return "";
}

static const json_t *find_host(const struct manifest *manifest, const char *name)
{
    FOR_EACH_ITEM(host, json_object_get(manifest->json, "hosts")) {
        if (field_is(host, "name", name))
            return host;
    }
    return NULL;
}

double manifest_clock_offset(const struct manifest *manifest, const char *host)
{
    double offset = field_number(find_host(manifest, host), "clock_offset");

    return fabs(offset) < 1e10 ? offset : 0;
}

double manifest_mono_offset(const struct manifest *manifest, const char *host)
{
    const json_t *owner = *host ? find_host(manifest, host) : manifest->json;

    return field_time(owner, "started_mono", field_time(manifest->json, "started", 0));
}

struct clock_map manifest_clock_map(const struct manifest *manifest, const char *host)
{
    const json_t *steps = json_object_get(find_host(manifest, host), "clock_steps");
    double offset = manifest_clock_offset(manifest, host);
    struct clock_map map = {0};

    if (!json_is_array(steps))
        return map;
    clock_map_add(&map, offset, 0, CLOCK_LEAST_STEP);
    FOR_EACH_ITEM(step, steps) {
        double after = field_amount(step, "after"), before = field_amount(step, "before");
        double seconds = field_number(step, "seconds");

        clock_map_add(&map, after + offset, after, CLOCK_LEAST_STEP);
        offset += fabs(seconds) < 1e10 ? seconds : 0;
        clock_map_add(&map, before + offset, before, CLOCK_LEAST_STEP);
    }
    map.spans[map.count - 1].until = INFINITY;
    return map;
}

bool manifest_has_steps(const struct manifest *manifest)
{
    FOR_EACH_ITEM(host, json_object_get(manifest->json, "hosts")) {
        if (json_array_size(json_object_get(host, "clock_steps")))
            return true;
    }
    return false;
}

uint64_t manifest_lines_written(const struct manifest *manifest, const char *file)
{
    const json_t *lines = json_object_get(manifest->json, "lines");
    AUTO_FREE char *name = xstrdup(file);

    if (text_ends(text_of(name), ".gz"))
        *strrchr(name, '.') = '\0';
    return (uint64_t)field_amount(lines, name);
}

const char *manifest_ucx_version(const struct manifest *manifest, const char *host)
{
    return field_text(find_host(manifest, host), "ucx_version");
}
