#include "iodemo/memory/quarantine.h"

#include <stdlib.h>

#include "iodemo/memory/corruption.h"

#define STAY_NS 1000000000
#define MOST_BYTES (8 << 20) /* beyond the newest buffer; past that, the oldest leave early */

struct quarantined {
    struct quarantine *quarantine;
    struct buffer *buffer;
    struct corruption_site site;
    uint64_t until;
    TAILQ_ENTRY(quarantined) link;
};

struct quarantine {
    struct worker *worker;
    TAILQ_HEAD(, quarantined) entries; /* poisoned, and not yet being checked */
    uint64_t bytes;
};

struct quarantine *quarantine_open(struct worker *worker)
{
    struct quarantine *quarantine = xcalloc(1, sizeof(*quarantine));

    quarantine->worker = worker;
    TAILQ_INIT(&quarantine->entries);
    return quarantine;
}

void quarantine_free(struct quarantine *quarantine)
{
    for (struct quarantined *entry = TAILQ_FIRST(&quarantine->entries), *next; entry;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        free(entry);
    }
    free(quarantine);
}

bool quarantine_is_empty(const struct quarantine *quarantine)
{
    return TAILQ_EMPTY(&quarantine->entries);
}

static void start_job(struct quarantined *entry, enum memory_action action,
                      void (*done)(struct memory_task *task))
{
    struct buffer *buffer = entry->buffer;

    buffer->owner = entry;
    buffer->task.job =
        (struct memory_job){action, buffer->data, entry->site.size, pattern_poison()};
    buffer->task.done = done;
    memory_start(&entry->quarantine->worker->memory, &buffer->task);
}

static void on_checked(struct memory_task *task)
{
    struct quarantined *entry = container_of(task, struct buffer, task)->owner;
    struct worker *worker = entry->quarantine->worker;

    if (task->job.first_wrong < task->job.size)
        corruption_in_memory(worker, &entry->site, "written after close", &task->job,
                             worker->memory.backend);
    buffer_put(entry->buffer);
    free(entry);
}

static void release_oldest(struct quarantine *quarantine)
{
    struct quarantined *entry = TAILQ_FIRST(&quarantine->entries);

    TAILQ_REMOVE(&quarantine->entries, entry, link);
    quarantine->bytes -= entry->site.size;
    start_job(entry, MEMORY_CHECK, on_checked);
}

static void on_poisoned(struct memory_task *task)
{
    struct quarantined *entry = container_of(task, struct buffer, task)->owner;
    struct quarantine *quarantine = entry->quarantine;

    while (quarantine->bytes > MOST_BYTES)
        release_oldest(quarantine);
    entry->until = quarantine->worker->poller.now + STAY_NS;
    quarantine->bytes += entry->site.size;
    TAILQ_INSERT_TAIL(&quarantine->entries, entry, link);
}

void quarantine_add(struct quarantine *quarantine, const struct io *io)
{
    struct quarantined *entry = xcalloc(1, sizeof(*entry));

    *entry = (struct quarantined){quarantine, io->buffer, corruption_site_of(io->conn, io)};
    start_job(entry, MEMORY_FILL, on_poisoned);
}

void quarantine_release(struct quarantine *quarantine, bool all)
{
    while (!quarantine_is_empty(quarantine) &&
           (all || TAILQ_FIRST(&quarantine->entries)->until <= quarantine->worker->poller.now))
        release_oldest(quarantine);
}
