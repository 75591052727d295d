#!/usr/bin/env bats
# Today's io_demo against a released one, in both roles.
# shellcheck disable=SC2034 # demo.bash reads LIBRARY.

load ../../lib/demo
load ../../lib/shim
load ../../lib/release

export UCX_TLS=tcp UCX_NET_DEVICES=lo UCX_MEM_EVENTS=n UCX_SOCKADDR_TLS_PRIORITY=tcp

# in_both_roles COMMAND...: with SERVER_BIN and CLIENT_BIN set each way round.
in_both_roles() {
    SERVER_BIN=$RELEASE_BIN CLIENT_BIN=$BIN "$@"
    SERVER_BIN=$BIN CLIENT_BIN=$RELEASE_BIN "$@"
}

# The logs stay in the test's own folder, where teardown shows them.
start_server() {
    cd "$BATS_TEST_TMPDIR" || return
    rm -f server.jsonl
    ((++PORT))
    echo "server: $SERVER_BIN/io_demo $*"
    BIN=$SERVER_BIN server -e "$@"
}

start_client() {
    echo "client: $CLIENT_BIN/io_demo $*"
    BIN=$CLIENT_BIN client -e -q "$@"
}

# Neither has taken the other for stock, which would also pass, with weaker checks.
both_are_extended() {
    local role
    for role in server client; do
        records "$role" 'events("connected") | length > 0 and all(.extended)'
    done
}

counts() {
    jq -c 'select(.type == "summary") | [.read, .write | .ops, .bytes]' "$1.jsonl"
}

ended_in_agreement() {
    both_are_extended
    logs_no_error server.log client.log
    records client 'summary | .read.ops > 0 and .write.ops > 0 and .failures == {}'
    records server 'events("closed") | length > 0 and all(.reason == "goodbye")'
    [[ $(counts server) == "$(counts client)" ]]
}

# exchange WIREUP CLIENT_ARGUMENT...
exchange() {
    start_server --wireup "$1"
    start_client --wireup "$1" -o read,write -d log:1:1M -i 200 -s 1 "${@:2}"
    expect_exit "$CLIENT" 0
    stop "$SERVER"
    ended_in_agreement
}

check_traffic() {
    local wireup threshold
    for wireup in sockaddr address; do
        for threshold in inf 1024; do
            UCX_RNDV_THRESH=$threshold exchange "$wireup" "${@:2}"
            records server "events(\"connected\") | all(.api == \"$1\")"
        done
    done
}

@test "validated tag traffic: eager and rendezvous, by socket and by worker address" {
    for_each_release in_both_roles check_traffic tag
}

@test "validated active messages: eager and rendezvous, by socket and by worker address" {
    for_each_release in_both_roles check_traffic am -A
}

check_settings() {
    exchange sockaddr -k 30001 -r 1000 -t 40 -a 3
    start_server --max-payload 1M --max-window 8
    start_client -d 2M -w 8
    expect_exit "$CLIENT" 2
    grep -qw 1048576 client.log
    start_client -w 9
    expect_exit "$CLIENT" 2
    start_client -d 1M -w 8 -i 8
    expect_exit "$CLIENT" 0
    stop "$SERVER"
}

@test "the server adopts the client's settings, and the client learns the server's limits" {
    for_each_release in_both_roles check_settings
}

check_goodbyes() {
    local api
    for api in '' -A; do
        start_server
        start_client "${MIX[@]}" -i 0 --churn 30ms $api
        wait_until 60 records client '(events("closed") | length) >= 5 and (events("moving") | length) >= 5'
        stop "$CLIENT"
        stop "$SERVER"
        ended_in_agreement

        start_server
        start_client "${MIX[@]}" -i 0 -y 100 -s 1 $api
        wait_until_moving
        stop "$SERVER"
        stop "$CLIENT"
        ended_in_agreement
        records client 'events("closed")[0].reason == "goodbye"'
    done
}

@test "goodbyes: a client that churns, and a server that leaves first" {
    for_each_release in_both_roles check_goodbyes
}

# The shim damages what the other side sends.
check_corruption() {
    local api planted=(LD_PRELOAD="$SHIM" SHIM_BUG=flipped-bit SHIM_RARITY=40 SHIM_SIZES=1024:65536)
    for api in '' -A; do
        LIBRARY=("${planted[@]}")
        start_server
        LIBRARY=()
        start_client -o read -d 1024:65536 -i 0 $api
        finds_flipped_bit client "$CLIENT" "$SERVER"

        start_server
        LIBRARY=("${planted[@]}")
        start_client -o write -d 1024:65536 -i 0 $api
        finds_flipped_bit server "$SERVER" "$CLIENT"
    done
}

# finds_flipped_bit ROLE PID PEER_PID: one bit alone differs only if both have the same pattern.
finds_flipped_bit() {
    expect_exit "$2" 4
    kill -KILL "$3" 2>/dev/null || true
    wait "$3" || true
    records "$1" '(events("connected") | all(.extended)) and
                  (only("corruption") | length == 1 and .[0].kind == "wrong bytes" and .[0].extent == 1)'
}

@test "corrupt data is caught by either side" {
    avoid_tcp_aborts
    for_each_release in_both_roles check_corruption
}

check_seed() {
    server -e
    both 0 tool io_demo "127.0.0.1:$PORT" -e -v -i 50 -s 5 -o read,write -d 512@3,log:1:64K@1,1K:8K@1
    compare operations "seed 5"
    stop "$SERVER"
}

@test "a seed gives the same operations" {
    for_each_release check_seed
}
