/* Reports wrong data, and ends the process with EXIT_CORRUPTION. */
#pragma once

#include "iodemo/memory/backend.h"
#include "iodemo/process/process.h"

/* What a report says of the connection and the operation. It may outlive both. */
struct corruption_site {
    struct demo_process *process;
    char conn[LOG_SOURCE_SIZE], peer[ADDRESS_TEXT_SIZE];
    uint64_t number, size;
    uint32_t sn;
    const char *op;
};

_Noreturn void corruption_report(const struct corruption_site *site, const char *kind,
                                 const char *detail);

/* Explains a failed check, and saves what was expected and what was there. */
_Noreturn void corruption_explain(const struct corruption_site *site, const char *kind,
                                  const struct memory_job *check,
                                  const struct memory_backend *backend);
