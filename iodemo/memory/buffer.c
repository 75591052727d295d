#include "iodemo/memory/buffer.h"

#include <sys/param.h>

#include "iodemo/process/usage.h"

#define SLAB_SIZE ((uint64_t)2 << 20)
#define SMALLEST_CLASS 12

struct slab {
    struct buffer_pool *pool;
    struct buffer_class *class;
    LIST_ENTRY(slab) link;
    void *data;
    ucp_mem_h memh;
    uint64_t size, capacity;
    size_t count, taken, withheld;
    bool used; /* since the last trim */
    struct buffer buffers[];
};

static unsigned class_of(uint64_t size)
{
    return 64 - __builtin_clzll((size - 1) | ((1 << SMALLEST_CLASS) - 1));
}

uint64_t buffer_capacity_for(uint64_t size)
{
    return UINT64_C(1) << class_of(size);
}

void buffer_pool_open(struct buffer_pool *pool, const struct settings *settings,
                      struct memory *memory, ucp_context_h context)
{
    *pool = (struct buffer_pool){.settings = settings, .memory = memory, .context = context};
    for (size_t i = 0; i < BUFFER_CLASSES; i++)
        TAILQ_INIT(&pool->classes[i].free);
}

static void free_slab(struct slab *slab)
{
    struct buffer_pool *pool = slab->pool;

    if (slab->memh)
        ucp_mem_unmap(pool->context, slab->memh);
    pool->memory->backend->release(slab->data, slab->size);
    pool->bytes -= slab->size;
    LIST_REMOVE(slab, link);
    free(slab);
}

static void free_idle_slab(struct slab *slab)
{
    for (size_t i = 0; i < slab->count; i++) {
        if (!slab->buffers[i].withheld)
            TAILQ_REMOVE(&slab->class->free, &slab->buffers[i], link);
    }
    slab->class->free_count -= slab->count - slab->withheld;
    free_slab(slab);
}

static void free_idle_slabs(struct buffer_pool *pool)
{
    for (struct slab *slab = LIST_FIRST(&pool->slabs), *next; slab; slab = next) {
        next = LIST_NEXT(slab, link);
        if (!slab->taken)
            free_idle_slab(slab);
    }
}

void buffer_pool_trim(struct buffer_pool *pool)
{
    /* Freeing device memory waits for the device, and -b is there to keep cold buffers. */
    bool keeps_cold = pool->memory->backend != &memory_host || pool->settings->extra_buffers;

    for (struct slab *slab = LIST_FIRST(&pool->slabs), *next; slab; slab = next) {
        next = LIST_NEXT(slab, link);
        if (slab->taken || slab->used)
            slab->used = slab->taken;
        else if (!keeps_cold || slab->withheld == slab->count)
            free_idle_slab(slab);
    }
}

void buffer_pool_close(struct buffer_pool *pool)
{
    for (struct slab *slab = LIST_FIRST(&pool->slabs), *next; slab; slab = next) {
        next = LIST_NEXT(slab, link);
        free_slab(slab);
    }
}

double buffer_pool_resident(const struct buffer_pool *pool)
{
    int pages = pool->memory && pool->memory->backend == &memory_host ? usage_open_pages() : -1;
    const struct slab *slab;
    double bytes = 0;

    if (pages < 0)
        return NAN;
    LIST_FOREACH(slab, &pool->slabs, link)
        bytes += usage_resident_within(pages, slab->data, slab->size);
    close(pages);
    return bytes;
}

static bool register_slab(struct slab *slab, struct error *error)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = slab->data,
        .length = slab->size,
        .memory_type = memory_ucx_types[slab->pool->memory->type],
    };
    ucp_mem_h memh;
    ucs_status_t status = ucp_mem_map(slab->pool->context, &params, &memh);

    if (status != UCS_OK)
        return error_set(error, "cannot register %lu bytes for -z: %s; see 'ulimit -l'", slab->size,
                         ucs_status_string(status));
    slab->memh = memh;
    return true;
}

static bool add_slab(struct buffer_pool *pool, unsigned class, struct error *error)
{
    uint64_t capacity = UINT64_C(1) << class, size = MAX(capacity, SLAB_SIZE);
    uint64_t limit = pool->settings->max_memory;

    if (pool->bytes + size > limit)
        free_idle_slabs(pool);
    if (pool->bytes + size > limit)
        return error_set(error, "out of memory: buffers would exceed --max-memory, %lu MiB",
                         limit >> 20);

    void *data = pool->memory->backend->allocate(size, error->text);

    if (!data)
        return false;

    struct slab *slab = xcalloc(1, sizeof(*slab) + size / capacity * sizeof(struct buffer));

    *slab = (struct slab){.pool = pool,
                          .class = &pool->classes[class],
                          .data = data,
                          .size = size,
                          .capacity = capacity,
                          .count = size / capacity};
    LIST_INSERT_HEAD(&pool->slabs, slab, link);
    pool->bytes += size;
    if (pool->settings->preregister && !register_slab(slab, error)) {
        free_slab(slab);
        return false;
    }
    for (size_t i = slab->count; i-- > 0;) {
        slab->buffers[i] =
            (struct buffer){.data = (char *)data + i * capacity, .memh = slab->memh, .slab = slab};
        TAILQ_INSERT_HEAD(&slab->class->free, &slab->buffers[i], link);
    }
    slab->class->free_count += slab->count;
    return true;
}

struct buffer *buffer_take(struct buffer_pool *pool, uint64_t size, struct error *error)
{
    struct buffer_class *class = &pool->classes[class_of(size)];

    /* At the limit, -b makes do with the buffers that there are. */
    if (!class->free_count || (class->free_count <= pool->settings->extra_buffers &&
                               pool->bytes < pool->settings->max_memory / 2)) {
        /* Buffers that are still being poisoned are about to come back. */
        if (!add_slab(pool, class_of(size), error) &&
            !(memory_await_spoils(pool->memory) &&
              (class->free_count || add_slab(pool, class_of(size), error))))
            return NULL;
    }

    struct buffer *buffer = TAILQ_FIRST(&class->free);

    TAILQ_REMOVE(&class->free, buffer, link);
    class->free_count--;
    buffer->slab->taken++;
    buffer->slab->used = true;
    pool->taken++;
    return buffer;
}

void buffer_put(struct buffer *buffer)
{
    struct slab *slab = buffer->slab;

    /* The buffer used last is the one most likely to be in a cache. */
    if (slab->pool->settings->extra_buffers)
        TAILQ_INSERT_TAIL(&slab->class->free, buffer, link);
    else
        TAILQ_INSERT_HEAD(&slab->class->free, buffer, link);
    slab->class->free_count++;
    slab->taken--;
    slab->pool->taken--;
}

static void on_spoiled(struct memory_task *task)
{
    buffer_put(container_of(task, struct buffer, task));
}

void buffer_put_spoiled(struct buffer *buffer, size_t size, size_t stride)
{
    buffer->task.job = (struct memory_job){
        .action = MEMORY_SPOIL, .data = buffer->data, .size = size, .stride = stride};
    buffer->task.done = on_spoiled;
    memory_start(buffer->slab->pool->memory, &buffer->task);
}

void buffer_withhold(struct buffer *buffer)
{
    struct slab *slab = buffer->slab;

    buffer->withheld = true;
    slab->withheld++;
    slab->taken--;
    slab->pool->taken--;
}

void buffer_abandon(struct buffer *buffer)
{
    struct buffer_pool *pool = buffer->slab->pool;

    pool->taken--;
    if (pool->memory->backend->discard) {
        pool->memory->backend->discard(buffer->data, buffer->slab->capacity);
        pool->bytes -= buffer->slab->capacity;
    }
}
