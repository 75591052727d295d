#include "iodemo/memory/quarantine.h"

#include <stdlib.h>

#include "iodemo/memory/corruption.h"

#define STAY_NS 1000000000
#define MOST_BYTES (8 << 20) /* beyond the newest buffer; past that, the oldest leave early */

struct inmate {
    struct quarantine *quarantine;
    struct buffer *buffer;
    struct suspect suspect;
    uint64_t until;
    TAILQ_ENTRY(inmate) link;
};

struct quarantine {
    struct engine *engine;
    TAILQ_HEAD(, inmate) inmates; /* poisoned, and not yet being checked */
    uint64_t bytes;
};

struct quarantine *quarantine_open(struct engine *engine)
{
    struct quarantine *quarantine = xcalloc(1, sizeof(*quarantine));

    quarantine->engine = engine;
    TAILQ_INIT(&quarantine->inmates);
    return quarantine;
}

void quarantine_free(struct quarantine *quarantine)
{
    for (struct inmate *inmate = TAILQ_FIRST(&quarantine->inmates), *next; inmate; inmate = next) {
        next = TAILQ_NEXT(inmate, link);
        free(inmate);
    }
    free(quarantine);
}

bool quarantine_is_empty(const struct quarantine *quarantine)
{
    return TAILQ_EMPTY(&quarantine->inmates);
}

static void start_job(struct inmate *inmate, enum memory_action action,
                      void (*done)(struct memory_task *task))
{
    struct buffer *buffer = inmate->buffer;

    buffer->owner = inmate;
    buffer->task.job =
        (struct memory_job){action, buffer->data, inmate->suspect.size, pattern_poison()};
    buffer->task.done = done;
    memory_start(&inmate->quarantine->engine->memory, &buffer->task);
}

static void on_checked(struct memory_task *task)
{
    struct inmate *inmate = container_of(task, struct buffer, task)->owner;
    struct engine *engine = inmate->quarantine->engine;

    if (task->job.first_wrong < task->job.size)
        corruption_in_memory(engine, &inmate->suspect, "written after close", &task->job,
                             engine->memory.backend);
    buffer_put(inmate->buffer);
    free(inmate);
}

static void release_oldest(struct quarantine *quarantine)
{
    struct inmate *inmate = TAILQ_FIRST(&quarantine->inmates);

    TAILQ_REMOVE(&quarantine->inmates, inmate, link);
    quarantine->bytes -= inmate->suspect.size;
    start_job(inmate, MEMORY_CHECK, on_checked);
}

static void on_poisoned(struct memory_task *task)
{
    struct inmate *inmate = container_of(task, struct buffer, task)->owner;
    struct quarantine *quarantine = inmate->quarantine;

    while (quarantine->bytes > MOST_BYTES)
        release_oldest(quarantine);
    inmate->until = quarantine->engine->worker.now + STAY_NS;
    quarantine->bytes += inmate->suspect.size;
    TAILQ_INSERT_TAIL(&quarantine->inmates, inmate, link);
}

void quarantine_add(struct quarantine *quarantine, const struct io *io)
{
    struct inmate *inmate = xcalloc(1, sizeof(*inmate));

    *inmate = (struct inmate){quarantine, io->buffer, corruption_suspect(io->conn, io)};
    start_job(inmate, MEMORY_FILL, on_poisoned);
}

void quarantine_release(struct quarantine *quarantine, bool all)
{
    while (!quarantine_is_empty(quarantine) &&
           (all || TAILQ_FIRST(&quarantine->inmates)->until <= quarantine->engine->worker.now))
        release_oldest(quarantine);
}
