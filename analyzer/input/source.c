#include "analyzer/input/source.h"

#include "common/base/clock.h"
#include "common/records/records.h"

#define LEAST_WAIT 0.2 /* lines that are closer together tell of one thing */

void source_open(struct source *source, const char *path, const char *name, double clock_offset)
{
    static const struct survey none;

    *source = (struct source){.path = path,
                              .survey = &none,
                              .clock_offset = clock_offset,
                              .place = place_in(name),
                              .rest = text_of("")};
    if (path)
        file_reader_open(&source->reader, path);
}

void source_use_survey(struct source *source, const struct survey *survey)
{
    source->survey = survey;
    source->reader.limit = survey->size;
    source->reader.growing = survey->growing;
}

/* With nothing else to go by, a stamp that goes back, or far ahead, is a step, unless a later one
 * comes back. */
static void guess_step(struct source *source, double wall)
{
    double jump = wall - source->clock_offset - source->place.time;
    double step = source->guessed_step, longest_gap = source->survey->longest_gap;

    if (step != 0 && fabs(jump + step) < STAMP_DISORDER) {
        step = 0;
    } else if (jump < -STAMP_DISORDER || (longest_gap > 0 && jump > longest_gap)) {
        step += jump - fmin(source->waits[0], source->waits[1]);
    } else if (jump > LEAST_WAIT) {
        source->waits[1] = source->waits[0] != 0 ? source->waits[0] : jump;
        source->waits[0] = jump;
    }
    source->clock_offset += step - source->guessed_step;
    source->guessed_step = step;
}

double source_time(struct source *source, double wall)
{
    if (source->survey->clock.count)
        source->clock_offset = clock_map_offset(&source->survey->clock, wall, source->place.time);
    else
        guess_step(source, wall);
    return wall - source->clock_offset;
}

void source_defect(struct source *source, struct event *event, enum event_type type, uint64_t line,
                   const char *format, ...)
{
    FORMAT_INTO(source->phrase.text, format);
    event->type = type;
    event->place.line = line;
    event->text = text_of(source->phrase.text);
}

const json_t *source_record(struct source *source)
{
    const json_t *record = arena_load(&source->records.arena, source->rest);
    bool whole = *field_text(record, "type") && !isnan(field_time(record, "t", 0));

    source->rest.at = source->rest.end;

    /* A killed writer leaves one torn line, at the end or before the next start. */
    if (source->records.torn_line && !(whole && record_type_of(record) == RECORD_START) &&
        !source->records.gaps++)
        source->records.first_gap = source->records.torn_line;
    source->records.torn_line = whole ? 0 : source->place.line;
    if (whole && field_number(record, "v") > RECORDS_VERSION)
        source->records.newer_version = field_number(record, "v");
    if (!whole || source->records.newer_version)
        return NULL;

    double wall = field_time(record, "t", 0);
    double time = field_number(record, "mono") - source->survey->mono_offset;

    /* Its own monotonic time is surer than the record before it, which may be a later one. */
    if (source->survey->clock.count > 1 &&
        clock_map_has(&source->survey->clock, wall, time, CLOCK_LEAST_STEP))
        source->place.time = time;
    source_time(source, wall);
    return record;
}

/* After a step back a quiet log can hide which side of it a line is on, but not its last one. */
static void place_exit(struct source *source, struct event *event)
{
    const struct clock_map *clock = &source->survey->clock;
    const struct clock_span *last = &clock->spans[clock->count - 1];
    double time = event->place.time + source->clock_offset - last->offset;

    if (fabs(time - last->until) < LEAST_WAIT)
        event->place.time = source->place.time = time;
}

/* Whether a file of records is whole is told by its survey. */
static void finish(struct source *source, struct event *event)
{
    uint64_t lines = file_reader_whole_lines(&source->reader);

    source->finish(source, event);
    if (event->type == EVENT_ROUTINE && !source->survey->lines &&
        lines < source->survey->lines_written)
        source_defect(source, event, EVENT_DAMAGE, 0,
                      "a part of this file is missing: it has %llu of the %llu lines that io_run "
                      "wrote",
                      (unsigned long long)lines, (unsigned long long)source->survey->lines_written);
}

bool source_next(struct source *source, struct event *event)
{
    if (source->ended)
        return false;
    event->type = EVENT_ROUTINE;
    event->witness = WITNESS_LOG;
    event->stamp = STAMP_NONE;
    event->understood = source->understood;
    event->place = source->place;
    if (source->records.newer_version) {
        source_defect(source, event, EVENT_DAMAGE, source->place.line,
                      "these records are in format version %g, and this release reads up to %d",
                      source->records.newer_version, RECORDS_VERSION);
        source->ended = true;
        return true;
    }
    while (!text_length(source->rest)) {
        if (!file_reader_next(&source->reader, &source->rest)) {
            if (source->reader.growing)
                return false;
            event->place = place_in(source->place.file);
            finish(source, event);
            source->ended = true;
            return event->type != EVENT_ROUTINE;
        }
        event->place.line = source->place.line = source->reader.number;
    }
    source->parse(source, event);
    if (event->type == EVENT_EXIT && source->survey->clock.count > 1)
        place_exit(source, event);
    event->understood = source->understood;
    return true;
}

const struct event *source_next_until(struct source *source, double time)
{
    if (!source->held && !source_next(source, &source->event))
        return NULL;
    source->held = source->event.place.time > time;
    return source->held ? NULL : &source->event;
}

void source_close(struct source *source)
{
    file_reader_close(&source->reader);
    arena_free(&source->records.arena);
    free(source->records.peers);
    free(source->records.command);
    lookup_free(source->log.lookup);
    json_decref(source->faults.host);
    json_decref(source->faults.first_lines);
    json_decref(source->faults.earlier_times);
    json_decref(source->faults.last.shown);
    strlist_free(&source->records.servers);
    *source = (struct source){.parse = source->parse, .ended = true};
}
