/*
 * Takes an interface down and up through netlink. For a bond it takes the members, since RDMA
 * traffic goes on through those while the bond's own interface is down.
 */
#include "injector/faults/net_path.h"

static json_t *plan(const struct injection *injection, struct error *error)
{
    return net_path_plan(injection, true, error);
}

static enum poll_result apply(struct injection *injection, struct error *error)
{
    return net_path_set_down(injection, error) ? POLL_DONE : POLL_FAILED;
}

static enum poll_result revert(struct injection *injection, struct error *error)
{
    if (!net_path_set_up(injection, error))
        return POLL_FAILED;
    net_path_put_back(injection);
    return POLL_DONE;
}

static bool purge(int index, struct error *error)
{
    int why = link_set_up(index, true);

    return !why || error_set(error, "cannot bring it up: %s", strerror(why));
}

const struct fault_ops link_ops = {
    .needs_net_admin = true,
    .cuts_links = true,
    .plan = plan,
    .apply = apply,
    .confirm = net_path_is_down,
    .revert = revert,
    .restored = net_path_is_restored,
    .purge = purge,
};
