/* Reports wrong data, and ends the process with EXIT_CORRUPTION. */
#pragma once

#include "iodemo/ops/io.h"

/* What a report says of the connection and the operation. It may outlive both. */
struct corruption_site {
    char conn[sizeof(((struct conn *)0)->name)], peer[ADDRESS_TEXT_SIZE];
    uint64_t number, size;
    uint32_t sn;
    const char *op;
};

/* The I/O may be NULL. */
struct corruption_site corruption_site_of(const struct conn *conn, const struct io *io);

/* These explain a failed check, and save what was expected and what was there. */
_Noreturn void corruption_in_memory(struct worker *worker, const struct corruption_site *site,
                                    const char *kind, const struct memory_job *check,
                                    const struct memory_backend *backend);
_Noreturn void corruption_in_payload(const struct io *io, const struct memory_job *check,
                                     const struct memory_backend *backend);
_Noreturn void corruption_in_padding(const struct conn *conn, const struct incoming *message,
                                     size_t first_wrong);

/*
 * A message that cannot be right. On a server it is corruption only if it comes from one of ours
 * that validates; any other peer may just be confused, and only loses its connection.
 */
PRINTF(4)
void corruption_of_protocol(struct conn *conn, const struct io *io, const char *kind,
                            const char *format, ...);

/* A symptom that more likely means that stock has other flags. A client exits with EXIT_USAGE. */
PRINTF(2) void corruption_or_flags(struct conn *conn, const char *format, ...);
