#include "common/records/gid_move.h"

char *gid_move_describe(const json_t *move)
{
    const char *port = field_text(move, "port"), *new_port = field_text(move, "new_port");
    const char *type = field_text(move, "type");
    bool left = strcmp(port, new_port) != 0;

    return xasprintf("the %s%sGID %s moved from index %lld of %s to index %lld%s%s", type,
                     *type ? " " : "", field_text(move, "gid"), field_integer(move, "index"), port,
                     field_integer(move, "new_index"), left ? " of " : "", left ? new_port : "");
}
