/* A worker's kind of memory: loads its back end, and runs jobs on it. */
#pragma once

#include <sys/queue.h>
#include <ucs/memory/memory_type.h>

#include "common/base/base.h"
#include "iodemo/memory/backend.h"

/* By enum memory_type. The names end in a NULL. */
extern const char *const memory_names[];
extern const ucs_memory_type_t memory_ucx_types[];

extern const struct memory_backend memory_host;

struct memory_task {
    struct memory_job job;
    void (*done)(struct memory_task *task);
    struct memory *memory;
    STAILQ_ENTRY(memory_task) link;
};

struct memory {
    const struct memory_backend *backend;
    enum memory_type type; /* what UCX is told */
    size_t busy, spoiling; /* tasks whose `done` is still to come, and the spoils among them */
    STAILQ_HEAD(, memory_task) finished;
    char why[MEMORY_WHY_SIZE]; /* the device has failed */
};

/* The plug-in is lib/iodemo/cuda.so in the prefix, or the file that IODEMO_MEMORY_PLUGIN names. */
bool memory_open(struct memory *memory, enum memory_type type, unsigned device,
                 struct error *error);
void memory_close(struct memory *memory);

/* Calls task->done, now or from memory_poll. A broken device ends the process. */
void memory_start(struct memory *memory, struct memory_task *task);
void memory_poll(struct memory *memory);

/*
 * Blocks until every spoil is done, and tells whether there was one. It completes no other task,
 * so it may be called from anywhere but a spoil's `done`.
 */
bool memory_await_spoils(struct memory *memory);

static inline bool memory_is_busy(const struct memory *memory)
{
    return memory->busy;
}
