/* UCX's inner headers are written for GNU C. */
#define asm __asm__
#define typeof __typeof__

#include "iodemo/ucx/ucx.h"

#include <dlfcn.h>
#include <ucs/config/global_opts.h>
#include <uct/api/uct.h>

#include "common/base/files.h"
#include "common/records/fields.h"

#define MOST_TRANSPORTS 64

const char *ucx_path(void)
{
    Dl_info info;

    /* RTLD_NEXT, since a program's own reference to a function may be a stub inside it. */
    return dladdr(dlsym(RTLD_NEXT, "ucp_get_version_string"), &info) ? info.dli_fname : "unknown";
}

static void add_transport(json_t *list, const char *transport, const char *device)
{
    json_auto_t *entry = json_pack("{ssss}", "transport", transport, "device", device);

    FOR_EACH_ITEM(known, list) {
        if (json_equal(known, entry))
            return;
    }
    json_array_append(list, entry);
}

/* From lines such as "#    lane[1]:  0:tcp/eth0.0 md[0]  -> ...", where ".0" is the path. */
static json_t *printed_transports(ucp_ep_h ep)
{
    struct memory_file file;
    json_t *list = json_array();

    ucp_ep_print_info(ep, memory_file_open(&file));

    AUTO_FREE char *text = memory_file_close(&file);

    for (const char *at = text; (at = strstr(at, "lane[")); at++) {
        char transport[32], device[128], *path;

        if (sscanf(at, "lane[%*[0-9]]: %*[0-9]:%31[^/]/%127s", transport, device) == 2 &&
            (path = strrchr(device, '.'))) {
            *path = '\0';
            add_transport(list, transport, device);
        }
    }
    return list;
}

json_t *ucx_endpoint_transports(ucp_ep_h ep)
{
    /* ucp_ep_attr_t as of UCX 1.14, spelled out so that a build against 1.13 can ask too. */
    struct ep_transport {
        const char *name, *device;
    } entries[MOST_TRANSPORTS] = {0};
    union {
        ucp_ep_attr_t attr;
        struct {
            uint64_t field_mask;
            char name[UCP_ENTITY_NAME_MAX];
            struct sockaddr_storage local, remote;
            struct ep_transport *entries;
            unsigned count;
            size_t entry_size;
        } v14;
    } query = {.v14 = {.field_mask = UCS_BIT(3),
                       .entries = entries,
                       .count = MOST_TRANSPORTS,
                       .entry_size = sizeof(entries[0])}};

    /* 1.13 ignores the field, and returns UCS_OK. */
    if (ucp_ep_query(ep, &query.attr) != UCS_OK || !entries[0].name)
        return printed_transports(ep);

    json_t *list = json_array();

    for (unsigned i = 0; i < query.v14.count; i++) {
        /* The connection manager's lane has no device, and carries no data. */
        if (entries[i].name && entries[i].device && *entries[i].device)
            add_transport(list, entries[i].name, entries[i].device);
    }
    return list;
}

typedef void domain_visitor(uct_md_h domain, void *argument);

static void visit_component(uct_component_h component, const char *only, domain_visitor *visit,
                            void *argument)
{
    uct_component_attr_t attr = {UCT_COMPONENT_ATTR_FIELD_NAME |
                                 UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT};
    uct_md_config_t *config;
    uct_md_h domain;

    if (uct_component_query(component, &attr) != UCS_OK || !attr.md_resource_count ||
        (only && strcmp(attr.name, only) != 0) ||
        uct_md_config_read(component, NULL, NULL, &config) != UCS_OK)
        return;
    attr.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES;
    attr.md_resources = xcalloc(attr.md_resource_count, sizeof(*attr.md_resources));
    if (uct_component_query(component, &attr) != UCS_OK)
        attr.md_resource_count = 0;
    for (unsigned i = 0; i < attr.md_resource_count; i++) {
        if (uct_md_open(component, attr.md_resources[i].md_name, config, &domain) == UCS_OK) {
            visit(domain, argument);
            uct_md_close(domain);
        }
    }
    free(attr.md_resources);
    uct_config_release(config);
}

/* Visits the memory domains of one component, or of all if `only` is NULL. */
static void visit_domains(const char *only, domain_visitor *visit, void *argument)
{
    uct_component_h *components;
    unsigned count;

    if (uct_query_components(&components, &count) != UCS_OK)
        return;
    for (unsigned i = 0; i < count; i++)
        visit_component(components[i], only, visit, argument);
    uct_release_component_list(components);
}

static void list_transports(uct_md_h domain, void *list)
{
    uct_tl_resource_desc_t *resources;
    unsigned count;

    if (uct_md_query_tl_resources(domain, &resources, &count) != UCS_OK)
        return;
    for (unsigned i = 0; i < count; i++)
        add_transport(list, resources[i].tl_name, resources[i].dev_name);
    uct_release_tl_resource_list(resources);
}

json_t *ucx_host_transports(void)
{
    json_t *list = json_array();

    visit_domains(NULL, list_transports, list);
    return list;
}

static void read_tcp_settings(uct_md_h domain, void *unused)
{
    uct_iface_config_t *config;

    if (uct_md_iface_config_read(domain, "tcp", NULL, NULL, &config) == UCS_OK)
        uct_config_release(config);
}

void ucx_set_defaults(uint64_t descriptors)
{
    char count[24];

    setenv("UCX_CM_REUSEADDR", "y", false);

    /* UCX warns of a variable that nothing has read, as this one is when TCP is not in use. */
    setenv("UCX_TCP_CONN_NB", "y", false);
    visit_domains("tcp", read_tcp_settings, NULL);

    /* Only releases that have this limit know its name. */
    snprintf(count, sizeof(count), "%lu", descriptors);
    if (!getenv("UCX_ASYNC_MAX_EVENTS"))
        ucs_global_opts_set_value("ASYNC_MAX_EVENTS", count);
}
