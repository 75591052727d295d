/*
 * Payload buffers. Each has a power-of-two capacity and is cut from a slab. Slabs are made on
 * demand, up to a limit, and given back once idle, so steady traffic allocates nothing.
 */
#pragma once

#include <ucp/api/ucp.h>

#include "iodemo/memory/memory.h"
#include "iodemo/process/settings.h"

#define BUFFER_CLASSES 41

struct buffer {
    void *data;
    ucp_mem_h memh; /* under -z */
    struct slab *slab;
    bool withheld;
    struct memory_task task; /* to spoil it */
    TAILQ_ENTRY(buffer) link;
};

struct buffer_class {
    TAILQ_HEAD(, buffer) free;
    size_t free_count;
};

struct buffer_pool {
    const struct settings *settings;
    struct memory *memory;
    ucp_context_h context;
    struct buffer_class classes[BUFFER_CLASSES];
    LIST_HEAD(, slab) slabs;
    uint64_t bytes; /* of all slabs, less what was discarded */
    size_t taken;
};

void buffer_pool_open(struct buffer_pool *pool, const struct settings *settings,
                      struct memory *memory, ucp_context_h context);

/* Gives back the slabs that nothing has used since the last call. */
void buffer_pool_trim(struct buffer_pool *pool);

/* Gives back every slab. */
void buffer_pool_close(struct buffer_pool *pool);

/* The bytes of its slabs that are resident. NAN if that is not known, as for device memory. */
double buffer_pool_resident(const struct buffer_pool *pool);

uint64_t buffer_capacity_for(uint64_t size);

/* NULL if memory or the limit has run out. */
struct buffer *buffer_take(struct buffer_pool *pool, uint64_t size, struct error *error);

void buffer_put(struct buffer *buffer);

/* As buffer_put, after pattern_spoil. */
void buffer_put_spoiled(struct buffer *buffer, size_t size, size_t stride);

/*
 * For a registered buffer whose key a peer may still use. It stays as it is, and out of use, until
 * its slab is given back, which takes the key away.
 */
void buffer_withhold(struct buffer *buffer);

/* For a buffer that UCX may still write to: drops its pages, and keeps it out of use for good. */
void buffer_abandon(struct buffer *buffer);
