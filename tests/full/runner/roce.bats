#!/usr/bin/env bats
# Real verbs and rdma_cm, in the Soft-RoCE lab. The guests boot once, so the order matters at the
# end: setting a link down may break them, and the last test kills them.

load ../../lib/common
load ../../lib/roce

setup_file() {
    lab_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
    kill "$LAB_PID" 2>/dev/null || true
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    [[ ${BATS_TEST_COMPLETED-} ]] || cat "$BATS_FILE_TMPDIR/console"
}

# inject STEP [ARGUMENT...]: one fault on roce1. Its last record goes to fault.json.
inject() {
    local status=0
    on roce1 "$BIN/io_injector" --events /dev/stdout "${@:2}" \
        --schedule "{\"initial_delay\": 0, \"faults\": [$1]}" >faults.jsonl || status=$?
    jq -s 'map(select(.type == "fault")) | last' faults.jsonl >fault.json
    return "$status"
}

# carrier_step TARGET SCRIPT: a loss of carrier, during which the script runs.
carrier_step() {
    jq -nc --arg target "$1" --arg script "$2" '{kind: "exec", interfaces: [$target], downtime: 1,
        down: ["roce-carrier", "down"], up: ["sh", "-c", "\($script); roce-carrier up"]}'
}

# check_traffic UCX_VERSION_REGEX [IO_RUN_OPTION...]
check_traffic() {
    local before test bytes
    before=$(counter roce1 rcvd_pkts)
    if ! "$LAB" run roce-traffic --log-dir run "${@:2}"; then
        # On a crowded machine, connecting can take the whole run. Only that earns a longer one.
        holds run/verdict.json 'all(.tests[]; .verdict == "pass" or .findings[0].check == "no-traffic")'
        mv run too-short
        "$LAB" run roce-traffic --log-dir run "${@:2}" --set duration=40
    fi
    for test in run/01-tag:tag run/02-active-messages:am; do
        holds "${test%:*}/run.json" "all(.hosts[]; (.clock_offset | fabs) < 10 and
            (.ucx_version | test(\"$1\")) and .interfaces[0].rdma_port == \"rxe0:1\")"
        has_record "${test%:*}"/*client_00.jsonl ".type == \"start\" and .validate and .api == \"${test#*:}\""
        has_record "${test%:*}"/*client_00.jsonl \
            '.type == "summary" and .read.ops > 0 and .write.ops > 0 and .exit == 0'
        grep -q "${test#*:}(rc_verbs/rxe0:1)" "${test%:*}"/*client_00.log
        grep -qE 'UCX_SOCKADDR_TLS_PRIORITY=rdmacm( |$)' "${test%:*}"/*client_00.log
        grep -q '^/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts: [1-9]' \
            "${test%:*}"/evidence/host_*_clients.txt
    done
    # UCX's lines and io_demo's share the log, and none is torn.
    run -1 grep -vE '^\[[0-9]+\.[0-9]{6}\] \[' run/*/iodemo_*.log
    # What was written went through the RDMA device, in packets of at most 4 KiB.
    bytes=$(jq -s 'map(select(.type == "summary").write.bytes) | add' run/*/*client_00.jsonl)
    (($(counter roce1 rcvd_pkts) - before >= bytes / 4096))
}

@test "a guest gets words and stdin unchanged, and returns both outputs and the status" {
    # shellcheck disable=SC2016
    local words=("two words" "it's" '$(reboot)' '' $'a\nb' "back\\" '"*"&')
    # shellcheck disable=SC2016
    run -7 --separate-stderr on roce2 sh -c 'printf "<%s>" "$@"; cat; uname -n >&2; exit 7' sh \
        "${words[@]}" <<<input
    [[ $output == "$(printf '<%s>' "${words[@]}")input" ]]
    # shellcheck disable=SC2154
    [[ $stderr == roce2 ]]
}

@test "a guest reaches only the other guest, and cannot change this machine's files" {
    on roce1 ip -j route >routes.json
    holds routes.json 'map(.dst) == ["192.0.2.0/24"]'
    on roce1 ping -c 1 -W 20 -M 'do' -s 4096 roce2
    run -0 on roce1 sh -c "echo guest >$BUILD/written-by-a-guest && cat $BUILD/written-by-a-guest"
    [[ $output == guest && ! -e $BUILD/written-by-a-guest ]]
}

@test "--list shows the RDMA port, its state and its GIDs" {
    on roce2 "$BIN/io_injector" --list --json --interfaces rxe0:1 >list.json
    holds list.json '.interfaces | length == 1 and (.[0] | .name == "eth0" and .state == "up"
        and .ucx_net_devices == "rxe0:1" and (.rdma_ports[0] | .state == "active" and .software
        and any(.gids[]; .gid == "::ffff:192.0.2.2" and .type == "RoCE v2")))'
    on roce2 roce-carrier down
    run -0 on roce2 "$BIN/io_injector" --list
    on roce2 roce-carrier up
    [[ $output =~ eth0\ +no-carrier\ +192\.0\.2\.2/24\ +rxe0:1\ +down\  ]]
}

@test "--list maps a VLAN, a bond and its member to their ports" {
    on roce1 sh -ec 'ip link add link eth0 name eth0.7 up type vlan id 7
        ip link add bond0 type bond
        ip link add member0 master bond0 type dummy
        ip link set bond0 up
        rdma link add rxe1 type rxe netdev bond0'
    on roce1 "$BIN/io_injector" --list --json >list.json
    on roce1 rdma link delete rxe1
    printf 'link delete %s\n' eth0.7 bond0 member0 | on roce1 ip -batch -
    holds list.json '.interfaces | map({(.name): .ucx_net_devices}) | add ==
        {lo: "lo", eth0: "rxe0:1", "eth0.7": "rxe0:1", bond0: "rxe1:1", member0: "rxe1:1"}'
}

@test "--probe ends a fault once the peer resolves, and the record has the port's evidence" {
    inject "$(carrier_step rxe0:1 'ip address add 198.51.100.1/24 dev eth0')" --probe 192.0.2.2
    on roce1 ip address delete 198.51.100.1/24 dev eth0
    holds fault.json '.state == "restored" and .target == "eth0" and .rdma_port == "rxe0:1"
        and .counters.link_downed == 1
        and (.gids | (.added | map(.gid)) == ["::ffff:198.51.100.1"] and .removed == [])
        and (.port_events | map(.event) | unique) ==
            ["IBV_EVENT_GID_CHANGE", "IBV_EVENT_PORT_ACTIVE", "IBV_EVENT_PORT_ERR"]
        and .restored >= (.port_events | last.t)'
}

@test "--probe notices a port that is active again but reaches nobody" {
    local deaf="nft 'add table arp deaf; add chain arp deaf in { type filter hook input priority 0; policy drop; }'"
    run inject "$(carrier_step eth0 "$deaf; ip neighbour flush all")" --probe 192.0.2.2 --restore-timeout 4
    on roce1 nft delete table arp deaf
    ((status == 3))
    holds fault.json '.state == "not_restored" and (.error | test("no RDMA route to 192.0.2.2"))
        and (.port_events | last.event) == "IBV_EVENT_PORT_ACTIVE"'
}

@test "validated tag and AM traffic runs over rc_verbs, on this build's UCX" {
    check_traffic '^1[.]'
}

@test "validated tag and AM traffic runs over rc_verbs, on UCX 1.22.0" {
    local prefix
    prefix=$(INSTALL_DEPS=0 "$ROOT/scripts/ucx-prefix.sh" 1.22.0) || skip "UCX 1.22.0 is not installed"
    check_traffic '^1[.]22[.]0$' --set-string "ucx_prefix=$prefix"
    has_record run/01-tag/*client_00.jsonl '.event == "connected" and
        .transports == [{transport: "rc_verbs", device: "rxe0:1"}]'
}

@test "one loss of carrier is ridden out, and one forces a reconnect" {
    local report
    "$LAB" run roce-flaps --log-dir run
    holds run/verdict.json '.verdict == "pass" and (.faults | map(.effect)) == ["ridden out", "reconnected"]
        and all(.faults[]; .rdma_port == "rxe0:1" and .counters.link_downed == 1
            and (.port_events | map(.event)) == ["IBV_EVENT_PORT_ERR", "IBV_EVENT_PORT_ACTIVE"])
        and .faults[1].counters.completer_retry_err > 0'
    has_record run/*client_00.jsonl '.event == "failed" and .reason == "Endpoint timeout"'
    has_record run/faults_roce1.jsonl '.id == 1 and .state == "restored" and
        .traffic.before.rx_bytes > 100000 and .traffic.during.rx_bytes < .traffic.before.rx_bytes / 2'
    for report in run/summary.md run/report.html; do
        grep -qE 'PORT.?_ERR.*PORT.?_ACTIVE' "$report"
        grep -qE 'link.?_downed' "$report"
    done
}

@test "a user's own scenario runs, and filters reach Soft-RoCE's packets" {
    "$LAB" run - --log-dir run <<'END'
{
  "lab": {"hosts": 2}, "interfaces": ["bond0"],
  "duration": 10, "settle": 1,
  "args": "-d 256K -o write -q -P 0.5 --exit-time 30",
  "env": {"UCX_TLS": "rc_verbs"},
  "schedule": {
    "initial_delay": 0,
    "faults": [{"kind": "corrupt", "direction": "in", "packets": 3, "downtime": 3}]
  },
  "analyzer": {"no_traffic": 30, "max_pause": 10, "min_throughput": 0}
}
END
    # The device drops a damaged packet and asks again, so the data stays right.
    holds run/verdict.json '.verdict == "pass" and (.faults | length) == 1
        and .faults[0].host == "roce1" and .faults[0].matched > 0
        and (.faults[0].counters | .completer_retry_err + .out_of_seq_request) > 0'
}

@test "a bond survives a link and an exec fault on its busy member, and not a fault on itself" {
    "$LAB" run --bond roce-bond --log-dir run
    holds run/verdict.json '.verdict == "pass" and (.faults | map([.target, .effect, .carries, .members])) == [
        ["member0", "ridden out", ["bond0"], null], ["member0", "ridden out", ["bond0"], null],
        ["bond0", "reconnected", null, ["member0", "member1"]]]'
    has_record run/faults_roce1.jsonl '.id == 2 and .state == "restored" and .counters.link_downed == 1
        and .traffic.before.rx_bytes > 100000 and .traffic.during.rx_bytes == 0'
}

@test "a fault on a bond is refused, undone and reset through its members" {
    on roce1 roce-bond active-backup
    on roce1 env "PATH=$BIN:/usr/local/bin:$PATH:/usr/sbin" bash "$ROOT/tests/lib/injector_bond.bash"
}

# Linux 6.1's rxe often does not survive this, so the kernel's packet count decides which verdict is right.
@test "after a link is set down, the verdict matches what the device saw" {
    local pid before packets status=0
    "$LAB" run roce-admin-down --log-dir run 3>&- &
    pid=$!
    wait_for_record run/faults_roce1.jsonl '.state == "confirmed"' 200
    before=$(counter roce1 rcvd_pkts)
    wait "$pid" || status=$?
    packets=$(($(counter roce1 rcvd_pkts) - before))
    echo "# the server's device received $packets packets after the link went down" >&3

    has_record run/faults_roce1.jsonl '.kind == "link" and .state == "restored"'
    # Attempts to connect take a few packets, and one I/O takes about 64.
    if ((packets < 200)); then
        ((status == 1))
        holds run/verdict.json '.verdict == "fail" and .faults[0].effect == "not recovered"
            and .findings[0].check == "stall"'
    else
        holds run/verdict.json ".exit == $status and (.faults[0].effect | IN(\"reconnected\", \"ridden out\"))
            and all(.findings[]; .check != \"stall\")"
    fi
}

@test "bad usage is refused before anything boots" {
    unset IODEMO_ROCE_LAB
    run -2 "$LAB" run no-such-scenario
    [[ $output == *no-such-scenario* && $output != *Booting* ]]
    run -2 "$LAB" run roce-flaps --set duraton=5
    [[ $output == *'"duration"'* && $output != *Booting* ]]
    run -2 "$LAB" run --bond=broadcast roce-bond
    [[ $output == *"the modes are"* && $output != *Booting* ]]
    run -2 env IODEMO_ROCE_MEMORY=2G "$LAB" with true
    [[ $output == *"IODEMO_ROCE_MEMORY: '2G'"* ]]
    run -2 env IODEMO_ROCE_CACHE="$PWD/empty" INSTALL_DEPS=0 "$LAB" with true
    [[ $output == *"kernel is not in $PWD/empty"* ]]
    run -2 "$LAB" on roce1 true
    [[ $output == *"roce1 is not running"* ]]
    run -2 "$LAB" on roce3 true
    [[ $output == *"'roce3' is not a guest"* ]]
    run -0 "$LAB" run roce-flaps --dry-run
    [[ $output == *"on roce2"* && $output != *Booting* ]]
}

@test "a guest that cannot boot is reported, and nothing is left" {
    local kernel
    kernel=$("$ROOT/scripts/roce-lab/kernel.sh")
    mkdir -p cache/v1
    ln -s "$kernel/busybox" "$kernel/lib" cache/v1/
    run -2 env -u IODEMO_ROCE_LAB IODEMO_ROCE_CACHE=cache TMPDIR="$PWD" "$LAB" with true
    [[ $output == *"roce1: qemu"*vmlinuz* && $output == *"did not boot"* ]]
    wait_until 30 lab_is_gone "$PWD"
}

@test "a guest does not start once its lab has ended" {
    mkdir slow
    cat >slow/setpriv <<EOF
#!/bin/sh
tail -s 0.05 --pid="\$LAB_SHELL" -f /dev/null
touch late
exec $(command -v setpriv) "\$@"
EOF
    chmod +x slow/setpriv
    # shellcheck disable=SC2016
    PATH=$PWD/slow:$PATH run -0 bash -c \
        'export LAB_SHELL=$$; source "$0"; start_tied guest touch started' \
        "$ROOT/scripts/roce-lab/boot.bash"
    [[ -e late && ! -e started ]]
}

@test "SIGKILL leaves no guest and no file" {
    [[ $(pgrep -c -P "$LAB_PID" qemu-system) == 2 ]]
    run ! lab_is_gone "$BATS_FILE_TMPDIR"
    kill -KILL "$LAB_PID"
    wait_until 30 lab_is_gone "$BATS_FILE_TMPDIR"
    run -1 pgrep --runstates R,S,D qemu-system
}
