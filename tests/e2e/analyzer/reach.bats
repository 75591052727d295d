#!/usr/bin/env bats
# A fault excuses only what it can cause: its reach, its effect and its time.

load ../../lib/common
load ../../lib/analyzer
load ../../lib/story

SLIGHT_LOSS='{kind: "loss", expect: "slowdown", matched: 40}'
DEADLINE='{reason: "timeout for replies"}'

@test "a link's fault reaches the connections to its host, and no others" {
    story
    stalls 0 10 13.5
    fails 1 11 13.5
    judge 0
    claims - - held held held held held
    verdict '.claims.isolation.numbers == {faults: 1, connections: 2} and .faults[0].affected == 2'
    stalls 2 10 13.5
    fails_for isolation
    reports 'no I/O completed with 192.0.2.2:20000 (connection 2) for 3.5 s, and fault 1 does not reach it'
    verdict '.claims.isolation.state == "broken" and .faults[0].affected == 2'

    story
    stalls 0 10 13.5
    fails 3 11 11.1
    fails_for isolation
}

@test "the client's own link reaches all its connections" {
    story '{host: "node2"}'
    stalls 0 10 13.5
    stalls 3 10 13.5
    judge 0
    verdict '.claims.isolation.state == "not checked"'
}

@test "a third host's fault reaches nothing, unless its link was busy as a router's is" {
    story '{host: "node4", kind: "exec", traffic: {before: {seconds: 5, rx_bytes: 270000, tx_bytes: 400}}}'
    stalls 0 10 13.5
    fails_for isolation
    story '{host: "node4", kind: "exec", traffic: {before: {seconds: 5, rx_bytes: 270000, tx_bytes: 270000}}}'
    stalls 0 10 13.5
    judge 0
    reports 'time alone decides'
}

@test "a fault on a process reaches only its connections" {
    story '{kind: "pause", target: "pid 7", process: "iodemo_node1_server_01"}'
    stalls 2 10 13.1
    judge 0
    stalls 0 10 13.1
    fails_for isolation
}

@test "a kill is never ridden out" {
    story '{kind: "kill", target: "pid 7", process: "iodemo_node1_server_01"}'
    stalls 2 10 13.1
    judge 0
    verdict '.faults[0].effect == "reconnected"'
}

@test "a fault on one rail reaches the connections with a lane on it" {
    local case host status lanes
    for case in 'node2 1 tcp eth0' 'node1 1 tcp eth0' 'node2 0 tcp eth0 eth1' 'node1 0 tcp eth0 eth1' \
        'node2 1 rc_verbs eth0' 'node1 0 rc_verbs eth0' 'node1 0 tcp'; do
        read -r host status lanes <<<"$case"
        story "{host: \"$host\", target: \"eth1\"}"
        # shellcheck disable=SC2086
        on_rail 0 $lanes
        stalls 0 10 13.5
        judge "$status"
    done
}

@test "a fault reaches what its target carries, and its RDMA port" {
    story '{target: "eth7", carries: ["eth0"]}'
    stalls 0 10 13.5
    judge 0
    verdict '.faults[0].reach_known'
    stalls 2 10 13.5
    fails_for isolation

    story '{target: "eth7", rdma_port: "mlx5_0:1"}'
    edit_json run.json '.hosts[0].interfaces[0].rdma_port = "mlx5_0:1"'
    stalls 0 10 13.5
    judge 0
    verdict '.faults[0].reach_known'
}

@test "error lines are excused only in the logs of processes that the fault reaches" {
    local lost='[UCX-connection 0x1: #9 192.0.2.9:5000] detected error: Endpoint timeout'
    story
    stalls 0 10 13.5
    insert_line "$SERVER" $((T0 + 12)) "$lost"
    judge 0
    insert_line "${SERVER/_00/_01}" $((T0 + 12)) "$lost"
    fails_for connection
}

@test "a slowdown excuses a short pause and io_demo's own deadline, but no freeze and no error" {
    story "$SLIGHT_LOSS"
    stalls 0 10.5 12
    fails 1 11 11.1 "$DEADLINE"
    judge 0
    judge 1 --max-pause 1
    stalls 0 12.5 15.5
    fails_for expectation
    verdict '.claims.recovery.state == "broken"'

    story "$SLIGHT_LOSS"
    fails 0 11 11.1
    fails_for expectation
    reports 'failed, and fault 1 expects only a slowdown'
}

@test "a client over TCP that tells of a freeze only by a late report gets no time for RDMA's retries" {
    story "$SLIGHT_LOSS"
    edit_json "$CLIENT_RECORDS" "if .type != \"interval\" or .t <= $T0 + 11.5 or .t > $T0 + 16.5 then .
        elif .t > $T0 + 15.5 then .seconds = 5 else empty end"
    fails_for expectation
}

@test "a handshake that loses packets in a slowdown may take seconds" {
    story "$SLIGHT_LOSS"
    tell 0 10.5 closed '{reason: "churn"}'
    tell 0 13.6 moving
    judge 0
    tell 0 20 closed '{reason: "churn"}'
    tell 0 23.1 moving
    fails_for pause
}

@test "an excuse is used up once the connection has recovered, whatever the allow-list says" {
    story
    fails 0 11 13.5
    fails 0 16 16.1
    allow_list all "{\"version\": 1, \"entries\": [$(entry any error)]}"
    fails_for relapse --allow-list-dir "$LISTS" --allow_list all
    reports 'failed after it had recovered from fault 1'

    story
    fails 0 11 13.5
    stalls 0 15 19
    fails_for pause
    fails 1 30 30.1
    fails_for pause
    verdict '.findings[1].check == "dropped"'
}

@test "a timer that began under the fault explains a failure after it, even past the grace" {
    story
    stalls 0 10 13.5
    fails 0 27 27.1 "$DEADLINE + {cleared: 12}"
    insert_line "$CLIENT" $((T0 + 27)) '[DEMO] timeout waiting for 1 replies on 1 connections'
    # Only an endpoint from before the fault can have such a timer.
    fails_for timeout
    on_rail 0 tcp eth0
    judge 0
    insert_line "$CLIENT" $((T0 + 32)) '[DEMO] timeout waiting for 1 replies on 1 connections'
    fails_for timeout
}

@test "a fault does not excuse the part of a freeze that came before it" {
    story
    stalls 0 9 13.5
    judge 0
    stalls 1 6 13.5
    fails_for pause
    reports 'for 4.0 s, with no fault to cause it'
}

@test "a pause is measured against the time that its bytes in flight should take" {
    story
    stalls 0 10 13.5
    stalls 2 18 33 '{backlog: 7}'
    judge 0
    stalls 3 18 33 '{backlog: 2}'
    fails_for pause -t 1m
}

@test "TCP may back off for as long again as the outage had lasted, and RDMA may not" {
    story
    stalls 0 10 25.5
    judge 0
    fails_for recovery --max-recovery 12
    on_rail 0 rc_verbs eth0
    fails_for stall
    story
    stalls 0 10 28.5
    fails_for stall
}

@test "a connection with no work is idle, and one with work that never completes is not" {
    story
    stalls 0 10 13.5
    tell 1 11 failed '{since: 11, ledger: [], reason: "Endpoint timeout"}'
    tell 1 13.4 connected
    judge 0
    verdict '.faults[0].connections[] | select(.conn == 1) | .recovery | near(0.4)'
    tell 1 13.7 stalled '{since: 13.4, backlog: 0}'
    fails_for stall
}

@test "io_demo's own deadline is no detection" {
    story
    fails 0 12 13.5 "$DEADLINE"
    judge 0
    reports 'no (-t at 2.00 s)'
    verdict '.faults[0] | .detect == null and (.deadline | near(2))'
    fails_for detection --max-detect 1
    inconclusive_for unmeasured --max-detect 5
    fails 1 11 13.5
    judge 0 --max-detect 5
    verdict '.faults[0].detect | near(1)'
}

@test "a step that missed or never ran, or a corrupt fault without -q, is inconclusive" {
    story
    stalls 0 10 13.5
    edit_json run.json '.steps_left_out = [3]'
    inconclusive_for missed
    verdict '.claims.faults | .state == "broken" and (.summary | contains("faults[3] never ran"))'

    story
    stalls 0 10 13.5
    edit_json "$FAULTS" '., (select(.type == "fault") | .id = 2 | .target = "eth1" |
        (.t, .applied, .confirmed, .reverted, .restored) += 10)'
    judge 0
    edit_json "$FAULTS" 'if .id == 2 then .step = 1 else . end'
    inconclusive_for missed

    story '{kind: "corrupt", expect: "slowdown", matched: 1}'
    inconclusive_for unproven
    verdict '.claims.data.state == "not checked"'
}

@test "empty reports are a pause, though no connection tells of one" {
    story
    stalls 0 10 13.5
    edit_json "$CLIENT_RECORDS" "if .peers and .t > $T0 + 20 and .t <= $T0 + 28 then .peers[1].ops = 0 else . end"
    fails_for pause
    reports 'no I/O completed with 192.0.2.2:20000 for 8.0 s'
}

@test "a connection that neither moves nor fails within the grace has not recovered" {
    story
    on_rail 0 rc_verbs eth0
    stalls 0 10 24
    fails_for recovery
    verdict '.claims.recovery.state == "broken"'
    judge 0 --grace 12
    judge 0 --max-recovery 12
}

@test "a fault that cannot be the cause gives no excuse, and lengthens none" {
    story '{kind: "blackhole", matched: 0}'
    stalls 0 10 13.5
    fails_for pause

    story
    edit_json "$FAULTS" '., (select(.type == "fault") | .id = 2 | .target = "eth1" |
        (.t, .applied, .confirmed, .reverted, .restored) += 14)'
    on_rail 0 tcp eth0
    stalls 0 10 35
    fails_for stall
}

@test "an idle connection that churn keeps reopening does not pause" {
    local second
    story
    stalls 0 10 13.5
    for second in 20.0 20.4 20.8 21.2 21.6 22.0 22.4 22.8; do
        tell 1 "$second" closed '{reason: "churn", ledger: []}'
        tell 1 "$second + 0.01" connected
    done
    judge 0
}

@test "a pause before the client knew its speed is measured by that of the run" {
    story "$SLIGHT_LOSS"
    edit_json "$CLIENT_RECORDS" 'if .type == "start" then .argv = ["io_demo", "-d", "1M"] else . end'
    stalls 0 1 9 '{backlog: 1e9}'
    fails_for pause
    edit_json "$CLIENT_RECORDS" '(.argv | arrays)[2] = "64M"'
    judge 0
}

@test "a stock client's excuse is used up too" {
    stock_run flap_reconnect_port_tag
    insert_line "$CLIENT" "$(awk '/total min/ && !first { first = substr($1, 2) + 0 }
        END { printf "%.3f", first + 23 }' "$CLIENT")" \
        '[UCX-connection 0x1: #9 192.0.2.1:20000] detected error: Connection reset by remote peer'
    fails_for relapse
}

@test "a client that does not know its speed yet may wait as long as its bytes take on a slow link" {
    story
    edit_json "$FAULTS" 'select(.type != "fault")'
    edit_json run.json '.faults_planned = 0'
    stalls 2 1 25 '{backlog: 1e9, bytes_in_flight: 134217728}'
    judge 0 --max-pause 100
    stalls 3 1 25 '{backlog: 1e9, bytes_in_flight: 8388608}'
    fails_for stall --max-pause 100
}

@test "a connection that runs into -t with no fault is a timeout, and not a dropped one" {
    story
    fails 2 30 30.1 "$DEADLINE"
    fails_for timeout
}
