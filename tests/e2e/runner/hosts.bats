#!/usr/bin/env bats
# io_run and run_io_demo.sh on named hosts, through a launcher that needs no daemon.

load ../../lib/common
load ../../lib/runner

setup_file() {
    make_hosts n1 n2
    # Called as the stock launcher calls pdsh: no stdin, a shell, and the host before each line.
    cat >"$BATS_FILE_TMPDIR/remote" <<'EOF'
#!/bin/sh
echo "Welcome to $1"
cd / && ip netns exec "$1" env -i TMPDIR="$TMPDIR" sh -c "$2" </dev/null | sed -u "s/^/$1: /"
EOF
    chmod +x "$BATS_FILE_TMPDIR/remote"
}

setup() {
    enter_test_folder
}

teardown() {
    stop_leftover_run
}

front() {
    "$ROOT/scripts/run_io_demo.sh" -H n1,n2 -i data0 \
        --launcher "$BATS_FILE_TMPDIR/remote" --log-dir logs "$@"
}

@test "every problem of every host is reported at once, and nothing is started" {
    ip -n n2 link add spare0 type veth peer name spare1
    hosts_scenario '{hosts: [{name: "n1", interfaces: "data0 ib7"}, {name: "n2", interfaces: "spare0"},
                             "n3", {name: "n4", launcher: "sleep 60 {host} {argv}"}],
                     server: {hosts: "n1", ucx_prefix: "/opt/none", cpus: 1000},
                     client: {hosts: "n[2-4]", count: 3, program: "/none/io_demo"},
                     injector: {wrapper: "setpriv --bounding-set -net_admin"},
                     schedule: {initial_delay: 0, faults: [{interfaces: "data0", downtime: 0.1}]}}'
    run -2 "$IO_RUN" s.json --log-dir logs
    for problem in 'n1: has no interface ib7, only lo, mgmt0, data0' 'n1: server_0 cannot be pinned' \
        'n1: the server loads .*/opt/none' 'n1: the injector: .*CAP_NET_ADMIN' 'n2: spare0 is down' \
        'n2: spare0 has no address' "n2: the client's io_demo did not start: .*/none/io_demo" \
        'n3: the launcher ended with status 255: .*n3' 'n4: the launcher ended'; do
        grep -E "^io_run: $problem" <<<"$output"
    done
    [[ ! -e logs ]]
}

@test "a launcher that never answers is given up, and ended" {
    hosts_scenario '{launcher: ["sh", "-c", "sleep 987", "{command}"], timeouts: {start: 1}}'
    run -2 "$IO_RUN" s.json --check
    [[ $output == *'n1: no answer for 1 s ("timeouts.start")'* ]]
    wait_until 10 eval '! pgrep -f "sleep 98[7]"'
}

@test "a cancel restores the link, and the run is analyzed" {
    start_run_under_fault
    kill -TERM "$RUN_PID"
    expect_all_undone
    expect_exit "$RUN_PID" 3
    holds logs/verdict.json '.verdict == "inconclusive"'
}

@test "the supervisor of a killed io_run ends the run, even with processes that hang" {
    start_run_under_fault '{timeouts: {stop: 60}}'
    kill -STOP "$(jq '.processes[0].pid' logs/run.json)"
    kill -KILL "$RUN_PID"
    expect_all_undone
    holds logs/run.json '.stopped_early == "interrupted" and .processes[0].ended_by == "kill"'
}

@test "an agent that is killed takes its processes and its fault with it" {
    start_run_under_fault
    kill -KILL "$(ps -o ppid= -p "$(jq '.processes[0].pid' logs/run.json)")"
    expect_all_undone
    expect_exit "$RUN_PID" 3
    holds logs/verdict.json '.verdict == "inconclusive" and (.reason | test("lost n1"))'
}

@test "hosts that hear nothing end their processes and faults by themselves" {
    start_run_under_fault '{timeouts: {silence: 2}}'
    kill -STOP "$(supervisor_pid)"
    # shellcheck disable=SC2016
    wait_until 8 eval 'link_is n1 up && [[ -z $(ip netns pids n1; ip netns pids n2) ]]'
    expect_exit "$RUN_PID" 3
}

@test "--reset raises a port that was left down" {
    hosts_scenario '{schedule: {initial_delay: 0, faults: [{downtime: 0.1}]}}'
    ip -n n1 link set data0 down
    UCX_TLS=tcp "$IO_RUN" s.json --reset
    link_is n1 up
}

@test "two runs share the hosts, unless both insist on one port" {
    hosts_scenario '{duration: 300}'
    start_run
    wait_for_record logs/iodemo_n2_client_00.jsonl '.event == "moving"'
    "$IO_RUN" s.json --set duration=2 --log-dir second
    has_record second/iodemo_n1_server_00.jsonl '.type == "listen" and (.address | test(":20001$"))'
    run -2 "$IO_RUN" s.json --set port=20000 --check
    [[ $output == *"n1: port 20000 is in use"* ]]
    wait_for_record logs/iodemo_n2_client_00.jsonl ".t > $(date +%s.%N) and .read.ops > 0"
    run -1 has_record logs/iodemo_n2_client_00.jsonl '.event == "failed"'
}

@test "the buffers of a mismatch come back from the host" {
    need_packet_rewriting
    hosts_scenario '{duration: 300, extra_args: "-d 256K -o write",
                     schedule: {initial_delay: 0, cycles: "inf",
                         faults: [{kind: "corrupt", direction: "in", downtime: 1, uptime: 0.2}]}}'
    run -1 "$IO_RUN" s.json --log-dir logs
    mapfile -t dumps < <(jq -r 'select(.type == "corruption") | .expected_file, .actual_file |
                                "logs/" + sub(".*/"; "")' logs/iodemo_n1_server_00.jsonl)
    [[ $(stat -c %s "${dumps[1]}") == 262144 && $(cmp -l "${dumps[@]}" | wc -l) == 1 ]]
    [[ -z $(ls -A tmp) ]]
}

@test "hosts with only IPv6 addresses" {
    ip -n n1 link add six0 up type veth peer name six0 netns n2
    ip -n n2 link set six0 up
    ip -n n1 address add 2001:db8::1/64 dev six0 nodad
    ip -n n2 address add 2001:db8::2/64 dev six0 nodad
    hosts_scenario '{interfaces: "six0"}'
    "$IO_RUN" s.json --log-dir logs
    has_record logs/iodemo_n2_client_00.jsonl '.event == "moving" and .peer == "[2001:db8::1]:20000"'
}

@test "run_io_demo.sh takes the stock CI's command line" {
    # shellcheck disable=SC2016
    awkward='a "b" $(touch pwned) \ '\'
    printf '#!/bin/sh\nenv | grep -e ^SIDE -e ^UCX_RNDV\nexec %s "$@"\n' "$STOCK" >exe
    chmod +x exe
    # With tags, stock's server sometimes aborts when a client leaves.
    UCX_RNDV_THRESH=4k front --duration 2 --bind --map-by slot --num-clients 2 --num-servers 2 \
        --tasks-per-node 2 --port-num 21000 --client-wait 0.1 --env client "SIDE=$awkward" \
        --env server SIDE=server --analyze ./exe -A -d 512:524288 -P 0.5 -o read,write -i 0 -w 16 -t 60 -q
    grep -Fx "SIDE=$awkward" logs/iodemo_n2_client_01.log
    grep -Fx SIDE=server logs/iodemo_n1_server_01.log
    grep -Fx UCX_RNDV_THRESH=4k logs/iodemo_n1_server_00.log
    grep -e 'Command line: .* -d 512:524288 -P 0.5 -q -p 21001' logs/iodemo_n1_server_01.log
    grep -e '-I 198.51.100.12 198.51.100.11:21000 198.51.100.11:21001' logs/iodemo_n2_client_00.log
    holds logs/verdict.json '.verdict == "pass"'
    [[ ! -e pwned && -z $(find logs -name '.*') ]]
}

@test "run_io_demo.sh --dry-run leaves a script for each host" {
    # shellcheck disable=SC2086
    front --dry-run -d 0.5 --client-wait 0.1 --num-clients 2 --map-by slot --tasks-per-node 2 \
        "$BIN/io_demo" $LIGHT
    nothing_runs
    n1=(ip netns exec n1 logs/iodemo_commands_n1.sh) n2=(ip netns exec n2 logs/iodemo_commands_n2.sh)
    [[ $("${n1[@]}" -list-tags) == $'server_0\nclient_0' && $("${n2[@]}" -list-tags) == client_1 ]]
    "${n1[@]}" -start all_servers 3>&-
    "${n2[@]}" -start client_1 3>&-
    wait_for_line logs/iodemo_n2_client_01.log 'total min:[1-9]'
    [[ $("${n1[@]}" -status all) == "server_0 is running, pid "*"client_0 is not running" ]]
    "${n2[@]}" -stop all_clients
    wait_for_line logs/iodemo_n2_client_01.log 'Client exit'
    "${n1[@]}" -kill server_0
    wait_until 30 nothing_runs
    run -2 "${n2[@]}" -start server_0
    "${n1[@]}" 3>&-
    grep 'total min:[1-9]' logs/iodemo_n1_client_00.log
    wait_until 30 nothing_runs
}
