#include "injector/host/host.h"

#include "common/options/words.h"

bool host_load(struct host *host, struct error *error)
{
    rdma_load(&host->ports, RDMA_SYSFS);
    return links_load(&host->links, error);
}

void host_free(struct host *host)
{
    links_free(&host->links);
    rdma_free(&host->ports);
}

static void refuse_unknown(const struct host *host, const char *name, struct error *error)
{
    AUTO_FREE const char **names =
        xcalloc(host->links.count + host->ports.count + 1, sizeof(*names));
    size_t count = 0;

    for (size_t i = 0; i < host->links.count; i++)
        names[count++] = host->links.items[i].name;
    for (size_t i = 0; i < host->ports.count; i++)
        names[count++] = host->ports.items[i].name;
    error_format(error, "unknown interface %.64s; the nearest is %s, and --list shows them all",
                 name, words_nearest(names, name));
}

const struct link *host_find(const struct host *host, const char *name, struct error *error)
{
    const struct rdma_port *port = rdma_by_name(&host->ports, name);
    const struct link *link =
        port ? rdma_interface(port, &host->links) : links_by_name(&host->links, name);

    if (!link && port)
        error_format(error, "the RDMA port %s has no interface in this network namespace", name);
    else if (!link)
        refuse_unknown(host, name, error);
    return link;
}
