#include "analyzer/input/arena.h"

#include <sys/param.h>

#define BLOCK_SIZE (32 << 10)

struct arena_block {
    struct arena_block *next;
    size_t size;
    max_align_t data[];
};

static _Thread_local struct arena *loading;

static void *take(size_t size)
{
    struct arena *arena = loading;

    if (!arena)
        return malloc(size);
    size = roundup(size, _Alignof(max_align_t));
    if (!arena->blocks || arena->used + size > arena->blocks->size) {
        struct arena_block *block = xcalloc(1, sizeof(*block) + MAX(size, BLOCK_SIZE));

        block->next = arena->blocks;
        block->size = MAX(size, BLOCK_SIZE);
        *arena = (struct arena){.blocks = block};
    }
    arena->used += size;
    return (char *)arena->blocks->data + arena->used - size;
}

static void give_back(void *memory)
{
    if (!loading)
        free(memory);
}

void arena_install(void)
{
    json_set_alloc_funcs(take, give_back);
}

const json_t *arena_load(struct arena *arena, struct text text)
{
    if (arena->blocks && arena->blocks->next)
        arena_free(arena);
    arena->used = 0;
    loading = arena;

    const json_t *json = json_loadb(text.at, text_length(text), 0, NULL);

    loading = NULL;
    return json;
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *next; arena->blocks; arena->blocks = next) {
        next = arena->blocks->next;
        free(arena->blocks);
    }
}
