#include "iodemo/memory/quarantine.h"

#include "common/base/clock.h"
#include "iodemo/verify/pattern.h"

#define STAY_NS 1000000000
#define MOST_BYTES (8 << 20) /* beyond the newest buffer; past that, the oldest leave early */

struct quarantined {
    struct quarantine *quarantine;
    struct buffer *buffer;
    struct memory_task task;
    struct corruption_site site;
    uint64_t until;
    TAILQ_ENTRY(quarantined) link;
};

void quarantine_free(struct quarantine *quarantine)
{
    for (struct quarantined *entry = TAILQ_FIRST(&quarantine->entries), *next; entry;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        free(entry);
    }
}

static void on_checked(struct memory_task *task)
{
    AUTO_FREE struct quarantined *entry = container_of(task, struct quarantined, task);

    if (task->job.first_wrong < task->job.size)
        corruption_explain(&entry->site, "written after close", &task->job,
                           entry->quarantine->memory->backend);
    buffer_put(entry->buffer);
}

static void release_oldest(struct quarantine *quarantine)
{
    struct quarantined *entry = TAILQ_FIRST(&quarantine->entries);

    TAILQ_REMOVE(&quarantine->entries, entry, link);
    quarantine->bytes -= entry->site.size;
    entry->task.job.action = MEMORY_CHECK;
    entry->task.done = on_checked;
    memory_start(quarantine->memory, &entry->task);
}

static void on_poisoned(struct memory_task *task)
{
    struct quarantined *entry = container_of(task, struct quarantined, task);
    struct quarantine *quarantine = entry->quarantine;

    while (quarantine->bytes > MOST_BYTES)
        release_oldest(quarantine);
    entry->until = clock_mono_ns() + STAY_NS;
    quarantine->bytes += entry->site.size;
    TAILQ_INSERT_TAIL(&quarantine->entries, entry, link);
}

void quarantine_add(struct quarantine *quarantine, struct buffer *buffer,
                    struct corruption_site site)
{
    struct quarantined *entry = xcalloc(1, sizeof(*entry));

    *entry = (struct quarantined){.quarantine = quarantine, .buffer = buffer, .site = site};
    entry->task.job = (struct memory_job){.action = MEMORY_FILL,
                                          .data = buffer->data,
                                          .size = site.size,
                                          .pattern = pattern_poison()};
    entry->task.done = on_poisoned;
    memory_start(quarantine->memory, &entry->task);
}

void quarantine_release(struct quarantine *quarantine, uint64_t time)
{
    while (!TAILQ_EMPTY(&quarantine->entries) && TAILQ_FIRST(&quarantine->entries)->until <= time)
        release_oldest(quarantine);
}
