#!/usr/bin/env bats
# What io_wire_compat refuses, and how it judges what a cell left behind.

load ../../lib/common
load ../../lib/wire_compat

# refused TEXT ARGUMENT...
refused() {
    run -2 "$WIRE_COMPAT" --ucx /usr --against /usr --out out "${@:2}"
    [[ $output == *"$1"* && ! -e out ]]
}

# judged CHANGE [KNOWN_ENTRY]: the status and first problem of a healthy round after a change.
judged() {
    # shellcheck source=scripts/wire-compat/shared.bash
    . "$ROOT/scripts/wire-compat/shared.bash"
    WIRE_KNOWN='[]'
    [[ ! ${2-} ]] || { known_file "$2" && WIRE_KNOWN=$(ask known -Rs parse_known <known.json); }
    export WIRE_KNOWN
    # shellcheck disable=SC2016
    ask judge -nr '{exit: 0, release: {library: "/a/libucp.so.0", version: "1.20.1"}} as $side
        | [{type: "start", ucx_path: "/a/libucp.so.0", ucx_version: "1.20.1"},
           {type: "conn", event: "connected", transports: [{transport: "sysv", device: "memory"}]},
           {type: "summary", read: {ops: 5, bytes: 500}, write: {ops: 5, bytes: 500}, failures: {}}] as $records
        | {cell: "old-server-am-shm-address", round: "eager", operations: 10, timeout: 60,
           before: 0, after: 10, server: $side, client: $side, server_errors: "", client_errors: "",
           server_records: $records, client_records: $records}
        | '"$1"' | (.server_records, .client_records) |= (map(tojson) | join("\n"))
        | judge_round | classify({container: false, old: {version: "1.9.0"}, new: {version: "1.20.1"}})
        | "\(.status) \(.problems[0])"'
}

@test "a round passes only with every proof" {
    [ "$(judged .)" = "pass null" ]
    [[ $(judged '.server_records[0].ucx_path = "/b"') == "inconclusive "*"server: loaded UCX 1.20.1 from /b"* ]]
    [[ $(judged '.after = 900') == "fail "*"shared memory is not in use: 900 bytes"* ]]
    [[ $(judged '.client_records[1].transports[0].transport = "tcp"') == "fail "*"not in use: tcp" ]]
    [[ $(judged '.cell = "old-server-am-net-address"') == "fail "*"shared memory is in use"* ]]
    [[ $(judged '.client_records[2].read.ops = 4') == "fail "*"4 reads and 5 writes of 10"* ]]
    [[ $(judged '.client_records[2].failures.Oops = 1') == "fail "*"1 operations failed: Oops" ]]
    [[ $(judged '.server_records |= .[:2]') == "fail "*"server: wrote no summary" ]]
    [[ $(judged '.server.exit = 139') == "fail "*"server: ended by signal 11" ]]
    [[ $(judged '.server_errors = "[1.0] [h:1] a.c:1 UCX  ERROR no"') == "fail "*"a.c:1 UCX ERROR no" ]]
    [[ $(judged '.timed_out = true') == "fail "*"timed out after 60 s" ]]
}

@test "an entry covers only its versions, cells and symptom, and never corruption" {
    local broken='.client_errors = "UCX ERROR remote key"'
    [[ $(judged "$broken" '{"old": "1.8:1.10", "new": "v1.20.x"}') == known* ]]
    [[ $(judged "$broken" '{"old": "1.10:"}') == fail* ]]
    [[ $(judged "$broken" '{"new": ":1.20.0"}') == fail* ]]
    [[ $(judged "$broken" '{"cells": "*-tag-*"}') == fail* ]]
    [[ $(judged "$broken" '{"container": true}') == fail* ]]
    [[ $(judged "$broken | .client.exit = 4" '{}') == fail* ]]
    [[ $(judged . '{}') == fixed* ]]
    [[ $(judged . '{"intermittent": true}') == pass* ]]
}

@test "a file saved on Windows, or typed loosely, means the same" {
    # shellcheck source=scripts/wire-compat/shared.bash
    . "$ROOT/scripts/wire-compat/shared.bash"
    local clean=$ROOT/configs/wire-compat.json expected
    expected=$(ask known -Rs parse_known <"$clean")
    [ "$(sed '1s/^/\xef\xbb\xbf/; s/$/\r/; s/"old": "/" Old ": " /' "$clean" | ask known -Rs parse_known)" = "$expected" ]
}

@test "a bad file of known incompatibilities is refused, with the place" {
    known_file '{"symtom": "x"}' && refused 'known[0]: unknown key "symtom"' --known known.json
    known_file '{"old": "1.18:1.14"}' && refused '"old": '\''1.18:1.14'\'' runs backwards' --known known.json
    known_file '{"new": 1.20}' && refused '"new": must be' --known known.json
    known_file '{"symptom": ".*"}' && refused 'matches any failure' --known known.json
    known_file '{"symptom": "("}' && refused '"symptom": ' --known known.json
    known_file '{"cells": ["*-udp-*"]}' && refused 'matches no cell' --known known.json
    known_file '{"reason": " "}' && refused '"reason": must be' --known known.json
    echo '{"version": 2, "known": []}' >known.json && refused '"version": 2' --known known.json
    : >known.json && refused 'is not JSON' --known known.json
    seq 100000 >known.json && refused 'over the limit' --known known.json
}

@test "bad usage is refused before anything is written" {
    refused "neither a directory nor a version" --against nowhere
    refused "is not a UCX prefix" --against .
    INSTALL_DEPS=0 refused "cannot get UCX v0.1.x" --against v0.1.x
    refused "--cells: 'tcp' matches no cell" --cells tcp
    refused "--timeout: '0'" --timeout 0
    refused "--port: needs a value" --port
    mkdir earlier && touch earlier/junit.xml
    refused "holds an earlier run" --out earlier
}

@test "a prefix that would borrow another's library is refused" {
    mkdir -p partial/{bin,lib}
    cp /usr/bin/ucx_info partial/bin
    cp "$("$BIN/io_demo" --info-json | jq -r .ucx_path)" partial/lib
    refused "and not the libuc" --against ./partial
}
