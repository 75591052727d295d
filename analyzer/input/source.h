/*
 * One file of a run as a stream of events, in bounded memory. Opening never fails: what is wrong
 * with a file is its last event. Different sources may be read by different threads.
 */
#pragma once

#include "analyzer/input/arena.h"
#include "analyzer/input/event.h"
#include "analyzer/input/file_reader.h"
#include "analyzer/input/inputs.h"

/* Lines of different writers can be this far out of order, and -H stamps are whole seconds. */
#define STAMP_DISORDER 2.0

struct source {
    const char *path;
    const struct survey *survey;
    double clock_offset; /* at the line that is being read */
    double guessed_step; /* the part of that which only the order of its stamps shows */
    double waits[2];     /* the last two between its lines, for that guess */
    struct file_reader reader;
    struct place place;
    struct text rest; /* of the line that is being read */
    bool ended;
    struct event event; /* the last of source_next_until */
    bool held;          /* it was not due yet */

    /* The format: `parse` takes something from `rest`, and `finish` comes after the last line. */
    void (*parse)(struct source *source, struct event *event);
    void (*finish)(struct source *source, struct event *event);
    bool understood;     /* some line was in that format */
    struct error phrase; /* the text of the last event, where that is not in the file */

    struct {
        struct arena arena;
        double newer_version;     /* a format that this release cannot read, or 0 */
        uint64_t gaps, first_gap; /* lines that are no records, and that no kill explains */
        uint64_t torn_line;       /* the line before, if it was no record */
        struct peer_counts *peers;
        char *command;
        struct strlist servers; /* of the last start */
    } records;

    struct {
        struct log_line line;
        struct lookup *lookup;
        struct calendar calendar;
        bool zone_guessed;
        double last_report;
        uint64_t left_out, left_out_at; /* lines like the one of that number */
        char label[64];                 /* what the launcher puts in front of each line */
    } log;

    struct {
        const struct manifest *manifest;
        bool has_records;
        json_t *host, *first_lines; /* those of the faults, by id */
        json_t *earlier_times;      /* likewise, of the lines before those */
        double earlier, next_due;   /* the time of the line before, and of the corrupter's next */
        struct fault_record last;
    } faults;
};

void source_open_log(struct source *source, const struct process_files *files,
                     const struct allow_list *allow);

/* The process must have records. */
void source_open_records(struct source *source, const struct process_files *files);

/* Fault records, or the log of stock's corrupter. */
void source_open_faults(struct source *source, const char *path, const struct manifest *manifest);

/* Gives an open source what is known of its file. Without that, a step of its clock may stay in. */
void source_use_survey(struct source *source, const struct survey *survey);

/* False at the end, or if a growing file has no more for now. */
bool source_next(struct source *source, struct event *event);

/* The same, but NULL too while the next event is later than that time. */
const struct event *source_next_until(struct source *source, double time);

/* Leaves it at its end. It may be zeroed, or closed already. */
void source_close(struct source *source);

/* The type of event that a log line makes. It looks only at how the message starts. */
enum event_type log_line_type(const struct log_line *line);

/* The rest is for the formats. */

/* Sets all but the format's own fields. A NULL path is a file that cannot be read. */
void source_open(struct source *source, const char *path, const char *name, double clock_offset);

/* The time of the run at the wall time of the file's next line. It sets `clock_offset`. */
double source_time(struct source *source, double wall);

/* Takes the rest of the line as a record. NULL if it is none, or this release cannot read it.
 * It is in an arena (arena.h). */
const json_t *source_record(struct source *source);

/* Makes the event one about the file itself. */
PRINTF(5)
void source_defect(struct source *source, struct event *event, enum event_type type, uint64_t line,
                   const char *format, ...);
