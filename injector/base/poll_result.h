/* The result of a step that is polled until it is over. */
#pragma once

enum progress {
    PROGRESS_PENDING, /* ask again; the error says what is still missing */
    PROGRESS_DONE,
    PROGRESS_FAILED, /* the error says why */
};

/* Sets the error, and gives the result: `return progress_failed(error, ...);`. */
#define progress_pending(...) (error_format(__VA_ARGS__), PROGRESS_PENDING)
#define progress_failed(...) (error_format(__VA_ARGS__), PROGRESS_FAILED)
