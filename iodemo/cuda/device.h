/* The GPU and its memory: the calls of struct memory_backend that may block. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdio.h>

#include "iodemo/memory/backend.h"

/* Makes the device's primary context current on this thread, which is where UCX looks for it. */
bool device_open(enum memory_type type, unsigned number, char *why);
void device_close(void);

void *device_allocate(size_t size, char *why);
void device_release(void *slab, size_t size);

/* Between any two kinds of memory. It returns when the copy is complete. */
bool device_copy(void *to, const void *from, size_t size, char *why);

/* Whether a call of the runtime succeeded. If not, `why` names the call and the error. */
bool device_succeeded(cudaError_t status, const char *call, char *why);

#define DEVICE_CALL(why, function, ...) device_succeeded(function(__VA_ARGS__), #function, why)

/* Writes `why`, and is false. */
#define device_fail(why, ...) (snprintf(why, MEMORY_WHY_SIZE, __VA_ARGS__), false)
