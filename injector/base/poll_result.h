/* The result of a step that is polled until it is over. */
#pragma once

#include "common/base/base.h"

enum poll_result {
    POLL_PENDING, /* ask again; the error says what is still missing */
    POLL_DONE,
    POLL_FAILED, /* the error says why */
};

/* Sets the error, and gives the result: `return poll_failed(error, ...);`. */
#define poll_pending(...) (error_format(__VA_ARGS__), POLL_PENDING)
#define poll_failed(...) (error_format(__VA_ARGS__), POLL_FAILED)
