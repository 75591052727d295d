/* The kinds of operation. Each has a file of its own, and a row in the table of drivers. */
#pragma once

#include "iodemo/ops/account.h"
#include "iodemo/ops/api.h"

/* The functions take a held I/O of a live connection. */
struct op_driver {
    uint64_t features; /* of UCP. A client leaves out that of the API which it does not use */
    enum role verifier;
    enum wire_op request, reply;

    /* On the client. The second, which may be NULL, is given a reply of the right kind and size. */
    void (*start)(struct io *io);
    void (*take_reply)(struct io *io, struct incoming *reply);

    /* On the server. The last stage must be account_success. */
    void (*answer)(struct io *io, struct incoming *request);
};

extern const struct op_driver read_driver, write_driver;
extern const struct op_driver *const op_drivers[OP_KINDS];

/* What a worker asks of UCP. */
uint64_t driver_features(const struct settings *settings);

/* The I/O for an operation that is, or will be, asked for with this id, size and sn. */
static inline struct io *driver_new_io(struct conn *conn, enum op_kind kind,
                                       const struct wire_header *request)
{
    struct io *io = io_new(conn);

    io->kind = kind;
    io->verifier = op_drivers[kind]->verifier;
    io->request_id = request->id;
    io->size = request->size;
    io->sn = request->sn;
    return io;
}
