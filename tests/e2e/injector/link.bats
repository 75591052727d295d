#!/usr/bin/env bats
# Link faults, and schedules as they really run.

# shellcheck source=tests/lib/injector.bash
source "$BATS_TEST_DIRNAME/../../lib/injector.bash"

setup() {
    injector_setup
}

teardown() {
    injector_teardown
}

@test "a link fault stops traffic, and its record has the times and the traffic" {
    start_driven -i a0
    has_record events '.type == "start" and .pid > 1 and .version and .host and .seed >= 0'
    ping -q -c 3 -i 0.01 -s 1000 10.0.0.2
    order '{"step":0,"downtime":"inf"}'
    wait_for_record events '.state == "confirmed"'
    run ! reaches 10.0.0.2 0.2
    reaches 10.0.1.2
    stop_injector 0
    reaches 10.0.0.2
    [[ $(jq -r '.state // .type' events | xargs) == "start applied confirmed reverted restored summary" ]]
    faults_are '.[0] | .kind == "link" and .target == "a0" and .planned_end == null
        and .planned_start <= .applied and .applied <= .confirmed and .confirmed <= .reverted
        and .reverted <= .restored and .traffic.before.rx_bytes >= 3000
        and .traffic.before.tx_bytes >= 3000 and .traffic.during.rx_packets == 0'
    journal_is_empty
}

@test "routes, IPv6 addresses, next hops and permanent neighbours are put back" {
    add_fragile_state
    ip address add fd01::1/64 dev a0 valid_lft 5000 preferred_lft 4000 nodad
    ip address add fd02::1/64 dev a0 noprefixroute
    ip address add fe80::77/64 dev a0 nodad
    ip address add 10.0.0.7/24 dev a0
    ip route add 172.16.0.1 dev a0
    ip route add 10.8.0.0/16 via 172.16.0.1 metric 7 mtu 1300 src 10.0.0.7
    ip route add 10.7.0.0/16 via 192.168.5.5 dev a0 onlink
    ip route add 10.7.0.0/16 via 10.0.0.3 metric 9
    ip route append 10.7.0.0/16 via 10.0.0.4 metric 9
    ip route add default via 10.0.0.2 table 1000
    ip route add 10.6.0.0/16 nexthop via 10.0.0.2 nexthop via 10.0.1.2 weight 3
    ip route add 10.5.0.0/16 nexthop via 10.0.0.2 nexthop via 10.0.0.3
    ip route add 10.3.0.0/16 via inet6 fd00::2
    ip route add fd08::/64 via fd00::2 src fd00::1 metric 5 pref high
    ip route add fd07::/64 nexthop via fd00::2 nexthop via fd00::3
    ip nexthop add id 1 via 10.0.0.2 dev a0
    ip nexthop add id 2 via 10.0.1.2 dev a1
    ip nexthop add id 3 group 1/2
    ip route add 10.4.0.0/16 nhid 1
    ip route add 10.2.0.0/16 nhid 3
    ip neighbour add 10.0.0.9 lladdr 02:00:00:00:00:09 dev a0
    ip neighbour add proxy 10.0.0.77 dev a0
    ip neighbour add proxy fd00::77 dev a0
    # As a rail's own table, and as NetworkManager, have them.
    ip route add 10.0.0.0/24 dev a0 proto kernel src 10.0.0.1 table 101
    ip route add fd00::/64 dev a0 proto kernel table 101
    ip address add 10.1.0.1/24 dev a0 noprefixroute
    ip route add 10.1.0.0/24 dev a0 proto kernel src 10.1.0.1 metric 100
    ip route add 10.11.0.0/16 via 10.1.0.2
    ip route add fd02::/64 dev a0 proto kernel metric 100
    before=$(network_state)

    flap -i a0 --cycles 3
    expect_state "$before" 0
    [[ $(ip address show dev a0) == *fe80::77/64* ]]
    [[ -z $(ip -6 address show dev a0 scope global tentative) ]]
    reaches fd00::2

    flap -i a0,a1
    expect_state "$before" 0

    # The comparison notices what a plain flap loses.
    ip link set a0 down
    ip link set a0 up
    wait_until 10 is_up a0
    run ! state_is "$before"
}

@test "an interface on top of the target gets its routes back" {
    ip link add link a0 name upper up type vlan id 5 || ip link add link a0 name upper up type macvlan
    ip address add 10.5.0.1/24 dev upper
    ip address add fd05::1/64 dev upper nodad
    ip route add 10.6.0.0/16 via 10.5.0.2
    wait_until 10 is_up upper
    before=$(network_state)
    flap -i a0
    expect_state "$before"
}

@test "a VLAN that was down is not raised with its parent" {
    ip link add link a0 name spare type vlan id 5 || skip "this kernel has no VLANs"
    flap -i a0
    [[ -z $(ip link show spare up) ]]
}

@test "stock's words run flaps, with stock's lines" {
    run -0 io_injector interfaces="a0 a1" initial_delay=0 cycles=2 downtime=0.1 uptime=0.03 --events events
    [[ ${lines[1]} =~ ^[0-9-]{10}T[0-9:]{8}\.[0-9]{9}Z\ Initial\ delay\ 0\ sec$ ]]
    [[ $output == *"Z #2 Put it down! And sleep 0.1"*"Z #2 Put it up! And sleep 0.03"* ]]
    faults_are 'map(.target) == ["a0", "a1", "a0", "a1"] and all(.state == "restored")
        and .[1].confirmed < .[0].reverted'
    has_record events '.type == "summary" and .faults == 4 and .failed == 0 and .exit == 0'
}

@test "stock's defaults" {
    run -0 io_injector --dry-run reset=no
    [[ $(xargs <<<"${lines[2]}") == "1 10.000000 15.000000 link bond0" ]]
    [[ $(xargs <<<"${lines[-1]}") == "1000 24985.000000 24990.000000 link bond0" ]]
}

@test "a schedule runs as --dry-run prints it" {
    cat >schedule.json <<'END'
{"seed": 5, "initial_delay": 0, "cycles": 2, "order": "random", "faults": [
  {"interfaces": ["a0", "a1"], "mode": "in_turn", "downtime": ["10ms", "40ms"], "uptime": "10ms"},
  {"kind": "loss", "percent": 5, "interfaces": "a1", "downtime": "20ms", "uptime": [0, "30ms"]}]}
END
    io_injector --schedule schedule.json --dry-run >timeline
    [[ ! -e journal ]]
    io_injector --schedule schedule.json --events events
    printed=$(awk 'NR > 2 { printf "[%s,%s,\"%s\",\"%s\"]", $2, $3, $4, $5 }' timeline | jq -sc .)
    faults_are "length == 6 and (.[0].planned_start as \$zero | [., $printed] | transpose | all(
        (.[0].planned_start - \$zero - .[1][0] | fabs) < 0.002
        and (.[0].planned_end - \$zero - .[1][1] | fabs) < 0.002
        and [.[0].kind, .[0].target] == .[1][2:] and .[0].applied >= .[0].planned_start - 0.002))"
    run ! cmp -s timeline <(io_injector --schedule schedule.json --dry-run --seed 6)
}

@test "flaps of 10 ms each reach the far end" {
    losses() {
        ip netns exec peer cat /sys/class/net/b0/carrier_down_count
    }
    before=$(losses)
    flap -i a0 --cycles 30 --downtime 10ms --uptime 10ms
    (($(losses) == before + 30))
    faults_are 'length == 30 and all(.state == "restored" and .reverted - .confirmed > 0.004)'
}

@test "a link that something else raises is a fault that did not take" {
    hold_fault -i a0
    ip link set a0 up
    wait_until 10 is_up a0
    stop_injector 3
    faults_are '.[0] | .state == "not_applied" and (.error | test("ended the fault early"))'
}

@test "a link whose carrier does not return exits 3, and an interface that vanishes too" {
    hold_fault -i a0 --restore-timeout 0.2
    ip -n peer link set b0 down
    stop_injector 3
    faults_are '.[0] | .state == "not_restored" and .reverted and .restored == null
        and (.error | test("no carrier"))'
    hold_fault -i a1
    ip link delete a1
    stop_injector 3
    faults_are '.[0] | .state == "not_restored" and .error == "the interface is gone"'
}

@test "an interface that goes down between faults is left down" {
    start_driven -i a0
    ip link set a0 down
    order '{"step":0}'
    wait_for_record events '.state == "not_applied" and (.error | test("already down"))'
    stop_injector 3
    is_down a0
}
