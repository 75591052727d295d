# For the tests of io_run: hosts made of namespaces, and ways to start and examine a run.
# shellcheck shell=bash

IO_RUN=$BIN/io_run
STOCK=/usr/bin/io_demo
# Light enough for two busy cores.
LIGHT='-d 512:65536 -o read,write -w 4 -q -e -P 0.2 -t 2 -n 1 -y 0.2'
NETNS_LAUNCHER='ip netns exec {host} {argv}'
export IO_RUN STOCK LIGHT NETNS_LAUNCHER

# Each test works in its own folder, which also holds the agents' scratch folders.
enter_test_folder() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir tmp
    export TMPDIR=$PWD/tmp
    unset SLURM_JOB_NODELIST "${!UCX_@}"
    # UCX 1.13.1 may abort when a peer dies during a TCP put or a zero-copy send.
    export UCX_TCP_PUT_ENABLE=n UCX_ZCOPY_THRESH=inf
    # It starts sooner without memory hooks.
    export UCX_MEM_EVENTS=n
    # A sanitized build must still take LD_PRELOAD, and die of SIGSEGV.
    export ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0:handle_segv=0
}

# make_hosts NAME...: each gets mgmt0 on 192.0.2.0/24 to this namespace, and data0 on 198.51.100.0/24.
make_hosts() {
    local host number=10
    ip link add mgmt up type bridge
    ip link add data up type bridge
    ip address add 192.0.2.1/24 dev mgmt
    for host; do
        ((++number))
        ip netns add "$host"
        ip link add "$host-mgmt" master mgmt up type veth peer name mgmt0 netns "$host"
        ip link add "$host-data" master data up type veth peer name data0 netns "$host"
        ip -n "$host" -batch - <<EOF
link set lo up
address add 192.0.2.$number/24 dev mgmt0
address add 198.51.100.$number/24 dev data0
link set mgmt0 up
link set data0 up
EOF
    done
}

# scenario [JQ_OBJECT]: writes s.json, a short run in the local lab with these keys laid over it.
scenario() {
    jq -n "{duration: 2, args: env.LIGHT, server: {args: \"-e\"}, analyzer: {no_traffic: 20}} *
           (${1:-{\}})" >s.json
}

# hosts_scenario [JQ_OBJECT]: the same on the hosts n1 and n2.
hosts_scenario() {
    scenario "{hosts: \"n1,n2\", interfaces: \"data0\", launcher: env.NETNS_LAUNCHER} *
              (${1:-{\}})"
}

# start_run [ARGUMENT...]: runs s.json in the background into logs/, and sets RUN_PID.
# shellcheck disable=SC2120
start_run() {
    "$IO_RUN" s.json --log-dir logs "$@" >out 2>&1 3>&- &
    RUN_PID=$!
}

# The child of io_run that talks to the hosts.
supervisor_pid() {
    ps -o pid=,comm= --ppid "$RUN_PID" | awk '$2 == "io_supervisor" { print $1 }'
}

# pid_of io_run|supervisor|agent_HOST|injector|guardian|analyzer|server|client: the first such process of the run.
pid_of() {
    case $1 in
    io_run) echo "$RUN_PID" ;;
    supervisor) supervisor_pid ;;
    agent_*) ps -o pid=,comm= -p "$(ip netns pids "${1#agent_}" | xargs)" | awk '$2 == "io_run" { print $1 }' ;;
    injector | guardian | analyzer) tool_processes | awk -v name="io_$1" '$3 == name { print $1 }' ;;
    server) tool_processes | awk '$3 == "io_demo" && / -p / { print $1 }' ;;
    client) tool_processes | awk '$3 == "io_demo" && !/ -p / { print $1 }' ;;
    esac | head -n 1 | grep .
}

# hold_process PID: stops it as a debugger does, which no SIGCONT undoes, until it is killed.
hold_process() {
    python3 -c 'import ctypes, os, sys
SEIZE, INTERRUPT, pid = 0x4206, 0x4207, int(sys.argv[1])
libc = ctypes.CDLL(None)
assert libc.ptrace(SEIZE, pid, 0, 0) == 0 and libc.ptrace(INTERRUPT, pid, 0, 0) == 0
while os.WIFSTOPPED(os.waitpid(pid, 0)[1]):
    pass' "$1" 3>&- &
}

stop_leftover_run() {
    if [[ ${RUN_PID-} ]] && ! has_ended "$RUN_PID"; then
        kill "$RUN_PID"
        wait "$RUN_PID" || true
    fi
    [[ ! -e out ]] || cat out
}

need_packet_rewriting() {
    nft --check 'add table inet t; add chain inet t c; add rule inet t c @th,144,16 set 1' ||
        skip "this kernel lets only real root rewrite packets"
}

# holds FILE JQ_CONDITION
holds() {
    jq -e "$2" "$1" >/dev/null || {
        echo "$1 does not meet: $2" >&2
        jq -c 'del(.scenario)' "$1" | cut -c 1-3000 >&2
        return 1
    }
}

# The tools' processes in this sandbox.
tool_processes() {
    ps -eo pid=,stat=,comm=,args= | awk '$2 !~ /^Z/ && $3 ~ /^io_(run|demo|inject|analyz|guard|superv)/'
}

nothing_runs() {
    [[ -z $(tool_processes) ]]
}

# link_is HOST up|down: the administrative state of its data0.
link_is() {
    local state=down
    [[ -z $(ip -n "$1" link show dev data0 up) ]] || state=up
    [[ $state == "$2" ]]
}

# A link fault on n1 that lasts until the run is ended.
start_run_under_fault() {
    hosts_scenario "{duration: 300, schedule: {initial_delay: 0, faults: [{downtime: \"inf\"}]}} *
                    (${1:-{\}})"
    start_run
    wait_for_record logs/faults_n1.jsonl '.state == "confirmed"'
    link_is n1 down
}

all_is_undone() {
    link_is n1 up && nothing_runs
}

# The limit is the one that the manual promises.
expect_all_undone() {
    wait_until 8 all_is_undone || {
        tool_processes
        return 1
    }
}

# outputs_agree VERDICT [DIRECTORY]: the four reports there give that verdict, and a later analysis
# gives the same in every detail.
outputs_agree() {
    local word=${1^^} folder=${2:-logs} status=0 cases
    local -A codes=([pass]=0 [fail]=1 [inconclusive]=3) tags=([pass]=00 [fail]=10 [inconclusive]=01)
    holds "$folder/verdict.json" ".verdict == \"$1\" and .exit == ${codes[$1]}"
    cases=$(xmllint --xpath 'concat(count(//failure), count(//error))' "$folder/junit.xml")
    [[ $cases == "${tags[$1]}" ]]
    grep -q "^# $word: " "$folder/summary.md"
    grep -q "<h1><b>$word</b>" "$folder/report.html"
    "$BIN/io_analyzer" -d "$folder" --out "$BATS_TEST_TMPDIR/later" >again || status=$?
    ((status == codes[$1]))
    grep -q "^$word" again
    diff <(jq 'del(.analyzer_command)' "$folder/verdict.json") \
        <(jq 'del(.analyzer_command)' "$BATS_TEST_TMPDIR/later/verdict.json")
}

# expect_verdict VERDICT: the run of start_run ends, and its exit code, its one verdict line and all
# its reports give that verdict.
expect_verdict() {
    local -A codes=([pass]=0 [fail]=1 [inconclusive]=3)
    expect_exit "$RUN_PID" "${codes[$1]}"
    [[ $(grep -oE '^(PASS|FAIL|INCONCLUSIVE)' out) == "${1^^}" ]]
    outputs_agree "$1"
}
