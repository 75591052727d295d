#include "iodemo/info.h"

#include <stdio.h>

#include "common/records/fields.h"
#include "iodemo/memory/memory.h"
#include "iodemo/ucx/poller.h"
#include "iodemo/ucx/ucx.h"
#include "iodemo/verify/vector.h"

/* Those that UCX supports here, whether or not the plug-in is there. */
static json_t *memory_types(const struct settings *settings)
{
    json_t *list = json_array();
    struct poller poller;
    struct error error;

    if (!poller_open(&poller, settings, UCP_FEATURE_TAG, &error))
        die(EXIT_USAGE, "%s", error.text);
    for (int type = 0; memory_names[type]; type++) {
        if (poller.memory_types & UCS_BIT(ucx_memory_type(type)))
            json_array_append_new(list, json_string(memory_names[type]));
    }
    poller_close(&poller);
    ucp_cleanup(poller.context);
    return list;
}

int info_print(const struct settings *settings)
{
    json_t *transports = ucx_host_transports(), *item;
    size_t i;

    /* UCX logs to stdout too, so each part is printed only once it has been gathered. */
    if (!settings->info_json) {
        printf("io_demo:       %s\nUCX version:   %s\nUCX library:   %s\nVector path:   %s\n"
               "Transports:   ",
               IODEMO_VERSION, ucp_get_version_string(), ucx_path(), vector_best->name);
        json_array_foreach(transports, i, item)
            printf(" %s/%s", field_text(item, "transport"), field_text(item, "device"));
        putchar('\n');
    }

    json_t *types = memory_types(settings);
    json_t *info =
        json_pack("{ss ss so ss so so}", "version", IODEMO_VERSION, "ucx_version",
                  ucp_get_version_string(), "ucx_path", text_to_json(ucx_path()), "vector",
                  vector_best->name, "transports", transports, "memory_types", types);

    if (settings->info_json) {
        json_dumpf(info, stdout, JSON_COMPACT);
    } else {
        printf("Memory types: ");
        json_array_foreach(types, i, item)
            printf(" %s", json_string_value(item));
    }
    putchar('\n');
    json_decref(info);
    return EXIT_PASS;
}
