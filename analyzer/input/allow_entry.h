/* One entry of an allow-list file. */
#pragma once

#include <jansson.h>

#include "analyzer/input/allow.h"

/* Checks and compiles it. The entry must be freed after a failure too. */
bool allow_entry_parse(json_t *object, const char *file, size_t index, const char *today,
                       struct allow_entry *entry, struct error *error);

void allow_entry_free(struct allow_entry *entry);
