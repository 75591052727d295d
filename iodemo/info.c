#include "iodemo/info.h"

#include <limits.h>

#include "iodemo/memory/memory.h"
#include "iodemo/process/log.h"
#include "iodemo/ucx/poller.h"
#include "iodemo/ucx/ucx.h"
#include "iodemo/verify/vector.h"

/* Those that UCX supports here, whether or not the plug-in is there. */
static json_t *memory_types(const struct settings *settings)
{
    json_t *list = json_array();
    struct poller poller;

    poller_open(&poller, settings, UCP_FEATURE_TAG);
    for (int type = 0; memory_names[type]; type++) {
        if (poller.memory_types & UCS_BIT(memory_ucx_types[type]))
            json_array_append_new(list, json_string(memory_names[type]));
    }
    poller_close(&poller);
    ucp_cleanup(poller.context);
    return list;
}

int info_print(const struct settings *settings)
{
    json_t *transports = ucx_host_transports();

    /* UCX logs to stdout too, so each part is printed only once it has been gathered. */
    if (!settings->info_json) {
        printf("io_demo:       %s\nUCX version:   %s\nUCX library:   %s\nVector path:   %s\n"
               "Transports:   ",
               IODEMO_VERSION, ucp_get_version_string(), ucx_path(), vector_best->name);
        FOR_EACH_ITEM(item, transports)
            printf(" %s/%s", field_text(item, "transport"), field_text(item, "device"));
        putchar('\n');
    }

    json_t *types = memory_types(settings);
    json_auto_t *info =
        json_pack("{ss ss so ss so so}", "version", IODEMO_VERSION, "ucx_version",
                  ucp_get_version_string(), "ucx_path", text_to_json(ucx_path()), "vector",
                  vector_best->name, "transports", transports, "memory_types", types);

    if (settings->info_json) {
        json_dumpf(info, stdout, JSON_COMPACT);
    } else {
        printf("Memory types: ");
        FOR_EACH_ITEM(item, types)
            printf(" %s", text_of_json(item));
    }
    putchar('\n');
    return EXIT_PASS;
}

static json_t *client_fields(const struct settings *settings)
{
    json_t *servers = json_array();

    for (size_t i = 0; i < settings->server_count; i++)
        json_array_append_new(servers,
                              json_pack("{ss si}", "peer", settings->servers[i].address.text,
                                        "connections", settings->servers[i].connections));
    return json_pack("{ss sb sI so}", "api", settings->use_am ? "am" : "tag", "validate",
                     settings->validate, "seed", (json_int_t)settings->seed.value, "servers",
                     servers);
}

void info_log_start(const struct settings *settings)
{
    bool client = settings_is_client(settings);
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host));

    AUTO_FREE char *command = strlist_join(&settings->argv, " ");
    json_t *fields = json_pack(
        "{ss so si ss ss so so ss ss so* so*}", "role",
        role_names[client ? ROLE_CLIENT : ROLE_SERVER], "host", text_to_json(host), "pid", getpid(),
        "version", IODEMO_VERSION, "ucx_version", ucp_get_version_string(), "ucx_path",
        text_to_json(ucx_path()), "argv", texts_to_json(settings->argv.items), "memory",
        memory_names[settings->memory], "vector", vector_best->name, "interval",
        json_real(settings->report_interval), "stall_time", json_real(settings->stall_time));

    log_demo("Starting io_demo pid %d on %s", getpid(), host);
    log_demo("Command line: %s", command);
    log_demo("UCX library path: %s", ucx_path());
    log_demo("iodemo %s on UCX %s, %s", IODEMO_VERSION, ucp_get_version_string(),
             vector_best->name);
    if (client) {
        log_demo("random seed: %lu", settings->seed.value);
        json_object_update_new(fields, client_fields(settings));
    }
    log_record(RECORD_START, fields);
}
