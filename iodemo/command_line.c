#include "iodemo/command_line.h"

#include <sys/param.h>
#include <time.h>

#include "common/options/options.h"
#include "common/options/units.h"
#include "iodemo/memory/buffer.h"
#include "iodemo/memory/memory.h"
#include "iodemo/verify/wire.h"

#define MOST_CONNECTIONS (1 << 20)
#define MOST_IN_FLIGHT (1 << 20)

static bool parse_given(const char *text, void *field, struct error *error)
{
    struct given_count *count = field;

    count->given = true;
    return units_parse_count(text, &count->value, error);
}

static const char *const arrivals[] = {
    [ARRIVAL_FIXED] = "fixed", [ARRIVAL_POISSON] = "poisson", NULL};
static const char *const churn_modes[] = {
    [CHURN_ORDERLY] = "orderly", [CHURN_FORCED] = "forced", [CHURN_MIXED] = "mixed", NULL};
static const char *const wireup_modes[] = {
    [WIREUP_SOCKADDR] = "sockaddr", [WIREUP_ADDRESS] = "address", NULL};
static const char *const poison_modes[] = {
    [POISON_SPARSE] = "sparse", [POISON_FULL] = "full", NULL};

#define FIELD(its_type, member) .type = (its_type), .offset = offsetof(struct settings, member)

static const struct option_row rows[] = {
    {.type = OPTION_HEADING, .help = "Connections"},
    {FIELD(OPTION_COUNT, port), .name = "port", .letter = 'p', .value = "PORT", .initial = "1337",
     .min = 1, .max = UINT16_MAX, .help = "Port, where an address has none"},
    {FIELD(OPTION_TEXT, listen_text), .name = "listen", .value = "ADDR", .initial = "0.0.0.0",
     .help = "The server's own address"},
    {FIELD(OPTION_LIST, source_texts), .name = "source", .letter = 'I', .value = "ADDR",
     .help = "The client's own address; several are dealt over the connections in turn"},
    {FIELD(OPTION_CUSTOM, client_id), .name = "client-id", .letter = 'C', .value = "N",
     .parse = parse_given, .help = "Sent with each connection request; the server logs it"},
    {FIELD(OPTION_FLAG, use_am), .name = "am", .letter = 'A',
     .help = "Use active messages, not tag matching"},
    {FIELD(OPTION_CHOICE, wireup), .name = "wireup", .value = "MODE", .initial = "sockaddr",
     .choices = wireup_modes,
     .help = "Connect by socket address (sockaddr), or by swapping worker addresses (address); "
             "both sides must agree"},

    {.type = OPTION_HEADING, .help = "Load"},
    {FIELD(OPTION_CUSTOM, workload.shares), .name = "operations", .letter = 'o', .value = "LIST",
     .initial = "write", .parse = workload_parse_operations,
     .help = "read, write, or read,write to pick at random"},
    {FIELD(OPTION_NUMBER, read_ratio), .name = "read-ratio", .value = "SHARE", .max = 1,
     .help = "The share of reads, from 0 to 1, in place of -o"},
    {FIELD(OPTION_CUSTOM, workload.sizes), .name = "size", .letter = 'd', .value = "SIZES",
     .initial = "4096", .parse = workload_parse_sizes,
     .help =
         "Payload size: N, MIN:MAX, log:MIN:MAX, or a list with weights such as 512@9,64K:1M@1"},
    {FIELD(OPTION_COUNT, iterations), .name = "iterations", .letter = 'i', .value = "N",
     .initial = "1000", .help = "Operations to complete; 0 is endless"},
    {FIELD(OPTION_TIME, run_time), .name = "run-time", .letter = 'l', .value = "TIME",
     .initial = "inf", .min = 1e-9, .help = "The client's time limit"},
    {FIELD(OPTION_COUNT, window), .name = "window", .letter = 'w', .value = "N", .initial = "16",
     .min = 1, .max = MOST_IN_FLIGHT,
     .help = "Operations in flight, not counting those of stalled connections"},
    {FIELD(OPTION_COUNT, conn_window), .name = "conn-window", .letter = 'a', .value = "N",
     .initial = "16", .min = 1, .max = MOST_IN_FLIGHT,
     .help = "Operations in flight on one connection"},
    {FIELD(OPTION_SIZE, chunk), .name = "chunk", .letter = 'k', .value = "SIZE", .min = 1,
     .help = "Send payloads in chunks of this size; ignored with -A"},
    {FIELD(OPTION_SIZE, control_size), .name = "control-size", .letter = 'r', .value = "SIZE",
     .initial = "256", .min = WIRE_HEADER_SIZE, .max = WIRE_MAX_CONTROL,
     .help = "Size of control messages"},
    {FIELD(OPTION_NUMBER, workload.rate), .name = "rate", .value = "N", .min = 1e-3, .max = 1e9,
     .help = "Start N operations a second; latency counts from the intended start"},
    {FIELD(OPTION_CHOICE, workload.arrival), .name = "arrival", .value = "KIND", .initial = "fixed",
     .choices = arrivals, .help = "Spacing under --rate: fixed or poisson"},
    {FIELD(OPTION_TIME, churn), .name = "churn", .value = "TIME", .initial = "inf", .min = 1e-3,
     .help = "Close and reopen each connection after this long, on average"},
    {FIELD(OPTION_CHOICE, churn_mode), .name = "churn-mode", .value = "MODE", .initial = "orderly",
     .choices = churn_modes, .help = "orderly, forced (in mid-transfer) or mixed"},
    {FIELD(OPTION_CUSTOM, seed), .name = "seed", .letter = 's', .value = "N", .parse = parse_given,
     .help = "Random seed; the same seed gives the same operations"},

    {.type = OPTION_HEADING, .help = "Validation"},
    {FIELD(OPTION_FLAG, validate), .name = "validate", .letter = 'q',
     .help = "Fill and verify every byte"},
    {FIELD(OPTION_CHOICE, poison), .name = "poison", .value = "MODE", .initial = "sparse",
     .choices = poison_modes, .help = "How much of a used buffer to overwrite: sparse or full"},
    {FIELD(OPTION_TEXT, dump_dir), .name = "dump-dir", .value = "DIR",
     .help = "Where the buffers of a mismatch go; otherwise beside --events, or here"},
    {FIELD(OPTION_FLAG, abort_on_corruption), .name = "abort-on-corruption",
     .help = "Abort for a core file, in place of exit 4"},

    {.type = OPTION_HEADING, .help = "Deadlines"},
    {FIELD(OPTION_TIME, connect_timeout), .name = "connect-timeout", .letter = 'n', .value = "TIME",
     .initial = "20", .min = 1e-9, .help = "For one attempt to connect"},
    {FIELD(OPTION_TIME, timeout), .name = "timeout", .letter = 't', .value = "TIME",
     .initial = "50", .min = 1e-9, .help = "For one operation"},
    {FIELD(OPTION_COUNT, retries), .name = "retries", .letter = 'c', .value = "N", .initial = "inf",
     .help = "Give up after N failures in a row to connect or listen"},
    {FIELD(OPTION_TIME, retry_interval), .name = "retry-interval", .letter = 'y', .value = "TIME",
     .initial = "5", .help = "Pause between them"},
    {FIELD(OPTION_FLAG, keep_on_timeout), .name = "keep-on-timeout", .letter = 'D',
     .help = "Keep a connection that timed out, for a debugger"},
    {FIELD(OPTION_TIME, stall_time), .name = "stall-time", .value = "TIME", .initial = "250ms",
     .min = 1e-3, .help = "A connection that completes nothing for this long is stalled"},
    {FIELD(OPTION_TIME, exit_time), .name = "exit-time", .value = "TIME", .initial = "3",
     .min = 0.1, .max = 3600, .help = "The longest that an orderly end may take"},

    {.type = OPTION_HEADING, .help = "Memory and progress"},
    {FIELD(OPTION_CHOICE, memory), .name = "memory", .letter = 'm', .value = "TYPE",
     .initial = "host", .choices = memory_names, .help = "host, cuda or cuda-managed"},
    {FIELD(OPTION_COUNT, cuda_device), .name = "cuda-device", .value = "N", .initial = "0",
     .max = 1023, .help = "The GPU to use"},
    {FIELD(OPTION_FLAG, preregister), .name = "preregister", .letter = 'z',
     .help = "Register buffers up front, and pass the memory handle"},
    {FIELD(OPTION_COUNT, extra_buffers), .name = "extra-buffers", .letter = 'b', .value = "N",
     .initial = "0", .max = MOST_IN_FLIGHT,
     .help = "Rotate through N more buffers, to defeat caches"},
    {FIELD(OPTION_FLAG, sleep_on_events), .name = "event-driven", .letter = 'e',
     .help = "Sleep on events at once; otherwise poll while there is traffic"},
    {FIELD(OPTION_FLAG, poll_only), .name = "poll",
     .help = "Do without UCP_FEATURE_WAKEUP, to get the lanes that a polling program gets"},
    {FIELD(OPTION_COUNT, progress_calls), .name = "progress-calls", .letter = 'L', .value = "N",
     .initial = "1", .min = 1, .max = 1e6, .help = "Most consecutive progress calls"},

    {.type = OPTION_HEADING, .help = "Limits"},
    {FIELD(OPTION_SIZE, max_payload), .name = "max-payload", .value = "SIZE", .initial = "1G",
     .min = 1, .max = (double)WORKLOAD_MAX_SIZE, .help = "The largest payload that a server takes"},
    {FIELD(OPTION_COUNT, max_connections), .name = "max-connections", .value = "N",
     .initial = "65536", .min = 1, .max = MOST_CONNECTIONS, .help = "Connections to a server"},
    {FIELD(OPTION_COUNT, max_window), .name = "max-window", .value = "N", .initial = "4096",
     .min = 1, .max = MOST_IN_FLIGHT, .help = "The largest -a that a server takes"},
    {FIELD(OPTION_SIZE, max_memory), .name = "max-memory", .value = "SIZE", .initial = "8G",
     .min = 4 << 20, .max = 0x1p50, .help = "All buffers together"},

    {.type = OPTION_HEADING, .help = "Output"},
    {FIELD(OPTION_TIME, report_interval), .name = "report-interval", .letter = 'P', .value = "TIME",
     .initial = "1", .help = "Between reports; 0 leaves only the last"},
    {FIELD(OPTION_TEXT, events), .name = "events", .value = "FILE",
     .help = "Append JSON records to this file"},
    {FIELD(OPTION_FLAG, per_conn_reports), .name = "per-connection", .letter = 'V',
     .help = "Report each connection"},
    {FIELD(OPTION_FLAG, verbose), .name = "verbose", .letter = 'v', .help = "Log each operation"},
    {FIELD(OPTION_FLAG, human_time), .name = "human-time", .letter = 'H',
     .help = "Stamp lines with the local time"},
    {FIELD(OPTION_FLAG, info), .name = "info",
     .help = "Print the UCX library, transports, memory types and vector path"},
    {FIELD(OPTION_FLAG, info_json), .name = "info-json", .help = "The same, as JSON"},
};

static const struct option_table table = {
    .usage = "[OPTION]... [HOST[:PORT[:COUNT]]]...",
    .summary =
        "Drives reads and writes over UCP. With addresses it is a client, which opens COUNT\n"
        "connections to each; with none it is a server. Write an IPv6 address as [::1]:1337.\n"
        "The server has no authentication: run it on a network that you trust.",
    .closing =
        "A TIME is seconds, inf, or has a unit: d, h, m, s, ms, us, ns. A SIZE may end in K, M, G, "
        "T.\nExit status: 0 done, 1 failed, 2 bad usage or set-up, 3 output was lost, 4 data "
        "corruption.",
    .rows = rows,
    .count = ARRAY_SIZE(rows),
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

void command_line_parse(int argc, char **argv, struct settings *settings)
{
    *settings = (struct settings){
        .seed.value = (uint32_t)(time(NULL) ^ (uint64_t)getpid() << 12),
        .chunk = PATTERN_NO_CHUNKS,
        .read_ratio = -1,
    };
    for (int i = 0; i < argc; i++)
        strlist_add(&settings->argv, argv[i]);

    int first = options_parse(&table, argc, argv, settings);

    parse_addresses(argv + first, argc - first, settings);
    if (settings->read_ratio >= 0) {
        const double shares[OP_KINDS] = {
            [OP_READ] = settings->read_ratio, [OP_WRITE] = 1 - settings->read_ratio};

        memcpy(settings->workload.shares, shares, sizeof(shares));
    }
    if (!settings->iterations)
        settings->iterations = UNITS_ENDLESS;
    if (settings->report_interval > 0 && settings->report_interval < 1e-3)
        die(EXIT_USAGE, "-P (--report-interval): give 0, or at least 1ms");
    if (settings->poll_only && settings->sleep_on_events)
        die(EXIT_USAGE,
            "--poll leaves -e (--event-driven) no events to sleep on; give one of them");
    if (!settings_is_client(settings))
        return;
    if (settings->use_am)
        settings->chunk = PATTERN_NO_CHUNKS;
    if ((settings->workload.sizes.max - 1) / settings->chunk >= WIRE_MAX_CHUNKS)
        die(EXIT_USAGE, "-k (--chunk): the largest -d would take more than the limit of %d chunks",
            WIRE_MAX_CHUNKS);

    uint64_t in_flight = MIN(settings->window, settings->conn_window * settings->connection_count);

    if (buffer_capacity_for(settings->workload.sizes.max) > settings->max_memory / in_flight)
        die(EXIT_USAGE,
            "-w (--window) operations of the largest -d need more than --max-memory, %lu MiB",
            settings->max_memory >> 20);
}
