/* Loads the input as an allow-list, in the current directory. */
#include <stdio.h>

#include "analyzer/input/allow.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fopen("input.json", "w");
    struct allow_list list = {0};
    struct strlist notes = {0};
    struct error error;

    if (!file || fwrite(data, 1, size, file) != size || fclose(file))
        abort();
    if (allow_load(&list, ".", "input", "2026-01-01", &notes, &error)) {
        for (size_t i = 0; i < list.count; i++)
            regex_may_match(list.entries[i].pattern, list.entries[i].examples.items[0]);
    }
    allow_free(&list);
    strlist_free(&notes);
    return 0;
}
