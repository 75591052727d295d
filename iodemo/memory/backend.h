/*
 * What a kind of memory must provide. Host memory is built in. Any other kind is a shared object
 * that exports a `const struct memory_backend iodemo_memory_backend`, and calls nothing in io_demo.
 * All calls come from one thread. This header is both C and CUDA C++.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "iodemo/verify/pattern_word.h"

#define MEMORY_BACKEND_ABI 1
#define MEMORY_BACKEND_SYMBOL "iodemo_memory_backend"
#define MEMORY_WHY_SIZE 512

enum memory_type {
    MEMORY_HOST,
    MEMORY_CUDA,
    MEMORY_CUDA_MANAGED,
};

enum memory_action {
    MEMORY_FILL,  /* as pattern_fill */
    MEMORY_CHECK, /* as pattern_check */
    MEMORY_SPOIL, /* as pattern_spoil */
};

enum memory_state {
    MEMORY_DONE,
    MEMORY_BUSY,
    MEMORY_BROKEN, /* with the reason in `why`; the process ends */
};

/* The caller keeps a job in place, and leaves its memory alone, until it is done. */
struct memory_job {
    enum memory_action action;
    void *data;
    size_t size;
    struct pattern pattern;  /* to fill or check */
    size_t stride;           /* to spoil */
    size_t first_wrong;      /* the result of a check: size if all is right */
    struct memory_job *next; /* for the back end's own use while the job is busy */
};

/* It may call the back end, except for `poll`. */
typedef void memory_job_handler(struct memory_job *job);

/* A call that fails writes a sentence into `why`, which holds MEMORY_WHY_SIZE bytes. */
struct memory_backend {
    int abi;

    /* Called before ucp_init. It may change the type to the one that UCX should be told. */
    bool (*open)(enum memory_type *type, unsigned device, char *why);
    void (*close)(void);

    /* A slab of zeros, a multiple of 2 MiB, ready for use. NULL on failure. Both may block. */
    void *(*allocate)(size_t size, char *why);
    void (*release)(void *slab, size_t size);

    /* Gives back the pages of a part of a slab that will never be used again. May be NULL. */
    void (*discard)(void *data, size_t size);

    /*
     * Neither blocks. A busy job may advance only in `poll`, which hands over those that have
     * finished, in any order, and fails if the device is broken. It is NULL if no job is ever busy.
     */
    enum memory_state (*start)(struct memory_job *job, char *why);
    bool (*poll)(memory_job_handler *finished, char *why);

    /* Copies to host memory. It may block: it serves only to explain a mismatch. */
    bool (*read)(void *to, const void *data, size_t size, char *why);
};
