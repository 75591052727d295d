#!/usr/bin/env bats
# io_wire_compat on real releases of UCX.

load ../../lib/common
load ../../lib/wire_compat

@test "each side loads its own release, in both directions and both ways of connecting" {
    need_releases 1.20 1.22.0
    run -0 "$WIRE_COMPAT" --ucx 1.22.0 --against V1.20.x --out out \
        --cells old-server-tag-net-sockaddr --cells new-server-am-net-address
    [ "$(statuses out)" = "pass pass" ]
    jq -e '[.results[] | .server, .client | .library | split("/")[-3]]
           == ["1.20", "1.22.0", "1.22.0", "1.20"]' out/results.json
    has_record out/cells/1.20.*/new-server-am-net-address/rendezvous/client.jsonl \
        '.api == "am" and .validate and (.argv | index(["--wireup", "address"]))'
    [ "$(junit out 'count(//testcase)') $(junit out 'count(//failure|//error|//skipped)')" = "2 0" ]
    grep -qxF '| new-server-am-net-address | ok |' out/summary.md
    # The traffic stayed in a namespace of its own.
    [ "$(cat /sys/class/net/lo/statistics/rx_bytes)" -lt 1000000 ]
}

@test "shared memory carries the data in a shm cell, and the network in a net cell" {
    need_releases 1.22.0
    run -0 "$WIRE_COMPAT" --ucx 1.22.0 --against 1.22.0 --out out --cells 'old-server-tag-*-address'
    jq -e '[.results[].rounds.eager | .network_bytes / .payload_bytes] | .[0] > 1 and .[1] < 0.01' \
        out/results.json
}

@test "the breaks between 1.14 and 1.22 are known, whichever is under test" {
    need_releases 1.14 1.22.0
    run -0 "$WIRE_COMPAT" --ucx v1.14.x --against 1.22.0 --out out --cells 'new-server-am-net-*'
    [ "$(statuses out)" = "known pass" ]
    jq -e '.results[0].server.version == "1.22.0"' out/results.json
    [[ $(junit out 'string(//skipped/@message)') == *"remote key"* ]]
    grep -qxF '| new-server-am-net-sockaddr | known (1) |' out/summary.md
}

@test "known failures alone are no pass, whatever ucx_info says" {
    need_releases 1.14 1.22.0
    run -3 "$WIRE_COMPAT" --ucx 1.22.0 --against 1.14 --out out --cells new-server-am-net-sockaddr \
        --cells 'overhead-*'
    [[ $output == *"INCONCLUSIVE: "*"Nothing was seen to work with 1.14"* ]]
    jq -e '.verdict == "inconclusive" and .unproven == [.against[0].name]' out/results.json
    [[ $(junit out 'string(//error/@message)') == "Nothing was seen to work"* ]]
    [ "$(junit out 'string(/testsuites/@errors)')" = 1 ]
}

@test "a break fails when no entry describes it" {
    need_releases 1.14 1.22.0
    known_file '{"symptom": "some other error"}'
    run -1 "$WIRE_COMPAT" --ucx 1.22.0 --against 1.14 --out out --known known.json \
        --cells old-server-tag-net-sockaddr
    [[ $(junit out 'string(//failure/@message)') == *"failed to unpack remote key"* ]]
    grep -q '^## Unknown incompatibilities' out/summary.md
}

@test "an entry that no longer holds is reported, and its reason stays text" {
    # shellcheck disable=SC2016
    known_file '{"reason": "<b>a</b> | [x](y) & ##vso[task.complete]\n\u001b\"$(id)"}'
    run -0 "$WIRE_COMPAT" --ucx /usr --against /usr --out 'a b' --known known.json \
        --cells old-server-tag-net-sockaddr
    [ "$(statuses 'a b')" = fixed ]
    [[ $output == *"now works"* && $output != *'##vso['* && $output != *$'\e'* ]]
    [[ $(junit 'a b' 'string(//system-out)') == *'<b>a</b> | [x](y) & ##vso'* ]]
    grep -qF '&lt;b&gt;a&lt;/b&gt; \| \[x\](y) &amp; \#\#vso' 'a b/summary.md'
}

@test "a transport whose bandwidth changed fails unless it is known" {
    need_releases 1.14 1.22.0
    local command=("$WIRE_COMPAT" --ucx 1.22.0 --against 1.14 --cells 'bandwidth-*' --cells 'overhead-*')
    echo '{"known": []}' >none.json
    run -1 "${command[@]}" --out out --known none.json
    [ "$(junit out 'string(//failure/../@name)')" = "1.14.1 bandwidth-self-memory" ]
    [ "$(junit out 'count(//testcase[contains(@name, "-tcp-wire0")])')" = 2 ]
    run -0 "${command[@]}" --out shipped
}

@test "a cell that cannot work even with one release times out, and is inconclusive" {
    ip link add lab0 type veth peer name lab1
    ip address add 192.0.2.7/24 dev lab0
    ip link set lab0 up
    ip link set lab1 up
    wait_for_line /sys/class/net/lab0/operstate '^up'
    local command=("$WIRE_COMPAT" --ucx /usr --against /usr --cells old-server-tag-net-sockaddr
        --address 192.0.2.7 --port 4000)
    run -0 "${command[@]}" --out open

    nft 'add table ip t; add chain ip t c { type filter hook input priority 0; }; add rule ip t c tcp dport 4000 drop'
    run -3 "${command[@]}" --out blocked --timeout 2
    [[ $(junit blocked 'string(//error/@message)') == *"fails with itself too"* ]]
}

@test "a cancel leaves reports, no pass and no process" {
    "$WIRE_COMPAT" --ucx /usr --against /usr --out out >console 2>&1 &
    wait_until 120 compgen -G 'out/cells/*/*/eager/server.log'
    kill $!
    expect_exit $! 3
    [ "$(junit out 'count(//error)')" -ge 10 ]
    [[ $(ps -eo comm) != *io_demo* ]]
}
