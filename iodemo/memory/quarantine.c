#include "iodemo/memory/quarantine.h"

#include "common/base/clock.h"
#include "iodemo/verify/pattern.h"

/* Of --max-memory, besides the newest buffer. Past that, the oldest leave early. */
#define MEMORY_SHARE 32

struct quarantined {
    struct quarantine *quarantine;
    struct buffer *buffer;
    struct memory_task task;
    struct corruption_site site;
    uint64_t since;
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

    while (quarantine->bytes > entry->site.process->settings->max_memory / MEMORY_SHARE)
        release_oldest(quarantine);
    entry->since = clock_mono_ns();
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

void quarantine_release(struct quarantine *quarantine, uint64_t now, uint64_t stay_ns)
{
    while (!TAILQ_EMPTY(&quarantine->entries) &&
           TAILQ_FIRST(&quarantine->entries)->since + stay_ns <= now)
        release_oldest(quarantine);
}
