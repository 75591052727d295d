#include "iodemo/connect/hash_table.h"

#define FIRST_BITS 6

static void link_node(struct hash_table *table, struct hash_node *node)
{
    struct hash_node **bucket = hash_table_bucket(table, node->key);

    node->next = *bucket;
    *bucket = node;
}

static void grow(struct hash_table *table)
{
    struct hash_table old = *table;

    table->bits = old.buckets ? old.bits + 1 : FIRST_BITS;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the buckets are pointers */
    table->buckets = xcalloc((size_t)1 << table->bits, sizeof(*table->buckets));
    for (size_t i = 0; old.buckets && i < (size_t)1 << old.bits; i++) {
        for (struct hash_node *node = old.buckets[i], *next; node; node = next) {
            next = node->next;
            link_node(table, node);
        }
    }
    free(old.buckets);
}

void hash_table_insert(struct hash_table *table, struct hash_node *node, uint64_t key)
{
    if (!table->buckets || 2 * table->count >= (size_t)1 << table->bits)
        grow(table);
    node->key = key;
    link_node(table, node);
    table->count++;
}

void hash_table_remove(struct hash_table *table, struct hash_node *node)
{
    struct hash_node **link = hash_table_bucket(table, node->key);

    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    table->count--;
}

void hash_table_free(struct hash_table *table)
{
    free(table->buckets);
}
