#!/usr/bin/env bats
# GIDs that leave with a link and come back late, elsewhere or never, in a made-up sysfs tree.
# shellcheck disable=SC2154

load ../../lib/injector

SYSFS=/sys/class/infiniband
PORT=$SYSFS/mlx5_0/ports/1

setup() {
    injector_setup
    ip link add roce0 type bridge
    ip link set a0 master roce0
    ip link set roce0 up
    wait_until 10 is_up roce0
    mount -t tmpfs tmpfs /sys/class
    ln -s ../devices/virtual/net /sys/class/net
    "$ROOT/tests/lib/injector_sysfs.sh" $SYSFS mlx5_0 1 roce0/0a00:0001
}

teardown() {
    umount /sys/class
    injector_teardown
}

# put_gid PORT_FOLDER SLOT ADDRESS [INTERFACE]
put_gid() {
    echo "RoCE v2" >"$1/gid_attrs/types/$2"
    echo "${4:-roce0}" >"$1/gid_attrs/ndevs/$2"
    echo "$3" >"$1/gids/$2"
}

# end_fault_without SLOT: undoes the fault that is held, once that GID is gone.
end_fault_without() {
    put_gid $PORT "$1" ::
    kill "$injector"
    wait_for_record events '.state == "reverted"'
}

@test "a GID that returns late and under another index is waited for, and named" {
    hold_fault -i roce0
    end_fault_without 3
    wait_until 10 is_up roce0
    run ! wait_for_record events '.state == "restored"' 2
    put_gid $PORT 7 ::ffff:10.0.0.1
    expect_exit "$injector" 0
    faults_are '.[0] | .state == "restored" and .gids.moved == [{gid: "::ffff:10.0.0.1", type: "RoCE v2",
        interface: "roce0", port: "mlx5_0:1", index: 3, new_port: "mlx5_0:1", new_index: 7}]'
    grep -q 'link roce0: the RoCE v2 GID ::ffff:10.0.0.1 moved from index 3 of mlx5_0:1 to index 7$' log
}

@test "a GID that never returns is a path that did not come back" {
    hold_fault -i roce0 --restore-timeout 2
    end_fault_without 3
    expect_exit "$injector" 3
    faults_are '.[0] | .state == "not_restored" and .gids.moved == [] and .gids.removed[0].index == 3
        and .error == "after 2 s the GID ::ffff:10.0.0.1, at index 3 of mlx5_0:1 before, has not come back"'
}

@test "a GID that is now on another port is back" {
    "$ROOT/tests/lib/injector_sysfs.sh" $SYSFS mlx5_1 1
    hold_fault -i roce0 --restore-timeout 10
    put_gid $SYSFS/mlx5_1/ports/1 2 ::ffff:10.0.0.1
    end_fault_without 3
    expect_exit "$injector" 0
    grep -q 'moved from index 3 of mlx5_0:1 to index 2 of mlx5_1:1$' log
}

@test "the GIDs of a temporary address, and of an interface that has gone, are not waited for" {
    local temporary
    echo 2 >/proc/sys/net/ipv6/conf/roce0/use_tempaddr
    ip address add fd00::1/64 dev roce0 mngtmpaddr nodad
    temporary=$(ip -j address show dev roce0 temporary | jq -er 'first(.[].addr_info[].local // empty)')
    put_gid $PORT 4 "$temporary"
    ip link add visitor link roce0 up type macvlan
    put_gid $PORT 5 ::ffff:10.0.0.9 visitor
    hold_fault --kind exec -i roce0 --restore-timeout 10 \
        --down 'ip -n peer link set b0 down' --up 'ip -n peer link set b0 up'
    ip link delete visitor
    put_gid $PORT 5 ::
    end_fault_without 4
    expect_exit "$injector" 0
    faults_are '.[0].gids.removed | map(.index) == [4, 5]'
}
