#include "analyzer/analyze.h"

#include "analyzer/input/clocks.h"
#include "analyzer/input/first_look.h"
#include "analyzer/input/jobs.h"
#include "analyzer/state.h"

/* A file is open only while there may be more to read, since a run can have thousands. */
static void read_source(const struct analysis *analysis, struct judge *judge, struct source *source,
                        const struct survey *survey)
{
    const struct event *event;

    source_use_survey(source, survey);
    while (!*judge->refusal.text && (event = source_next_until(source, analysis->until)))
        judge_take(judge, event);
    if (!survey->growing)
        source_close(source);
}

static void read_process(void *context, size_t index)
{
    struct analysis *analysis = context;
    const struct process_files *files = &analysis->inputs.processes[index];
    struct source *records = &analysis->sources[2 * index], *log = records + 1;
    struct judge *judge = &analysis->judges[index];

    if (files->records_path) {
        if (!records->parse)
            source_open_records(records, files);
        read_source(analysis, judge, records, &files->records);
        /* The model wants the first record before the log, if one may yet come. */
        if (!process_has_records(judge->process) && files->log.growing &&
            isnan(analysis->inputs.manifest.ended))
            return;
    }
    if (!log->parse)
        source_open_log(log, files, analysis->inputs.allow);
    read_source(analysis, judge, log, &files->log);
}

static void finish_process(void *context, size_t index)
{
    struct analysis *analysis = context;
    struct judge *judge = &analysis->judges[index];
    struct process *process = judge->process;
    const struct event *event;
    struct source source;

    if (process->role == ROLE_CLIENT)
        traffic_finish(&process->traffic, process->end);
    if (*judge->refusal.text || !excuses_need_second_reading(judge->excuses))
        return;
    excuses_free(judge->excuses);
    judge->excuses = excuses_new(judge->run, process, true);
    source_open_log(&source, process->files, judge->run->inputs->allow);
    source_use_survey(&source, &process->files->log);
    while ((event = source_next_until(&source, analysis->until))) {
        if (event->type == EVENT_MESSAGE && !excuses_take(judge->excuses, event, &judge->refusal))
            break;
    }
    source_close(&source);
}

bool analysis_open(struct analysis *analysis, struct error *error)
{
    struct inputs *inputs = &analysis->inputs;

    analysis->given_notes = inputs->notes.count;
    analysis->until = INFINITY;
    if (!inputs_discover(inputs, error))
        return false;
    json_object_seed(0);
    arena_install();
    first_look(inputs);
    analysis->clock_steps = clocks_count_steps(inputs);
    if (inputs->following)
        analysis->until = -INFINITY;
    run_init(&analysis->run, inputs);
    analysis->judges = xcalloc(analysis->run.count, sizeof(*analysis->judges));
    for (size_t i = 0; i < analysis->run.count; i++)
        judge_init(&analysis->judges[i], &analysis->run, i);
    analysis->source_count = 2 * inputs->count + inputs->fault_paths.count;
    analysis->sources = xcalloc(analysis->source_count, sizeof(*analysis->sources));
    return true;
}

/* A log alone, or released records, are read differently once the run's end is known. */
static bool is_exact(const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->inputs.count; i++) {
        if (!analysis->inputs.processes[i].records.numbered)
            return false;
    }
    return !analysis->inexact && !(analysis->inputs.manifest.ended < analysis->until);
}

static bool still_holds(struct analysis *analysis)
{
    if (!inputs_refresh(&analysis->inputs))
        return false;
    first_look(&analysis->inputs);
    if (clocks_count_steps(&analysis->inputs) != analysis->clock_steps)
        return false;
    if (analysis->inputs.following)
        return true;
    analysis->run.history.now = 0;
    analysis_read_faults(analysis);
    return is_exact(analysis);
}

bool analysis_refresh(struct analysis *analysis, struct error *error)
{
    const struct inputs *old = &analysis->inputs;
    struct inputs inputs = {.settings = old->settings,
                            .allow = old->allow,
                            .baseline = old->baseline,
                            .following = old->following};

    if (still_holds(analysis))
        return true;
    for (size_t i = 0; i < analysis->given_notes; i++)
        strlist_add(&inputs.notes, old->notes.items[i]);
    analysis_free(analysis);
    *analysis = (struct analysis){.inputs = inputs};
    return analysis_open(analysis, error);
}

void analysis_read_faults(struct analysis *analysis)
{
    const struct inputs *inputs = &analysis->inputs;
    const struct event *event;

    for (size_t i = 0; i < inputs->fault_paths.count; i++) {
        struct source *source = &analysis->sources[2 * inputs->count + i];

        if (!source->parse)
            source_open_faults(source, inputs->fault_paths.items[i], &inputs->manifest);
        source_use_survey(source, &inputs->faults[i]);
        while ((event = source_next_until(source, INFINITY))) {
            if (event->type == EVENT_FAULT && event->fault.applied < analysis->until + FAULT_LEAD)
                analysis->inexact = true;
            judge_take_fault(&analysis->run, event, &analysis->findings);
        }
        if (!inputs->following)
            source_close(source);
    }
    history_settle(&analysis->run.history);
}

void analysis_read_until(struct analysis *analysis, double time)
{
    analysis->until = time;
    jobs_run(analysis->inputs.settings, analysis->run.count, read_process, analysis);
}

void analysis_detach(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->source_count; i++)
        file_reader_detach(&analysis->sources[i].reader);
    for (size_t i = 0; i < analysis->excerpts.count; i++)
        file_reader_detach(&analysis->excerpts.logs[i].reader);
}

bool analysis_finish(struct analysis *analysis, struct error *error)
{
    struct run *run = &analysis->run;

    run_resolve(run);
    jobs_run(run->settings, run->count, finish_process, analysis);
    for (size_t i = 0; i < run->count; i++) {
        if (*analysis->judges[i].refusal.text)
            return error_set(error, "%s", analysis->judges[i].refusal.text);
    }
    if (run->settings->state && !state_update(run, run->settings->state, error))
        return false;
    strlist_extend(&analysis->findings.notes, &analysis->inputs.notes);
    judge_conclude(run, analysis->judges, &analysis->findings);
    return true;
}

void analysis_free(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->source_count; i++)
        source_close(&analysis->sources[i]);
    free(analysis->sources);
    excerpts_free(&analysis->excerpts);
    for (size_t i = 0; i < analysis->run.count; i++)
        judge_free(&analysis->judges[i]);
    free(analysis->judges);
    findings_free(&analysis->findings);
    run_free(&analysis->run);
    inputs_free(&analysis->inputs);
}
