/* A hash table whose nodes live inside their owners. A zeroed table is empty. */
#pragma once

#include "common/base/base.h"

struct hash_node {
    struct hash_node *next;
    uint64_t key;
};

struct hash_table {
    struct hash_node **buckets;
    size_t count;
    unsigned bits;
};

void hash_table_insert(struct hash_table *table, struct hash_node *node, uint64_t key);

/* The node must be in the table. */
void hash_table_remove(struct hash_table *table, struct hash_node *node);
void hash_table_free(struct hash_table *table);

static inline struct hash_node **hash_table_bucket(const struct hash_table *table, uint64_t key)
{
    return &table->buckets[key * 0x9e3779b97f4a7c15 >> (64 - table->bits)];
}

static inline struct hash_node *hash_table_find(const struct hash_table *table, uint64_t key)
{
    struct hash_node *node = table->count ? *hash_table_bucket(table, key) : NULL;

    while (node && node->key != key)
        node = node->next;
    return node;
}
