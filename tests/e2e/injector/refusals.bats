#!/usr/bin/env bats
# What the injector refuses, its driven mode, and RDMA ports in a made-up sysfs.

# shellcheck source=tests/lib/injector.bash
source "$BATS_TEST_DIRNAME/../../lib/injector.bash"

setup() {
    injector_setup
}

teardown() {
    injector_teardown
    if [[ -n ${port-} ]]; then
        umount /sys/class
    fi
}

carrier_changes() {
    cat /sys/class/net/a[01]/carrier_changes
}

# A bridge stands in for the hardware: no veth is taken for a hardware port's interface.
add_mlx5() {
    ip link add roce0 type bridge
    ip link set a0 master roce0
    ip link set roce0 up
    wait_until 10 is_up roce0
    mount -t tmpfs tmpfs /sys/class
    port=/sys/class/infiniband/mlx5_0/ports/1
    ln -s ../devices/virtual/net /sys/class/net
    "$ROOT/tests/lib/injector_sysfs.sh" /sys/class/infiniband mlx5_0 1 roce0/0a00:0001
}

@test "bad flags and schedules name their cause, and change nothing" {
    before=$(carrier_changes)
    refused "--interfaces is missing"
    refused "unknown interface a7; the nearest is a" -i a0,a7 --initial-delay 0
    refused "unknown interface bond0" downtime=1
    refused "did you mean downtime=?" downtme=1
    refused "neither an option nor KEY=VALUE" a0
    refused "--downtime: 'soon' is not a time" -i a0 --downtime soon
    refused "--initial-delay: a range is" -i a0 --initial-delay 2:1
    refused "--percent is missing" -i a0 --kind loss
    refused "one or the other" -i a0 --schedule '{}'
    refused "only io_run" --schedule '{"faults":[{"kind":"kill"}]}'
    echo '{"faults": [{"interfaces": "a0"}, {"interfaces": "a1", "uptme": 1}]}' >s.json
    refused 's.json: faults[1]: unknown key "uptme"' --schedule s.json
    refused "cannot run no-such-program" "${switch[@]}" --up no-such-program
    refused "unknown placeholder {iface}" "${switch[@]}" --up "true {iface}"
    refused "a0 has no RDMA port" "${switch[@]}" --up "true {rdma_port}"
    refused "no process with pid 4000000" --kind pause --pid 4000000
    refused "one for each interface" -i a0 --probe 10.0.0.2,10.0.1.2
    refused "cannot write /no/such/file" -i a0 --initial-delay 0 --events /no/such/file
    [[ $(carrier_changes) == "$before" ]]
    journal_is_empty
}

@test "--probe is refused where librdmacm finds no route" {
    refused "10.0.0.2" -i a0 --probe 10.0.0.2 --confirm-timeout 0.2
}

@test "without CAP_NET_ADMIN, only exec and pause work" {
    powerless=(setpriv --bounding-set -net_admin --inh-caps -net_admin io_injector)
    run -2 "${powerless[@]}" -i a0
    [[ $output == *"need CAP_NET_ADMIN"* ]]
    "${powerless[@]}" --check "${switch[@]}"
    background sleep 600
    "${powerless[@]}" --kind pause --pid "$pid" --initial-delay 0 --cycles 1 --downtime 1ms
    kill -STOP "$pid"
    wait_until 10 is_stopped "$pid"
    refused "already stopped" --kind pause --pid "$pid"
}

@test "the default route's interface needs --force, and so does a port of its bridge" {
    ip route add default via 10.0.0.2
    refused "a0 carries the default route" -i a0
    refused "a0 carries the default route" -i a0 --kind blackhole
    flap -i a1
    flap -i a0 --force
    ip route delete default

    ip route add default nexthop via 10.0.0.2 nexthop via 10.0.1.2
    refused "a1 carries the default route" -i a1
    ip route delete default

    # In this mode a route names only its next-hop object.
    echo 0 >/proc/sys/net/ipv4/nexthop_compat_mode
    ip nexthop add id 1 via 10.0.0.2 dev a0
    ip nexthop add id 2 group 1
    ip route add default nhid 2
    refused "a0 carries the default route" -i a0 --check
    io_injector -i a1 --check
    ip nexthop flush
    echo 1 >/proc/sys/net/ipv4/nexthop_compat_mode

    ip link add br0 up type bridge
    ip link set a1 master br0
    ip -6 route add default dev br0
    refused "a1 carries the default route" -i a1
}

@test "the SSH connection's interface needs --force, also after sudo has dropped the variable" {
    SSH_CONNECTION="10.0.0.2 50000 10.0.0.1 22" refused "a0 carries your SSH connection" -i a0
    SSH_CONNECTION="10.0.0.2 50000 10.0.0.1 22" flap -i a0 --force
    SSH_CONNECTION="10.0.0.2 50000 10.0.0.1 22" flap -i a1
    # The address is on a0, and the way back to the client is through a1.
    run -2 env SSH_CONNECTION="::ffff:10.0.1.2 50000 ::ffff:10.0.0.1 22" \
        sh -c 'env -u SSH_CONNECTION io_injector --check -i a1; exit'
    [[ $output == *"a1 carries your SSH connection"* ]]
}

@test "SSH is also found over a link-local address that is shared, and over several paths" {
    ip address add fe80::1/64 dev a0 nodad
    ip address add fe80::1/64 dev a1 nodad
    SSH_CONNECTION="fe80::2%a1 50000 fe80::1%a1 22" refused "a1 carries your SSH" -i a1 --check

    ip address add 10.8.0.1/32 dev lo
    ip route add 10.9.0.0/16 nexthop via 10.0.0.2 nexthop via 10.0.1.2
    for name in a0 a1; do
        SSH_CONNECTION="10.9.0.2 50000 10.8.0.1 22" refused "$name carries your SSH" -i "$name" --check
    done
    ip address delete 10.8.0.1/32 dev lo
}

@test "two injectors cannot hold one interface, whatever their journals" {
    hold_fault -i a0
    refused "a0 is held by another io_injector (pid $injector)" -i a1,a0
    refused "a0 is held" -i a0 --journal-dir other
    refused "a0 is held" -i a0 --check
    refused "a0 is held" -i a0 --reset
    io_injector -i a1 --initial-delay 0 --cycles 1 --downtime 1ms
    is_down a0

    # The same name and index in another namespace is another interface.
    unshare --net sh -ec "ip link add a0 index $(</sys/class/net/a0/ifindex) up type veth peer name b0 index 9999
        ip link set b0 up
        io_injector -i a0 --initial-delay 0 --cycles 1 --downtime 1ms"
    is_down a0
    stop_injector 0
}

@test "another user who takes the name of an interface's claim blocks no injector" {
    local listens squatter
    setpriv --reuid 65534 true || skip "a user namespace has only one user"
    for listens in True False; do
        python3 -c "import os, socket, time
os.setuid(65534)
claim = socket.socket(socket.AF_UNIX)
claim.bind(b'\0io_injector/$(</sys/class/net/a0/ifindex)'.ljust(108, b'\0'))
$listens and claim.listen()
print('taken', flush=True)
time.sleep(300)" >"squatter-$listens" 3>&- &
        squatter=$!
        wait_for_line "squatter-$listens" taken
        io_injector -i a0 --check
        hold_fault -i a0
        grep 'warning: another user has the socket @io_injector/' log
        refused "another io_injector holds it" -i a0
        stop_injector 0
        kill "$squatter"
        wait "$squatter" || true
    done
}

@test "the journal is private, and one that others could write is not replayed" {
    umask 0
    hold_fault -i a0
    [[ $(stat -c %a journal journal/* | xargs) == "700 600" ]]
    kill_both
    chmod 777 journal
    refused "writable by other users" --reset
    refused "writable by other users" -i a1
    chmod 700 journal
    chmod 666 journal/*
    run -3 io_injector --reset
    is_down a0
}

@test "the journal follows no symbolic link" {
    mkdir -m 700 journal
    ln -s journal shortcut
    refused "cannot use the journal shortcut" -i a0 --journal-dir shortcut
    hold_fault -i a0
    entry=$(echo journal/*)
    stop_injector 0
    echo precious >victim
    ln -s ../victim "$entry"
    refused "cannot use $PWD/$entry" -i a0
    [[ $(<victim) == precious ]]
}

@test "--check gives every refusal at once, and makes nothing" {
    io_injector --check -i a0,a1 --events events
    ip link set a1 down
    ip route add default via 10.0.0.2
    run -2 io_injector --check -i a0,a1,a9
    [[ ${#lines[@]} == 3 && $output == *"a9"*"default route"*"a1 is already down"* ]]
    [[ ! -e journal && ! -e events ]]
}

@test "driven: each line is a fault, and the end of input undoes the last" {
    background sleep 600
    sleeper=$pid
    start_driven --schedule '{"faults":[{"interfaces":["a0","a1"],"downtime":0.01},{"kind":"pause"}]}'
    refused "a1 is held" -i a1
    order '{"step":0}' '' '{"step":0,"downtime":"20ms","interfaces":["a1"]}' \
        "{\"step\":1,\"downtime\":0.01,\"pid\":$sleeper,\"process\":\"iodemo_h_server_00\"}" \
        '{"step":0,"downtime":"inf","interfaces":["a0"]}' '{"step":0}'
    wait_for_record events '.id == 4 and .state == "confirmed"'
    end_orders
    expect_exit "$injector" 0
    faults_are "map(.target) == [\"a0\", \"a1\", \"a1\", \"pid $sleeper\", \"a0\"]
        and all(.state == \"restored\") and .[3].process == \"iodemo_h_server_00\""
    is_up a0
}

@test "driven: a process that is gone fails its fault, and a bad line ends the injector" {
    start_driven --schedule '{"faults":[{"interfaces":"a0"},{"kind":"pause"}]}'
    order '{"step":1,"pid":4000000}' '{"step":0,"interfaces":["a1"]}'
    expect_exit "$injector" 2
    faults_are 'length == 1 and .[0].state == "not_applied" and .[0].target == "pid 4000000"'
    has_record events '.type == "error" and (.message | test("stdin:2: .*a1 is not one of"))'
}

@test "driven: 1 MiB of waiting lines ends it, and the fault under way is undone" {
    start_driven -i a0
    order '{"step":0,"downtime":"inf"}'
    wait_for_record events '.state == "confirmed"'
    head -c $((1 << 20)) /dev/zero | tr '\0' '\n' >&"$orders"
    expect_exit "$injector" 2
    faults_are 'length == 1 and .[0].state == "restored"'
    has_record events '.type == "error" and .message == "stdin: more than 1 MiB is waiting"'
}

@test "records on stdout are not mixed with progress lines" {
    io_injector -i a0 --initial-delay 0 --cycles 1 --downtime 1ms --events /dev/stdout 2>log | cat >events
    faults_are '.[0].state == "restored"'
    grep -q "Put it up" log
}

@test "waiting for the reader of a pipe can be interrupted" {
    mkfifo pipe
    background io_injector -i a0 --initial-delay 0 --events pipe >log 2>&1
    wait_until 10 grep -q @io_injector/ /proc/net/unix
    kill "$pid"
    expect_exit "$pid" 2
    grep -q "nothing reads the pipe" log
}

@test "--list shows each interface with its RDMA port" {
    add_mlx5
    ip link set a1 down
    run -0 io_injector --list
    [[ $(grep ^roce0 <<<"$output" | xargs) =~ ^roce0\ up\ .*mlx5_0:1\ active\ mlx5_0:1\ 0\ fe80: ]]
    [[ $output == *"3 ::ffff:10.0.0.1 RoCE v2"* ]]
    io_injector --list --json -i a1,mlx5_0:1 | jq -e '.v == 1 and (.interfaces |
        .[0] == {name: "a1", state: "down", addresses: ["10.0.1.1/24"], ucx_net_devices: "a1", rdma_ports: []}
        and .[1].name == "roce0" and .[1].ucx_net_devices == "mlx5_0:1"
        and (.[1].rdma_ports[0] | .device == "mlx5_0" and .port == 1 and (.gids | length) == 4))'
    refused "unknown interface" --list -i a9
}

@test "hardware RoCE refuses filters, and a port that is down refuses everything" {
    add_mlx5
    for kind in blackhole corrupt; do
        refused "the hardware RDMA port mlx5_0:1 bypasses nftables" --kind "$kind" -i roce0
    done
    refused "named twice" -i roce0,mlx5_0:1
    echo "1: DOWN" >"$port/state"
    refused "mlx5_0:1 is not active" -i roce0
}

@test "the RDMA port confirms a fault and ends it, and its counters and GIDs are recorded" {
    add_mlx5
    script down "echo \"\$@\"; echo '1: DOWN' >$port/state"
    hold_fault --kind exec -i mlx5_0:1 --down "./down {interface} {rdma_port} {rdma_device} {port}" --up true
    for name in hw_counters/{local_ack_timeout_err,rx_write_requests} counters/port_xmit_data; do
        echo 1000010 >"$port/$name"
    done
    mv "$port/gids/3" "$port/gids/7"
    kill "$injector"
    wait_for_record events '.state == "reverted"'
    active_at=$(date +%s.%N)
    echo "4: ACTIVE" >"$port/state"
    expect_exit "$injector" 0
    faults_are ".[0].restored > $active_at - 0.002"
    faults_are '.[0] | .target == "roce0" and .rdma_port == "mlx5_0:1"
        and .output == "roce0 mlx5_0:1 mlx5_0 1\n" and .counters == {local_ack_timeout_err: 1000000}
        and .traffic.during.tx_bytes >= 4000000 and .traffic.during.tx_bytes < 4100000
        and (.gids | [.removed[].index, .added[].index]) == [3, 7]'

    run -3 flap --kind exec -i roce0 --down ./down --up true --restore-timeout 0.1
    faults_are '.[0] | .state == "not_restored" and (.error | test("RDMA port is not active"))'
}
