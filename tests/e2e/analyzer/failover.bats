#!/usr/bin/env bats
# A fault that a bond survives: the clients see nothing, and only the member's counters show the hit.

load ../../lib/common
load ../../lib/analyzer

# failover BYTES_BEFORE BYTES_DURING [JQ_FILTER]: each in one second. The clients move 100 MB in that.
failover() {
    synthetic_run untouched=1 "path_bytes=$1"
    edit_json faults_node1.jsonl "if .type != \"fault\" then . else
        .traffic.during = {seconds: 1, rx_bytes: $2} | . + {step: 0, carries: [\"bond0\"]} | ${3:-.} end"
}

was_hit() {
    judge 0 && verdict '.faults | length == 2 and all(.effect == "ridden out")'
}

@test "a member that carried the traffic before a fault, and none under it, was hit" {
    failover 100000000 0
    was_hit
    failover 30000000 2000 '.members = ["eth0"] | del(.carries)'
    was_hit
    failover 100000000 0 '.traffic.during.seconds = 0.1'
    was_hit
}

@test "so was one in a record that does not say what its target carries" {
    failover 100000000 0 'del(.step, .carries)'
    was_hit
}

@test "a member that was nearly idle, went on carrying, or has no counters was missed" {
    failover 300 0
    inconclusive_for missed
    failover 3000000 0
    inconclusive_for missed
    failover 100000000 90000000
    inconclusive_for missed
    failover 100000000 0 'del(.traffic)'
    inconclusive_for missed
}

@test "traffic that stops on a lone interface, or in another bond, is somebody else's" {
    failover 100000000 0 'del(.carries)'
    inconclusive_for missed
    failover 100000000 0
    edit_json run.json '.hosts[].interfaces = [{name: "bond0"}]'
    was_hit
    edit_json run.json '.hosts[].interfaces = [{name: "bond1"}]'
    inconclusive_for missed
}

@test "a fault on a bond reaches the run's interfaces through its members and their ports" {
    local change
    for change in '.members = ["eth5"]' '.members = ["eth9"] | .rdma_ports = ["mlx5_0:1", "mlx5_5:1"]'; do
        failover 100000000 0 ".target = \"bond1\" | del(.carries) | $change"
        edit_json run.json '.hosts[].interfaces = [{name: "eth5", rdma_port: "mlx5_5:1"}]'
        was_hit
    done
}

@test "a GID that moved is named in the terminal and the reports" {
    local words='GID ::ffff:192.0.2.1 moved from index 3 of mlx5_0:1 to index 7'
    failover 100000000 0 '.gids.moved = [{gid: "::ffff:192.0.2.1", type: "RoCE v2", port: "mlx5_0:1",
        index: 3, new_port: "mlx5_0:1", new_index: 7}]'
    judge 0
    reports "With fault 1, the RoCE v2 $words."
    (($(grep -oF "$words" "$OUT/report.html" | wc -l) >= 2))
}
