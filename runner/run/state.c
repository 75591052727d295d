#include "runner/run/state.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/records/records.h"
#include "runner/run/console.h"
#include "runner/run/rundir.h"

void state_stop(struct run_state *state, enum stop_reason reason)
{
    if (reason == STOP_NONE || state->stopped_early || state->phase >= PHASE_STOPPING)
        return;
    state->stopped_early = reason;
    if (state->phase == PHASE_RUNNING && !state->bad_setup)
        console_event("stopping early: %s",
                      reason == STOP_RIG ? "the rig has failed" : stop_reason_names[reason]);
}

void state_problem(struct run_state *state, enum stop_reason stop, const char *format, ...)
{
    char text[2048];

    FORMAT_INTO(text, format);
    if (!strlist_contains(&state->problems, text)) {
        strlist_add(&state->problems, text);
        console_error("%s", text);
    }
    if (stop == STOP_RIG && state->rig_failed == 0)
        state->rig_failed = clock_steady();
    state_stop(state, stop);
}

void state_count_lines(struct run_state *state, const char *file, size_t count)
{
    if (!state->lines)
        state->lines = json_object();
    json_object_set_new(state->lines, file,
                        json_integer(field_integer(state->lines, file) + (json_int_t)count));
}

/* NULL for a time that has not come. */
static json_t *time_or_none(double time)
{
    return time != 0 ? json_real(time) : NULL;
}

static json_t *describe_host(const struct plan_host *host, double started)
{
    const char *version =
        host->ucx_versions[host->processes[ROLE_CLIENT] ? ROLE_CLIENT : ROLE_SERVER];
    json_t *interfaces = json_array();

    for (size_t i = 0; i < host->interface_count; i++) {
        const struct plan_interface *interface = &host->interfaces[i];

        json_array_append_new(interfaces,
                              json_pack("{ss ss ss*}", "name", interface->name, "address",
                                        interface->address, "rdma_port", interface->rdma_port));
    }

    bool has_mono = started != 0 && host->mono_offset != 0;

    return json_pack("{ss sf so* sO* ss* so}", "name", host->spec->name, "clock_offset",
                     host->clock_offset, "started_mono",
                     has_mono ? json_real(started + host->mono_offset) : NULL, "clock_steps",
                     host->clock_steps, "ucx_version", version, "interfaces", interfaces);
}

static json_t *describe_run(const struct run_state *state)
{
    const struct scenario *scenario = state->plan->scenario;
    AUTO_FREE char *repeat = xasprintf("%s/" RUNDIR_SCENARIO, state->directory);
    json_t *hosts = json_array();

    for (size_t i = 0; i < state->plan->host_count; i++) {
        if (state->plan->hosts[i].checked)
            json_array_append_new(hosts, describe_host(&state->plan->hosts[i], state->started));
    }

    json_t *json = json_pack(
        "{si ss ss sI so sO so* sf so* ss* so* sO* so so sO}", "v", RECORDS_VERSION, "name",
        scenario->name, "version", IODEMO_VERSION, "seed", (json_int_t)scenario->seed, "command",
        texts_to_json((char *[]){program_invocation_name, repeat, NULL}), "scenario",
        scenario->json, "started", time_or_none(state->started), "duration", scenario->duration,
        "ended", time_or_none(state->ended), "stopped_early",
        state->stopped_early ? stop_reason_names[state->stopped_early] : NULL, "faults_planned",
        state->faults_planned < 0 ? NULL : json_integer(state->faults_planned), "steps_left_out",
        state->steps_left_out, "problems", texts_to_json(state->problems.items), "hosts", hosts,
        "processes", state->lives);

    /* Setting a field to NULL sets nothing. */
    if (state->started != 0) {
        field_set_number(json, "started_mono", clock_mono_at(state->started));
        field_set_number(json, "delay", state->delay);
    }
    json_object_set_new(json, "rig_failed", time_or_none(state->rig_failed));
    json_object_set(json, "lines", state->lines);
    return json;
}

/* Consumes the JSON. */
static bool save(struct run_state *state, const char *name, json_t *json)
{
    AUTO_FREE char *path = xasprintf("%s/%s", state->directory, name);
    AUTO_FREE char *text = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    bool ok = text && files_replace(path, text);

    if (!ok && text && (errno == ENOSPC || errno == EDQUOT)) {
        rundir_make_room(strlen(text));
        ok = files_replace(path, text);
    }
    if (!ok)
        state_problem(state, STOP_RIG, "cannot write %s: %s", path, strerror(errno));
    json_decref(json);
    return ok;
}

bool state_save(struct run_state *state)
{
    if (state->started == 0)
        save(state, RUNDIR_SCENARIO, json_incref(state->plan->scenario->json));
    return save(state, RUNDIR_MANIFEST, describe_run(state));
}

void state_save_abandoned(struct run_state *state, const char *problem)
{
    AUTO_FREE char *path = xasprintf("%s/" RUNDIR_MANIFEST, state->directory);
    json_t *json = json_load_file(path, 0, NULL);

    if (!json) {
        save(state, RUNDIR_SCENARIO, json_incref(state->plan->scenario->json));
        json = describe_run(state);
    }
    json_array_append_new(json_object_get(json, "problems"), text_to_json(problem));
    json_object_update_missing_new(json, json_pack("{sf ss}", "ended", state->ended,
                                                   "stopped_early", stop_reason_names[STOP_RIG]));
    save(state, RUNDIR_MANIFEST, json);
}
