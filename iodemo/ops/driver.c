#include "iodemo/ops/driver.h"

const struct op_driver *const op_drivers[OP_KINDS] = {
    [OP_READ] = &read_driver,
    [OP_WRITE] = &write_driver,
};

uint64_t driver_features(const struct settings *settings)
{
    bool client = settings_is_client(settings);

    /* The handshake takes a stream and a read. */
    uint64_t features = UCP_FEATURE_STREAM | op_drivers[OP_READ]->features;

    for (int kind = 0; kind < OP_KINDS; kind++) {
        if (!client || settings->workload.shares[kind] > 0)
            features |= op_drivers[kind]->features;
    }
    if (client)
        features &= ~(uint64_t)(settings->use_am ? UCP_FEATURE_TAG : UCP_FEATURE_AM);
    return features;
}
