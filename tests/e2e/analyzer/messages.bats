#!/usr/bin/env bats
# Lines in the shape of public bug reports, and lines that follow from others.
# shellcheck disable=SC2154

load ../../lib/common
load ../../lib/analyzer

CASES=$ROOT/tests/data/report-lines.json
UNDER_FAULT=11 HEALTHY=29.5 TEARDOWN=35.4
NAME='[UCX-connection 0x55edab0595a0: #7 192.0.2.1:20000]'

# plant LOG SECONDS LINE...: so long after the client's first line, with that time in place of {t}.
plant() {
    local log=$1 time
    time=$(awk -v at="$2" '{ printf "%.6f", substr($1, 2) + at; exit }' "$CLIENT")
    shift 2
    LINES=$(printf '%s\n' "${@//'{t}'/$time}") awk -v time="$time" '
        !done && substr($1, 2) + 0 > time { print ENVIRON["LINES"]; done = 1 }
        { print }
        END { if (!done) print ENVIRON["LINES"] }' "$log" >"$log.new"
    mv "$log.new" "$log"
}

# with_lines SECONDS LINE...: the recorded flap, with more lines in its client's log.
with_lines() {
    stock_run flap_reconnect_port_tag
    plant "$CLIENT" "$@"
}

ucx() {
    echo "[{t}] $(library_line "$@")"
}

@test "lines from bug reports get their verdicts" {
    local name role at code check lines log count=0
    while read -r name role at code check; do
        echo "case: $name"
        mapfile -t lines < <(jq -r --arg name "$name" '.[] | select(.name == $name).lines[]' "$CASES")
        stock_run flap_reconnect_port_tag
        if [[ $role == client ]]; then log=$CLIENT; else log=$SERVER; fi
        plant "$log" "$at" "${lines[@]}"
        judge "$code"
        verdict "(.findings[0].check // \"\") == \"$check\""
        count=$((count + 1))
    done < <(jq -r '.[] | "\(.name) \(.role) \(.at) \(.exit) \(.check // "")"' "$CASES")
    ((count == 11))
}

@test "a fault excuses each example that the default list has for faults, with what follows it" {
    local role lines
    stock_run flap_reconnect_port_tag
    for role in client server; do
        mapfile -t lines < <(jq -r --arg role $role '.entries[]
            | select(((.after or ([.when] | flatten | index("fault"))) and (.role // $role) == $role
                and (.min_ucx | not)))
            | (., .more_examples[]?).example | "[{t}] " + sub("^\\[[0-9.]+\\] "; "")' \
            "$ROOT/configs/allowlists/default.json")
        ((${#lines[@]} > 60))
        plant "$(echo "$RUN"/*_${role}_*.log)" $UNDER_FAULT "${lines[@]}"
    done
    judge 0
}

@test "a status that can mean anything is excused only with its cause" {
    local cause sequels=("[{t}] $NAME detected error: Input/output error"
        "[{t}] [DEMO] disconnecting $NAME read 9/9 write 8/8 due to \"Input/output error\"")
    cause='send completion with error: local QP operation error [qpn 0x1b wrid 0x2 vendor_err 0x0]'
    with_lines $UNDER_FAULT "$(ucx ERROR "$cause")" "$(ucx ERROR '[rqpn 0x1c dlid=0 sl=0]')" "${sequels[@]}"
    judge 0
    with_lines $UNDER_FAULT "${sequels[@]}"
    fails_for error
    with_lines $UNDER_FAULT "$(ucx ERROR "${cause/0x0/0x68}")" "${sequels[@]}"
    fails_for error
    with_lines $HEALTHY "$(ucx ERROR "$cause")" "${sequels[@]}"
    fails_for error
    verdict '[.findings[] | select(.check == "error").message[:15]] == ["send completion"]'
}

@test "the cause may be UCX's next line, since verbs runs the callbacks before it tells why" {
    local cause sequel="[{t}] $NAME conn_id receive failed with status: Input/output error"
    cause=$(ucx ERROR 'send completion with error: local QP operation error [qpn 0x1b wrid 0x2 vendor_err 0x0]')
    with_lines $UNDER_FAULT "$sequel" "$sequel" "$cause" "$(ucx ERROR '[rqpn 0x1c dlid=0 sl=0]')"
    judge 0
    verdict 'any(.allow_list.entries[]; .id == "failed-with-its-cause" and .hits == 2)'
    plant "$CLIENT" $((UNDER_FAULT + 3)) "$sequel"
    fails_for error

    with_lines $UNDER_FAULT "$sequel"
    plant "$CLIENT" $((UNDER_FAULT + 3)) "$cause"
    fails_for error
    verdict '[.findings[].message[:15]] == ["conn_id receive"]'
    with_lines $UNDER_FAULT "$sequel" "${cause/vendor_err 0x0/vendor_err 0x68}"
    fails_for error
    with_lines $HEALTHY "$sequel" "$cause"
    fails_for error
    verdict '[.findings[] | select(.check == "error").message[:15]] == ["send completion"]'
}

@test "a cause at DIAG is no finding, so what follows from it still needs a fault" {
    local cause sequel="[{t}] $NAME detected error: Input/output error"
    cause=$(ucx DIAG 'rdma_resolve_addr(src=<null>, dst=192.0.2.1:20000) failed (19): No such device')
    with_lines $UNDER_FAULT "$cause" "$sequel"
    plant "$CLIENT" $HEALTHY "$cause"
    judge 0
    plant "$CLIENT" $HEALTHY "$sequel"
    fails_for error
}

@test "a firmware command that times out fails under a fault and at teardown" {
    local time
    for time in $UNDER_FAULT $TEARDOWN; do
        with_lines "$time" "$(ucx ERROR 'mlx5dv_devx_obj_modify(503) failed, syndrome 0x0: Connection timed out')"
        fails_for error
    done
}

@test "a message is no piece of an excused one that has its stamp and its origin" {
    local syndrome='on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)' second
    for second in "Bad response $syndrome" "Generic $syndrome"; do
        with_lines $UNDER_FAULT "$(ucx ERROR "Transport retry count exceeded $syndrome")" "$(ucx ERROR "$second")"
        fails_for error
    done
}

@test "a step that Slurm cancels fails the run, unless that is how it ends" {
    local line='slurmstepd: error: *** STEP 14.0 ON node1 CANCELLED AT 2026-12-25T17:08:57'
    with_lines $HEALTHY "$line ***"
    fails_for error
    with_lines $TEARDOWN "$line DUE TO TIME LIMIT ***"
    judge 0
    with_lines $TEARDOWN "$line DUE TO PREEMPTION ***"
    inconclusive_for rig
}

@test "output that io_demo has lost is the rig's failure, and a slow clean-up is none" {
    local line
    for line in '[{t}] [DEMO] ERROR: 3 log lines were lost' \
        'io_demo: cannot write the log (Broken pipe); the run goes on without it'; do
        with_lines $HEALTHY "$line"
        inconclusive_for rig
    done
    with_lines $TEARDOWN '[{t}] [DEMO] WARN: UCX has not finished its clean-up after 2.8 s; exiting without it'
    judge 0
}
