#include "iodemo/process/settings.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/options/options.h"
#include "common/options/units.h"
#include "iodemo/memory/memory.h"
#include "iodemo/verify/pattern.h"
#include "iodemo/verify/wire.h"

#define MOST_CONNECTIONS (1 << 20)
#define MOST_IN_FLIGHT (1 << 20)

static bool parse_given(const char *text, void *field, struct error *error)
{
    struct given_count *count = field;

    return count->given = units_parse_count(text, &count->value, error);
}

static const char *const arrivals[] = {"fixed", "poisson", NULL};
static const char *const churn_modes[] = {"orderly", "forced", "mixed", NULL};
static const char *const wireup_modes[] = {"sockaddr", "address", NULL};
static const char *const poison_modes[] = {"sparse", "full", NULL};

#define AT(field) offsetof(struct settings, field)
#define HEADING(title) .type = OPTION_HEADING, .help = (title)

static const struct option_row rows[] = {
    {HEADING("Connections")},
    {"port", 'p', OPTION_COUNT, AT(port), "PORT", "1337", "Port, where an address has none", 1,
     UINT16_MAX},
    {"listen", 0, OPTION_TEXT, AT(listen_text), "ADDR", "0.0.0.0", "The server's own address"},
    {"source", 'I', OPTION_LIST, AT(source_texts), "ADDR", NULL,
     "The client's own address; several are dealt over the connections in turn"},
    {"client-id", 'C', OPTION_CUSTOM, AT(client_id), "N", NULL,
     "Sent with each connection request; the server logs it", .parse = parse_given},
    {"am", 'A', OPTION_FLAG, AT(use_am), .help = "Use active messages, not tag matching"},
    {"wireup", 0, OPTION_CHOICE, AT(wireup), "MODE", "sockaddr",
     "Connect by socket address (sockaddr), or by swapping worker addresses (address); both sides "
     "must agree",
     .choices = wireup_modes},

    {HEADING("Load")},
    {"operations", 'o', OPTION_CUSTOM, AT(workload.read_share), "LIST", "write",
     "read, write, or read,write to pick at random", .parse = workload_parse_operations},
    {"read-ratio", 0, OPTION_NUMBER, AT(read_ratio), "SHARE", NULL,
     "The share of reads, from 0 to 1, in place of -o", 0, 1},
    {"size", 'd', OPTION_CUSTOM, AT(workload.sizes), "SIZES", "4096",
     "Payload size: N, MIN:MAX, log:MIN:MAX, or a list with weights such as 512@9,64K:1M@1",
     .parse = workload_parse_sizes},
    {"iterations", 'i', OPTION_COUNT, AT(iterations), "N", "1000",
     "Operations to complete; 0 is endless"},
    {"run-time", 'l', OPTION_TIME, AT(run_time), "TIME", "inf", "The client's time limit", 1e-9},
    {"window", 'w', OPTION_COUNT, AT(window), "N", "16",
     "Operations in flight, not counting those of stalled connections", 1, MOST_IN_FLIGHT},
    {"conn-window", 'a', OPTION_COUNT, AT(conn_window), "N", "16",
     "Operations in flight on one connection", 1, MOST_IN_FLIGHT},
    {"chunk", 'k', OPTION_SIZE, AT(chunk), "SIZE", NULL,
     "Send payloads in chunks of this size; ignored with -A", 1},
    {"control-size", 'r', OPTION_SIZE, AT(control_size), "SIZE", "256", "Size of control messages",
     WIRE_HEADER_SIZE, WIRE_MAX_CONTROL},
    {"rate", 0, OPTION_NUMBER, AT(workload.rate), "N", NULL,
     "Start N operations a second; latency counts from the intended start", 1e-3, 1e9},
    {"arrival", 0, OPTION_CHOICE, AT(workload.arrival), "KIND", "fixed",
     "Spacing under --rate: fixed or poisson", .choices = arrivals},
    {"churn", 0, OPTION_TIME, AT(churn), "TIME", "inf",
     "Close and reopen each connection after this long, on average", 1e-3},
    {"churn-mode", 0, OPTION_CHOICE, AT(churn_mode), "MODE", "orderly",
     "orderly, forced (in mid-transfer) or mixed", .choices = churn_modes},
    {"seed", 's', OPTION_CUSTOM, AT(seed), "N", NULL,
     "Random seed; the same seed gives the same operations", .parse = parse_given},

    {HEADING("Validation")},
    {"validate", 'q', OPTION_FLAG, AT(validate), .help = "Fill and verify every byte"},
    {"poison", 0, OPTION_CHOICE, AT(poison), "MODE", "sparse",
     "How much of a used buffer to overwrite: sparse or full", .choices = poison_modes},
    {"dump-dir", 0, OPTION_TEXT, AT(dump_dir), "DIR", NULL,
     "Where the buffers of a mismatch go; otherwise beside --events, or here"},
    {"abort-on-corruption", 0, OPTION_FLAG, AT(abort_on_corruption),
     .help = "Abort for a core file, in place of exit 4"},

    {HEADING("Deadlines")},
    {"connect-timeout", 'n', OPTION_TIME, AT(connect_timeout), "TIME", "20",
     "For one attempt to connect", 1e-9},
    {"timeout", 't', OPTION_TIME, AT(timeout), "TIME", "50", "For one operation", 1e-9},
    {"retries", 'c', OPTION_COUNT, AT(retries), "N", "inf",
     "Give up after N failures in a row to connect or listen"},
    {"retry-interval", 'y', OPTION_TIME, AT(retry_interval), "TIME", "5", "Pause between them"},
    {"keep-on-timeout", 'D', OPTION_FLAG, AT(keep_on_timeout),
     .help = "Keep a connection that timed out, for a debugger"},
    {"stall-time", 0, OPTION_TIME, AT(stall_time), "TIME", "250ms",
     "A connection that completes nothing for this long is stalled", 1e-3},
    {"exit-time", 0, OPTION_TIME, AT(exit_time), "TIME", "3",
     "The longest that an orderly end may take", 0.1, 3600},

    {HEADING("Memory and progress")},
    {"memory", 'm', OPTION_CHOICE, AT(memory), "TYPE", "host", "host, cuda or cuda-managed",
     .choices = memory_names},
    {"cuda-device", 0, OPTION_COUNT, AT(cuda_device), "N", "0", "The GPU to use", 0, 1023},
    {"preregister", 'z', OPTION_FLAG, AT(preregister),
     .help = "Register buffers up front, and pass the memory handle"},
    {"extra-buffers", 'b', OPTION_COUNT, AT(extra_buffers), "N", "0",
     "Rotate through N more buffers, to defeat caches", 0, MOST_IN_FLIGHT},
    {"event-driven", 'e', OPTION_FLAG, AT(sleep_on_events),
     .help = "Sleep on events at once; otherwise poll while there is traffic"},
    {"progress-calls", 'L', OPTION_COUNT, AT(progress_calls), "N", "1",
     "Most consecutive progress calls", 1, 1e6},

    {HEADING("Limits")},
    {"max-payload", 0, OPTION_SIZE, AT(max_payload), "SIZE", "1G",
     "The largest payload that a server takes", 1, (double)WORKLOAD_MAX_SIZE},
    {"max-connections", 0, OPTION_COUNT, AT(max_connections), "N", "65536",
     "Connections to a server", 1, MOST_CONNECTIONS},
    {"max-window", 0, OPTION_COUNT, AT(max_window), "N", "4096",
     "The largest -a that a server takes", 1, MOST_IN_FLIGHT},
    {"max-memory", 0, OPTION_SIZE, AT(max_memory), "SIZE", "8G", "All buffers together", 4 << 20,
     0x1p50},

    {HEADING("Output")},
    {"report-interval", 'P', OPTION_TIME, AT(report_interval), "TIME", "1",
     "Between reports; 0 leaves only the last"},
    {"events", 0, OPTION_TEXT, AT(events), "FILE", NULL, "Append JSON records to this file"},
    {"per-connection", 'V', OPTION_FLAG, AT(per_conn_reports), .help = "Report each connection"},
    {"verbose", 'v', OPTION_FLAG, AT(verbose), .help = "Log each operation"},
    {"human-time", 'H', OPTION_FLAG, AT(human_time), .help = "Stamp lines with the local time"},
    {"info", 0, OPTION_FLAG, AT(info),
     .help = "Print the UCX library, transports, memory types and vector path"},
    {"info-json", 0, OPTION_FLAG, AT(info_json), .help = "The same, as JSON"},
};

static const struct option_table table = {
    "[OPTION]... [HOST[:PORT[:COUNT]]]...",
    "Drives reads and writes over UCP. With addresses it is a client, which opens COUNT\n"
    "connections to each; with none it is a server. Write an IPv6 address as [::1]:1337.\n"
    "The server has no authentication: run it on a network that you trust.",
    "A TIME is seconds, inf, or has a unit: h, m, s, ms, us, ns. A SIZE may end in K, M, G or T.\n"
    "Exit status: 0 done, 1 failed, 2 bad usage or set-up, 3 output was lost, 4 data corruption.",
    rows,
    ARRAY_SIZE(rows),
};

static void parse_addresses(char **operands, size_t count, struct settings *settings)
{
    struct error error;

    settings->servers = xcalloc(count, sizeof(*settings->servers));
    settings->server_count = count;
    for (size_t i = 0; i < count; i++) {
        struct server_spec *server = &settings->servers[i];

        if (!address_parse(operands[i], settings->port, &server->address, &server->connections,
                           &error))
            die(EXIT_USAGE, "server address '%s': %s", operands[i], error.text);
        settings->connection_count += server->connections;
    }
    if (settings->connection_count > MOST_CONNECTIONS)
        die(EXIT_USAGE, "the addresses ask for more than %d connections", MOST_CONNECTIONS);

    settings->sources = xcalloc(settings->source_texts.count, sizeof(*settings->sources));
    for (size_t i = 0; i < settings->source_texts.count; i++) {
        if (!address_parse(settings->source_texts.items[i], 0, &settings->sources[i], NULL, &error))
            die(EXIT_USAGE, "-I (--source): %s", error.text);
    }
    if (!address_parse(settings->listen_text, settings->port, &settings->listen, NULL, &error))
        die(EXIT_USAGE, "--listen: %s", error.text);
}

void settings_parse(int argc, char **argv, struct settings *settings)
{
    *settings = (struct settings){
        .argv = xcalloc(argc + 1, sizeof(*argv)),
        .seed.value = (uint32_t)(time(NULL) ^ (uint64_t)getpid() << 12),
        .chunk = PATTERN_NO_CHUNKS,
        .read_ratio = -1,
    };
    memcpy(settings->argv, argv, argc * sizeof(*argv));

    int first = options_parse(&table, argc, argv, settings);

    parse_addresses(argv + first, argc - first, settings);
    if (settings->read_ratio >= 0)
        settings->workload.read_share = settings->read_ratio;
    if (!settings->iterations)
        settings->iterations = UNITS_ENDLESS;
    if (settings->report_interval > 0 && settings->report_interval < 1e-3)
        die(EXIT_USAGE, "-P (--report-interval): give 0, or at least 1ms");
    if (!settings_is_client(settings))
        return;
    if (settings->use_am)
        settings->chunk = PATTERN_NO_CHUNKS;
    if ((settings->workload.sizes.max - 1) / settings->chunk >= WIRE_MAX_CHUNKS)
        die(EXIT_USAGE, "-k (--chunk): the largest -d would take more than the limit of %d chunks",
            WIRE_MAX_CHUNKS);
}

void settings_free(struct settings *settings)
{
    free(settings->argv);
    free(settings->servers);
    free(settings->sources);
    strlist_free(&settings->source_texts);
}
