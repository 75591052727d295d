#include "analyzer/input/usage.h"

struct usage usage_of(const json_t *record)
{
    double seconds = field_amount(record, "seconds");
    double wait =
        fmin(seconds, field_amount(record, "cpu_wait") + field_amount(record, "cpu_steal"));

    return (struct usage){
        .has_cpu = !isnan(field_number(record, "cpu_wait")),
        .has_buffers = !isnan(field_number(record, "rss_buffers")),
        /* Some kernels count stolen time as the process's own. */
        .cpu = fmin(field_amount(record, "cpu"), seconds - wait),
        .cpu_wait = wait,
        .buffers = field_amount(record, "rss_buffers"),
        .in_flight = field_amount(record, "in_flight"),
        .connections = field_amount(record, "connections"),
    };
}
