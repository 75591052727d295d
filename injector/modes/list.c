/* Shows the interfaces with their RDMA ports. The table is drawn from the same JSON as --json. */
#include <arpa/inet.h>
#include <sys/param.h>

#include "common/records/fields.h"
#include "injector/modes/modes.h"

#define LIST_VERSION 1

enum list_column {
    INTERFACE,
    STATE,
    ADDRESSES,
    PORT,
    PORT_STATE,
    DEVICES,
    GIDS,
    COLUMNS
};

static const char *const titles[] = {
    [INTERFACE] = "INTERFACE", [STATE] = "STATE",           [ADDRESSES] = "ADDRESSES",
    [PORT] = "RDMA PORT",      [PORT_STATE] = "PORT STATE", [DEVICES] = "UCX_NET_DEVICES",
    [GIDS] = "GIDS",
};

static const char *const state_names[] = {
    [LINK_DOWN] = "down",
    [LINK_NO_CARRIER] = "no-carrier",
    [LINK_STARTING] = "no-carrier",
    [LINK_READY] = "up",
};

static json_t *describe_addresses(const struct links *links, const struct link *link)
{
    json_t *addresses = json_array();

    for (size_t i = 0; i < links->address_count; i++) {
        const struct link_address *own = &links->addresses[i];
        char text[INET6_ADDRSTRLEN];

        if (own->index != link->index)
            continue;
        inet_ntop(own->address.ss_family, link_address_bytes(&own->address, &(size_t){0}), text,
                  sizeof(text));
        json_array_append_new(addresses, json_sprintf("%s/%u", text, own->prefix));
    }
    return addresses;
}

static json_t *describe(const struct host *host, const struct link *link)
{
    AUTO_FREE const struct rdma_port **behind = rdma_behind(&host->ports, &host->links, link);
    AUTO_STRLIST names = {0};
    json_t *ports = json_array();

    for (const struct rdma_port **port = behind; *port; port++) {
        strlist_add(&names, (*port)->name);
        json_array_append_new(ports, json_pack("{s:s,s:s,s:i,s:s,s:b,s:o}", "name", (*port)->name,
                                               "device", (*port)->device, "port", (*port)->number,
                                               "state", rdma_state((*port)->path), "software",
                                               (*port)->software, "gids", rdma_gids(*port)));
    }
    if (!names.count)
        strlist_add(&names, link->name);

    AUTO_FREE char *devices = strlist_join(&names, ",");

    return json_pack("{s:o,s:s,s:o,s:o,s:o}", "name", text_to_json(link->name), "state",
                     state_names[link->state], "addresses", describe_addresses(&host->links, link),
                     "ucx_net_devices", text_to_json(devices), "rdma_ports", ports);
}

/* Fills these columns with blanks, down to the longest of them. */
static void pad_columns(struct strlist columns[], enum list_column first, enum list_column last)
{
    size_t rows = 0;

    for (enum list_column c = first; c <= last; c++)
        rows = MAX(rows, columns[c].count);
    for (enum list_column c = first; c <= last; c++) {
        while (columns[c].count < rows)
            strlist_add(&columns[c], "");
    }
}

static void add_rows(struct strlist columns[], const json_t *interface)
{
    strlist_add(&columns[INTERFACE], field_text(interface, "name"));
    strlist_add(&columns[STATE], field_text(interface, "state"));
    strlist_add(&columns[DEVICES], field_text(interface, "ucx_net_devices"));
    field_texts(interface, "addresses", &columns[ADDRESSES]);
    FOR_EACH_ITEM(item, json_object_get(interface, "rdma_ports")) {
        strlist_add(&columns[PORT], field_text(item, "name"));
        strlist_add(&columns[PORT_STATE], field_text(item, "state"));
        FOR_EACH_ITEM(gid, json_object_get(item, "gids"))
            strlist_addf(&columns[GIDS], "%lld %s %s", field_integer(gid, "index"),
                         field_text(gid, "gid"), field_text(gid, "type"));
        pad_columns(columns, PORT, GIDS);
    }
    pad_columns(columns, INTERFACE, GIDS);
}

static void print_table(const json_t *interfaces)
{
    struct strlist columns[COLUMNS] = {0};
    size_t widths[COLUMNS] = {0};

    for (enum list_column c = 0; c < COLUMNS; c++)
        strlist_add(&columns[c], titles[c]);
    FOR_EACH_ITEM(interface, interfaces)
        add_rows(columns, interface);
    for (enum list_column c = 0; c < COLUMNS; c++) {
        for (size_t row = 0; row < columns[c].count; row++)
            widths[c] = MAX(widths[c], strlen(columns[c].items[row]));
    }
    for (size_t row = 0; row < columns[0].count; row++) {
        int owed = 0; /* blanks are printed only once something follows them */

        for (enum list_column c = 0; c < COLUMNS; c++) {
            const char *cell = columns[c].items[row];

            if (*cell) {
                printf("%*s%s", owed, "", cell);
                owed = 0;
            }
            owed += (int)(widths[c] + 2 - strlen(cell));
        }
        putchar('\n');
    }
    for (enum list_column c = 0; c < COLUMNS; c++)
        strlist_free(&columns[c]);
}

enum exit_code mode_list(const struct settings *settings)
{
    const struct schedule *schedule = &settings->schedule;
    json_t *interfaces = json_array();
    json_auto_t *list = json_pack("{s:i,s:o}", "v", LIST_VERSION, "interfaces", interfaces);
    struct host host;
    struct error error;

    if (!host_load(&host, &error))
        die(EXIT_USAGE, "%s", error.text);
    for (size_t i = 0; !schedule->count && i < host.links.count; i++)
        json_array_append_new(interfaces, describe(&host, &host.links.items[i]));
    for (size_t s = 0; s < schedule->count; s++) {
        for (char **name = schedule->steps[s].interfaces.items; name && *name; name++) {
            const struct link *link = host_find(&host, *name, &error);

            if (!link)
                die(EXIT_USAGE, "%s", error.text);
            json_array_append_new(interfaces, describe(&host, link));
        }
    }
    if (settings->json) {
        json_dumpf(list, stdout, JSON_COMPACT);
        putchar('\n');
    } else {
        print_table(interfaces);
    }
    host_free(&host);
    return EXIT_PASS;
}
