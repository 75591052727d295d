/* Takes an interface down and up through netlink. */
#include "injector/faults/net_path.h"

static json_t *plan(const struct injection *injection, struct error *error)
{
    return net_path_plan(injection->target, true, error);
}

static enum poll_result apply(struct injection *injection, struct error *error)
{
    int why = link_set_up(net_path_index(injection), false);

    return why ? poll_failed(error, "cannot take it down: %s", strerror(why)) : POLL_DONE;
}

static enum poll_result revert(struct injection *injection, struct error *error)
{
    int why = link_set_up(net_path_index(injection), true);

    if (why && why != ENODEV)
        return poll_failed(error, "cannot bring it up: %s", strerror(why));
    net_path_put_back(injection, error);
    return POLL_DONE;
}

static bool purge(int index, struct error *error)
{
    int why = link_set_up(index, true);

    return !why || error_set(error, "cannot bring it up: %s", strerror(why));
}

const struct fault_ops link_ops = {
    .needs_net_admin = true,
    .plan = plan,
    .apply = apply,
    .confirm = net_path_is_down,
    .revert = revert,
    .restored = net_path_is_restored,
    .purge = purge,
};
