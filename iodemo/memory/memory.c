#include "iodemo/memory/memory.h"

#include <dlfcn.h>

#include "common/base/files.h"
#include "iodemo/process/log.h"

const char *const memory_names[] = {
    [MEMORY_HOST] = "host", [MEMORY_CUDA] = "cuda", [MEMORY_CUDA_MANAGED] = "cuda-managed", NULL};

const ucs_memory_type_t memory_ucx_types[] = {
    [MEMORY_HOST] = UCS_MEMORY_TYPE_HOST,
    [MEMORY_CUDA] = UCS_MEMORY_TYPE_CUDA,
    [MEMORY_CUDA_MANAGED] = UCS_MEMORY_TYPE_CUDA_MANAGED,
};

static const struct memory_backend *load_plugin(struct error *error)
{
    const char *chosen = getenv("IODEMO_MEMORY_PLUGIN");
    AUTO_FREE char *path =
        chosen && *chosen ? xstrdup(chosen) : files_in_prefix("lib/iodemo/cuda.so");
    void *plugin = dlopen(path, RTLD_NOW);
    const struct memory_backend *backend = plugin ? dlsym(plugin, MEMORY_BACKEND_SYMBOL) : NULL;

    if (!backend) {
        error_format(error, "no CUDA plug-in (%s); build it with 'make CUDA=1'", dlerror());
    } else if (backend->abi != MEMORY_BACKEND_ABI) {
        error_format(error, "the CUDA plug-in %s belongs to another release of io_demo", path);
        backend = NULL;
    }
    return backend;
}

bool memory_open(struct memory *memory, enum memory_type type, unsigned device, struct error *error)
{
    *memory = (struct memory){.backend = &memory_host, .type = type};
    STAILQ_INIT(&memory->finished);
    if (type == MEMORY_HOST)
        return true;
    memory->backend = load_plugin(error);
    if (!memory->backend || !memory->backend->open(&memory->type, device, error->text))
        return false;
    if (memory->type != type)
        log_demo("the plug-in gives %s memory in place of %s", memory_names[memory->type],
                 memory_names[type]);
    return true;
}

void memory_close(struct memory *memory)
{
    if (memory->backend != &memory_host)
        memory->backend->close();
}

static _Noreturn void end_broken(const char *why)
{
    log_error("the memory device failed: %s", why);
    _exit(EXIT_FAIL);
}

void memory_start(struct memory *memory, struct memory_task *task)
{
    switch (memory->backend->start(&task->job, memory->why)) {
    case MEMORY_DONE:
        task->done(task);
        break;
    case MEMORY_BUSY:
        task->memory = memory;
        memory->busy++;
        if (task->job.action == MEMORY_SPOIL)
            memory->spoiling++;
        break;
    case MEMORY_BROKEN:
        end_broken(memory->why);
    }
}

/* Fills and checks lead to calls of UCP, so they wait for a place where those are allowed. */
static void on_finished(struct memory_job *job)
{
    struct memory_task *task = container_of(job, struct memory_task, job);

    if (job->action != MEMORY_SPOIL) {
        STAILQ_INSERT_TAIL(&task->memory->finished, task, link);
        return;
    }
    task->memory->busy--;
    task->memory->spoiling--;
    task->done(task);
}

static void poll_backend(struct memory *memory)
{
    if (!memory->backend->poll(on_finished, memory->why))
        end_broken(memory->why);
}

void memory_poll(struct memory *memory)
{
    if (memory->busy)
        poll_backend(memory);
    for (struct memory_task *task; (task = STAILQ_FIRST(&memory->finished));) {
        STAILQ_REMOVE_HEAD(&memory->finished, link);
        memory->busy--;
        task->done(task);
    }
}

bool memory_await_spoils(struct memory *memory)
{
    bool any = memory->spoiling;

    while (memory->spoiling)
        poll_backend(memory);
    return any;
}
