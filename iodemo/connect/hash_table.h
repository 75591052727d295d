/* A hash table whose nodes live inside their owners. A zeroed table is empty. */
#pragma once

#include "common/base/base.h"

struct table_node {
    struct table_node *next;
    uint64_t key;
};

struct table {
    struct table_node **buckets;
    size_t count;
    unsigned bits;
};

void table_insert(struct table *table, struct table_node *node, uint64_t key);

/* The node must be in the table. */
void table_remove(struct table *table, struct table_node *node);

/* Hands each node that is left to `release`, which may be NULL. */
void table_free(struct table *table, void (*release)(void *node));

static inline struct table_node **table_bucket(const struct table *table, uint64_t key)
{
    return &table->buckets[key * 0x9e3779b97f4a7c15 >> (64 - table->bits)];
}

static inline struct table_node *table_find(const struct table *table, uint64_t key)
{
    struct table_node *node = table->count ? *table_bucket(table, key) : NULL;

    while (node && node->key != key)
        node = node->next;
    return node;
}
