#!/usr/bin/env bats
# io_demo alone, on a library with one planted bug: it notices, and says what happened.
# shellcheck disable=SC2016 # the variables in single quotes are jq's

load ../../lib/common
load ../../lib/shim

PROTOCOLS=(tag-eager tag-rendezvous am-eager am-rendezvous)
PAYLOADS=1024:65536

setup() {
    export UCX_TLS=tcp UCX_NET_DEVICES=lo UCX_MEM_EVENTS=n UCX_SOCKADDR_TLS_PRIORITY=tcp
    # Without these, UCX 1.13.1 can abort by a bug of its own when the peer exits.
    export UCX_TCP_PUT_ENABLE=n UCX_ZCOPY_THRESH=inf
    port=$((20000 + 100 * BATS_TEST_NUMBER))
    ulimit -c 0
}

teardown() {
    stop_both
    [[ $BATS_TEST_COMPLETED ]] || { pwd; cat proof || true; grep -a -m 3 ERROR ./*.log; }
}

stop_both() {
    local role
    for role in "${!pid[@]}"; do
        kill -KILL "${pid[$role]}" || true
        wait "${pid[$role]}" || true
    done 2>/dev/null
    pid=()
}

other_side() {
    [[ $1 == client ]] && echo server || echo client
}

# start_one ROLE ARGUMENT...
start_one() {
    local planted=()
    [[ $1 != "$buggy" ]] || planted=(LD_PRELOAD="$SHIM")
    env "${planted[@]}" "$BIN/io_demo" -e --events "$1.jsonl" "${@:2}" >"$1.log" 2>&1 3>&- &
    pid[$1]=$!
}

# start_pair BUG BUGGY_SIDE PROTOCOL [CLIENT_ARGUMENT...]: in a new folder.
start_pair() {
    local buggy=$2 api=() folder=$BATS_TEST_TMPDIR/$((++port))-$1-$2-$3
    declare -gA pid
    stop_both
    mkdir "$folder"
    cd "$folder" || return
    [[ $3 == tag-* ]] || api=(-A)
    export UCX_RNDV_THRESH=inf SHIM_BUG=$1 SHIM_PROOF=$PWD/proof SHIM_SEED=$((SHIM_SEED + 1))
    export SHIM_RARITY=${SHIM_RARITY:-40} SHIM_SIZES=${SHIM_SIZES:-$PAYLOADS}
    [[ $3 == *-eager ]] || UCX_RNDV_THRESH=1024
    # shellcheck disable=SC2086
    start_one server -p "$port" ${SERVER_ARGS-}
    # A connection that is refused counts as lost until its next attempt, which may outlast -i.
    wait_for_line server.log 'started listener'
    # shellcheck disable=SC2086
    start_one client "127.0.0.1:$port:${CONNECTIONS:-2}" ${VALIDATE--q} -d "$PAYLOADS" -o read,write -i 0 -y 10ms \
        -s "$SHIM_SEED" "${api[@]}" "${@:4}"
}

# expect_corruption SIDE JQ_CONDITION: that side exits 4 after the bug has acted, with one record
# that meets the condition and is also in its log. The condition may use $proof and $records.
expect_corruption() {
    local message
    expect_exit "${pid[$1]}" "${STATUS:-4}" 20
    unset "pid[$1]"
    message=$(jq -sre --slurpfile proofs proof --arg side "$1" "${JQ_ARGS[@]}" '
        . as $records | $proofs[0] as $proof | map(select(.type == "corruption")) |
        select(length == 1)[0] | . as $found |
        select(.t >= $proof.t - 0.001 and ($records[-1] | .type == "summary" and .exit == 4) and
               any($records[]; .event == "connected" and .conn == $found.conn and
                               .peer == $found.peer) and
               (.message | contains($found.peer)) and ('"$2"')) | .message' "$1.jsonl")
    grep -qF "ERROR: data corruption: $message" "$1.log"
}

# expect_wrong_bytes SIDE JQ_CONDITION: and it reports exactly the damage that the shim did.
expect_wrong_bytes() {
    local first last count good bad JQ_ARGS
    wait_until 20 has_ended "${pid[$1]}"
    read -r first last count < <(cmp -l proof.good proof.bad |
        awk 'NR == 1 { first = $1 } END { print first - 1, $1 - 1, NR }')
    good=$(od -An -tx1 -j "$first" -N 16 proof.good)
    bad=$(od -An -tx1 -j "$first" -N 16 proof.bad)
    JQ_ARGS=(--arg expected "$(echo mismatch.*.expected)" --arg actual "$(echo mismatch.*.actual)")
    expect_corruption "$1" "
        .offset == $first and .extent == $((last - first + 1)) and .size == \$proof.length and
        (.message | endswith(\"; offset $first, extent $((last - first + 1)), $count wrong bytes; \" +
                             \"expected$good, actual$bad\") and contains(\$found.origin)) and
        (.expected_file | endswith(\$expected)) and (.actual_file | endswith(\$actual)) and ($2)"
    cmp proof.good mismatch.*.expected
    cmp proof.bad mismatch.*.actual
}

# A client receives the payloads of reads, and a server those of writes.
PAYLOAD='.kind == "wrong bytes" and .op == {client: "read", server: "write"}[$side]'

# by_sender BUG JQ_CONDITION: with each protocol, from each side.
by_sender() {
    local protocol side
    for protocol in "${PROTOCOLS[@]}"; do
        for side in client server; do
            start_pair "$1" "$(other_side "$side")" "$protocol"
            expect_wrong_bytes "$side" "$PAYLOAD and ($2)"
        done
    done
}

# by_receiver BUG JQ_CONDITION: likewise. The proof also shows which protocol UCX chose.
by_receiver() {
    local protocol side
    for protocol in "${PROTOCOLS[@]}"; do
        for side in client server; do
            start_pair "$1" "$side" "$protocol"
            expect_wrong_bytes "$side" "$PAYLOAD and \$proof.path == \"${protocol/tag-*/tag}\" and ($2)"
        done
    done
}

# The id and sn that the report names.
NAMED='(.origin | capture("connection id (?<id>\\d+), sn (?<sn>\\d+)") | map_values(tonumber))'

@test "with no bug planted, the shim changes nothing" {
    for protocol in "${PROTOCOLS[@]}"; do
        start_pair none client "$protocol" -i 300
        expect_exit "${pid[client]}" 0
        [ ! -e proof ]
    done
}

@test "one flipped bit" {
    by_sender flipped-bit '.origin == "one flipped bit" and .extent == 1'
}

@test "stale data is traced to an earlier operation of the same connection" {
    by_sender stale-data "(.origin | contains(\"data of another operation\")) and $NAMED.sn < .sn"
}

@test "data of another connection is traced to it" {
    by_sender foreign-data '.origin | contains("data of another connection")'
    has_record client.jsonl ".id == $(jq "select(.origin) | $NAMED.id" server.jsonl)"
}

@test "swapped chunks are traced to their own operation" {
    by_sender swapped-chunks \
        "(.origin | startswith(\"data of this operation, out of place\")) and $NAMED.sn == .sn"
}

@test "a send buffer that is read after its completion" {
    # With two connections, the buffer's next payload could pass for a mix-up of them.
    CONNECTIONS=1 by_sender late-read '.origin | test("send buffer was read after its completion")'
}

@test "a completion with nothing written" {
    by_receiver nothing-written '.origin | test("nothing was written")'
}

@test "a short transfer that is reported as whole" {
    by_receiver short-receive '.origin | test("short transfer")'
}

@test "a short transfer that the receiver is told of" {
    for protocol in "${PROTOCOLS[@]}"; do
        for side in client server; do
            start_pair short-send "$(other_side "$side")" "$protocol"
            expect_corruption "$side" '.kind == "short transfer" and
                (.message | endswith("expected \($found.size) bytes and received \($proof.length)"))'
        done
    done
}

@test "a duplicate reply, with and without a payload" {
    for protocol in tag-eager am-eager am-rendezvous; do
        for operation in read write; do
            SHIM_SIZES=256:70000 start_pair duplicate server "$protocol" -o "$operation"
            expect_corruption client '.message | test("duplicate")'
        done
    done
}

@test "a duplicate of a tag write's request" {
    SHIM_SIZES=256:256 start_pair duplicate client tag-eager -o write
    expect_corruption server '.kind == "duplicate request"'
}

@test "a duplicate of a tag write's payload, however soon its connection ends" {
    start_pair duplicate client tag-eager -o write -i 100
    expect_corruption server '.kind == "duplicate data"'
}

@test "a control message that is cut short, without -q too" {
    VALIDATE='' SHIM_SIZES=256:256 start_pair short-send server tag-eager
    expect_corruption client '.message | endswith("a control message of \($proof.length) bytes, not 256")'
    VALIDATE='' SHIM_SIZES=256:256 start_pair short-send client tag-eager
    wait_for_line server.log 'ERROR: dropping .*: short transfer: a control message of'
}

@test "wrong padding in the handshake's first messages" {
    CONNECTIONS=1 SHIM_RARITY=1 SHIM_SIZES=4096:4096 start_pair flipped-bit server tag-eager -r 4096
    wait_for_line client.log 'ERROR: data corruption: .*control message padding'
    run ! grep -q 'Connected to' client.log
    SHIM_RARITY=1 SHIM_SIZES=4096:4096 start_pair flipped-bit client tag-eager -r 4096
    wait_for_line server.log "ERROR: dropping .*: bad header: the probe's padding is wrong"
}

@test "a reply that was never asked for" {
    SHIM_SIZES=256:256 start_pair wrong-tag server tag-eager -o read
    expect_corruption client '.kind == "unrequested reply" and
        (.message | contains("\($proof.length) bytes for sn"))'
    start_pair wrong-endpoint server am-eager
    expect_corruption client '.message | test("another connection")'
}

@test "a receive buffer that is written after a forced close" {
    SHIM_RARITY=1 start_pair write-after-close client tag-eager --churn 20ms --churn-mode forced
    expect_wrong_bytes client '.kind == "written after close"'
    # One close fails many large receives at once, and the first of them is written.
    SHIM_RARITY=1 SHIM_SIZES=2097152:2097152 CONNECTIONS=1 start_pair write-after-close client tag-eager \
        --churn 20ms --churn-mode forced -o read -d 2M -w 16
    expect_wrong_bytes client '.kind == "written after close"'
}

@test "a flipped bit in a control message" {
    SHIM_SIZES=256:256 start_pair flipped-bit client tag-eager
    expect_corruption server '.op | startswith("control message")'
}

@test "--abort-on-corruption saves both buffers, then aborts" {
    start_pair flipped-bit server tag-eager --abort-on-corruption
    STATUS=134 expect_wrong_bytes client "$PAYLOAD"
    SERVER_ARGS=--abort-on-corruption start_pair flipped-bit client am-eager
    STATUS=134 expect_wrong_bytes server "$PAYLOAD"
}
