/*
 * Takes io_analyzer's options, and prints the verdict. Unlike io_analyzer it gives the model the
 * events of all files in order of time, as they would come from a run that is going on, and tells
 * of no fault sooner than the model's contract asks.
 */
#include "analyzer/analyze.h"
#include "analyzer/input/source.h"
#include "analyzer/report/verdict.h"
#include "common/base/files.h"

struct stream {
    struct source source;
    struct judge *judge; /* NULL for a file of faults */
    struct event next;
    bool has_next;
};

static void advance(struct stream *stream)
{
    stream->has_next = source_next(&stream->source, &stream->next);
}

static bool is_due(const struct event *event, double now)
{
    return event->type != EVENT_FAULT || !event->fault.is_new ||
           !(event->fault.applied > now + FAULT_LEAD);
}

static void take_faults(struct analysis *analysis, struct stream streams[], size_t count,
                        double now)
{
    for (struct stream *stream = streams; stream < streams + count; stream++) {
        for (; !stream->judge && stream->has_next && is_due(&stream->next, now); advance(stream))
            judge_take_fault(&analysis->run, &stream->next, &analysis->findings);
    }
    history_settle(&analysis->run.history);
}

/* An event with no time comes at once. */
static struct stream *earliest(struct stream streams[], size_t count)
{
    struct stream *first = NULL;

    for (struct stream *stream = streams; stream < streams + count; stream++) {
        if (stream->judge && stream->has_next &&
            (!first || !(stream->next.place.time >= first->next.place.time)))
            first = stream;
    }
    return first;
}

static void feed(struct analysis *analysis)
{
    const struct inputs *inputs = &analysis->inputs;
    struct stream *streams =
        xcalloc(2 * inputs->count + inputs->fault_paths.count, sizeof(*streams));
    size_t count = 0;
    double now = 0;

    for (size_t i = 0; i < inputs->fault_paths.count; i++) {
        source_open_faults(&streams[count].source, inputs->fault_paths.items[i], &inputs->manifest);
        source_use_survey(&streams[count++].source, &inputs->faults[i]);
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const struct process_files *files = &inputs->processes[i];

        streams[count].judge = &analysis->judges[i];
        source_open_log(&streams[count].source, files, inputs->allow);
        source_use_survey(&streams[count++].source, &files->log);
        if (!files->records_path)
            continue;
        streams[count].judge = &analysis->judges[i];
        source_open_records(&streams[count].source, files);
        source_use_survey(&streams[count++].source, &files->records);
    }
    for (size_t i = 0; i < count; i++)
        advance(&streams[i]);
    for (struct stream *stream; (stream = earliest(streams, count)); advance(stream)) {
        now = fmax(now, stream->next.place.time);
        take_faults(analysis, streams, count, now);
        judge_take(stream->judge, &stream->next);
    }
    take_faults(analysis, streams, count, INFINITY);
    for (size_t i = 0; i < count; i++)
        source_close(&streams[i].source);
    free(streams);
}

int main(int argc, char **argv)
{
    static struct settings settings;
    static struct allow_list allow;
    static struct analysis analysis = {.inputs = {.settings = &settings, .allow = &allow}};
    char *lists = files_in_prefix("share/iodemo/allowlists");
    struct error error;

    settings_parse(&settings, argc, argv);
    if (!allow_load(&allow, lists, "", "2000-01-01", &analysis.inputs.notes, &error) ||
        !analysis_open(&analysis, &error))
        die(EXIT_USAGE, "%s", error.text);
    feed(&analysis);
    if (!analysis_finish(&analysis, &error))
        die(EXIT_USAGE, "%s", error.text);

    json_t *verdict = verdict_build(&analysis.run, &analysis.findings, argv);

    json_dumpf(verdict, stdout, JSON_REAL_PRECISION(15));
    json_decref(verdict);
    free(lists);
    return 0;
}
