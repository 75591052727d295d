/* The load that an io_demo's command line asks for. Only one thread may use these at a time. */
#pragma once

#include "common/records/fields.h"

/*
 * The flags that shape the traffic, given or not, as texts that are equal if they mean the same:
 * {"--size": "512:524288", "--am": "off"}. It has "connections" unless the line is cut short.
 */
json_t *workload_describe(const char *command);

/* The largest payload in bytes; 0 if the command is NULL. */
double workload_largest(const char *command);
