/* Works out what went wrong with a payload that failed its check. */
#pragma once

#include "iodemo/verify/pattern.h"

struct mismatch {
    size_t offset, extent; /* from the first wrong byte to the last */
    size_t wrong_bytes;
    char expected[50], actual[50]; /* up to 16 bytes from the offset, in hexadecimal */
    char origin[256];              /* what the wrong bytes are */
};

/* `first` is the offset that pattern_check gave. `expected` holds the pattern. */
void mismatch_explain(const struct pattern *pattern, const uint8_t *expected, const uint8_t *actual,
                      size_t size, size_t first, struct mismatch *mismatch);
