/* Takes an interface down and up through netlink. */
#include <errno.h>
#include <string.h>

#include "injector/faults/injection.h"
#include "injector/faults/net_path.h"

static json_t *plan(const struct fault *fault, struct error *error)
{
    return json_pack("{s:o}", "path", path_describe(fault->target, true, error));
}

static enum poll_result apply(struct fault *fault, struct error *error)
{
    int why = link_set_up(path_index(fault_path(fault)), false);

    return why ? poll_failed(error, "cannot take it down: %s", strerror(why)) : POLL_DONE;
}

static enum poll_result confirm(struct fault *fault, struct error *error)
{
    return path_is_cut(fault_path(fault), error);
}

static enum poll_result revert(struct fault *fault, struct error *error)
{
    int why = link_set_up(path_index(fault_path(fault)), true);

    if (why && why != ENODEV)
        return poll_failed(error, "cannot bring it up: %s", strerror(why));
    path_put_back(fault_path(fault));
    return POLL_DONE;
}

static enum poll_result restored(struct fault *fault, struct error *error)
{
    return path_is_whole(fault_path(fault), error);
}

const struct fault_ops fault_link_ops = {NULL, plan, apply, confirm, revert, restored};
