#include "analyzer/model/run.h"

#include <strings.h>

#include "analyzer/checks/excuses.h"
#include "analyzer/model/traffic.h"
#include "common/records/fields.h"

#define MOMENT 0.25

void moments_add(struct moments *moments, double time)
{
    if (isnan(time) || (moments->count && time < moments->times[moments->count - 1] + MOMENT))
        return;
    if (moments->count == moments->capacity) {
        moments->capacity = 2 * moments->capacity + 16;
        moments->times = xreallocarray(moments->times, moments->capacity, sizeof(time));
    }
    moments->times[moments->count++] = time;
}

bool moments_between(const struct moments *moments, double from, double to)
{
    size_t low = 0;

    for (size_t high = moments->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (moments->times[middle] + MOMENT < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low < moments->count && moments->times[low] <= to;
}

static void drop_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), suffix_length = strlen(suffix);

    if (length > suffix_length && !strcasecmp(name + length - suffix_length, suffix))
        name[length - suffix_length] = '\0';
}

void process_init(struct process *process, const char *name, enum role role)
{
    memset(process, 0, sizeof(*process));
    process->name = xstrdup(name);
    process->stem = xstrdup(name);
    drop_suffix(process->stem, ".gz");
    drop_suffix(process->stem, ".log");
    drop_suffix(process->stem, ".jsonl");
    process->role = role;
    process->cadence = CADENCE_DEFAULT;
    process->first = process->last = process->exit = (struct place){process->name, 0, NAN};
    process->exit_code = process->first_io = process->end = NAN;
    process->last_connected = process->last_busy = NAN;
    process->rss_first = process->rss_last = process->fds_first = process->fds_last = NAN;
}

void process_set_ucx_version(struct process *process, struct text version)
{
    size_t length = 0;

    if (process->version || !(process->version = version_parse(version, 0)))
        return;
    while (length < text_length(version) && version.at[length] > ' ')
        length++;
    snprintf(process->ucx_version, sizeof(process->ucx_version), "%.*s", (int)length, version.at);
}

void process_add_sample(struct process *process, const struct history *history,
                        const struct sample *sample)
{
    size_t spans = history_spans_started(history, sample->to);

    if (sample->to > sample->from && (!spans || history->spans[spans - 1].end <= sample->from)) {
        process->healthy_bytes += sample->bytes;
        process->healthy_seconds += sample->to - sample->from;
    }
    process->ops += sample->ops;
    process->bytes += sample->bytes;
    series_add(&process->series, sample);
}

bool run_was_cut_short(const struct run *run)
{
    return *field_text(run->manifest, "stopped_early") &&
           !field_is(run->manifest, "stopped_early", "crash") &&
           !field_is(run->manifest, "stopped_early", "corruption");
}

static void process_free(struct process *process)
{
    free(process->name);
    free(process->stem);
    free(process->path);
    free(process->records_name);
    free(process->records_path);
    free(process->exit_status);
    free(process->command_line);
    free(process->churn.times);
    free(process->refusal);
    json_decref(process->given_up);
    strlist_free(&process->servers);
    traffic_free(process->traffic);
    trouble_free(process->trouble);
    findings_free(&process->findings);
    findings_free(&process->corruption);
}

void run_free(struct run *run)
{
    for (size_t i = 0; i < run->count; i++)
        process_free(&run->processes[i]);
    free(run->processes);
    free(run->churn.times);
    free(run->hits);
    json_decref(run->manifest);
    history_free(&run->history);
    strlist_free(&run->fault_files);
    strlist_free(&run->notes);
    findings_free(&run->findings);
}
