/* What the command line asks for. Nothing changes it once it is parsed. */
#pragma once

#include "common/base/strlist.h"
#include "iodemo/process/address.h"
#include "iodemo/process/workload.h"

enum churn_mode {
    CHURN_ORDERLY,
    CHURN_FORCED,
    CHURN_MIXED,
};

enum poison_mode {
    POISON_SPARSE,
    POISON_FULL,
};

enum wireup_mode {
    WIREUP_SOCKADDR,
    WIREUP_ADDRESS,
};

struct given_count {
    bool given;
    uint64_t value;
};

struct server_spec {
    struct address address;
    unsigned connections;
};

/* Times are seconds, and may be infinite. */
struct settings {
    struct strlist argv; /* as typed */

    struct server_spec *servers; /* none on a server */
    size_t server_count, connection_count;
    struct address *sources;
    struct strlist source_texts;
    struct address listen;
    const char *listen_text;
    uint64_t port;
    struct given_count client_id;
    int wireup;

    struct workload_spec workload;
    struct given_count seed;
    uint64_t iterations, window, conn_window, chunk, control_size;
    double read_ratio, run_time, churn;
    int churn_mode;
    bool use_am;

    bool validate, abort_on_corruption;
    int poison;
    const char *dump_dir;

    double connect_timeout, timeout, retry_interval, stall_time, exit_time;
    uint64_t retries;
    bool keep_on_timeout;

    int memory;
    uint64_t cuda_device, extra_buffers, progress_calls;
    bool preregister, sleep_on_events, poll_only;

    uint64_t max_payload, max_connections, max_window, max_memory;

    double report_interval;
    const char *events;
    bool per_conn_reports, verbose, human_time, info, info_json;
};

static inline bool settings_is_client(const struct settings *settings)
{
    return settings->server_count;
}

/* Long enough to mean never, and short enough to add to a clock. */
#define FOREVER_NS (UINT64_C(1) << 62)

static inline uint64_t seconds_to_ns(double seconds)
{
    return seconds * 1e9 < (double)FOREVER_NS ? (uint64_t)(seconds * 1e9) : FOREVER_NS;
}
