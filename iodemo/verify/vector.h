/* The inner loops of pattern.c, once for each instruction set. */
#pragma once

#include "common/base/base.h"
#include "iodemo/verify/pattern_word.h"

/* Both take whole words from word 0 of the pattern, at any alignment, and do not wrap stock's. */
struct vector_path {
    const char *name;
    bool supported; /* by this CPU */
    void (*fill)(const struct pattern *pattern, void *data, size_t words);
    bool (*matches)(const struct pattern *pattern, const void *data, size_t words);
};

/* Widest first, and NULL-terminated. The last runs on every CPU. */
extern const struct vector_path *const vector_paths[];

/* The first that this CPU supports. */
extern const struct vector_path *vector_best;
