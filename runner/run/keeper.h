/* Keeps a process's log and records in the run directory. A failure to write stops the run. */
#pragma once

#include "runner/remote/message.h"
#include "runner/run/state.h"
#include "runner/store/compact.h"
#include "runner/store/flood.h"
#include "runner/store/store.h"

struct keeper {
    struct run_state *state;
    char *files[STREAM_COUNT]; /* their names, without any .gz */
    struct store stores[STREAM_COUNT];
    struct bytes unfinished; /* line of the log */
    struct flood flood;
    struct compactor compactor;
};

/* The first two fields are set, and the rest is zeroed. */
bool keeper_open(struct keeper *keeper, enum task_stream stream);

/* Takes output as it comes. It must also be given each whole record, or NULL for a line that is
 * none. */
void keeper_take(struct keeper *keeper, enum task_stream stream, const char *data, size_t length);
void keeper_take_record(struct keeper *keeper, const char *line, const json_t *record);

/* Afterwards the files have all whole lines. `seconds` have passed since the last call. */
void keeper_flush(struct keeper *keeper, double seconds);

/* The process has ended, and may start again. */
void keeper_end_life(struct keeper *keeper);
void keeper_close(struct keeper *keeper);
