# Starting and judging io_demo, ours and stock, on loopback. A process called NAME writes NAME.log
# and NAME.jsonl in the test's own folder.

load ../../lib/common

STOCK=/usr/bin/io_demo
# shellcheck disable=SC2034
MIX=(-o 'read,write' -d 512:524288)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    STARTED=()
    PORT=$((20000 + 10 * BATS_SUITE_TEST_NUMBER))
    if [[ -n ${TEST_UCX-} ]]; then use_ucx "$TEST_UCX"; fi
}

teardown() {
    kill -KILL "${STARTED[@]}" 2>/dev/null || true
    wait "${STARTED[@]}" 2>/dev/null || true
    [[ -n ${BATS_TEST_COMPLETED-} ]] || tail -n 25 ./*.log
}

# use_ucx VERSION: from here on, both ours and stock run on conda-forge's build of that release.
use_ucx() {
    local prefix
    prefix=$(INSTALL_DEPS=0 "$ROOT/scripts/ucx-prefix.sh" "$1")
    STOCK=$prefix/bin/io_demo
    # These two only shorten the start. Only the programs under test get the libraries.
    LIBRARY=(LD_LIBRARY_PATH="$prefix/lib" UCX_MEM_EVENTS=n 'UCX_MODULES=^cuda')
}

# UCX 1.13's TCP transport can fail an assertion of its own when a peer vanishes in the middle of a
# zero-copy send. Tests of other things do without those.
avoid_tcp_aborts() {
    export UCX_TCP_PUT_ENABLE=n UCX_ZCOPY_THRESH=inf
}

# start NAME PROGRAM ARGUMENT...: in the background. Sets PID.
start() {
    : >"$1.log"
    env "${LIBRARY[@]}" "${@:2}" >"$1.log" 2>&1 3>&- &
    PID=$!
    STARTED+=("$PID")
}

ours() {
    start "$1" "$BIN/io_demo" --events "$1.jsonl" "${@:2}"
}

# These set SERVER, once it listens.
server() {
    ours server -p "$PORT" "$@"
    SERVER=$PID
    wait_for_line server.log 'started listener'
}

stock_server() {
    [[ -x $STOCK ]] || skip "no stock io_demo at $STOCK"
    start server env UCX_CM_REUSEADDR=y "$STOCK" -p "$PORT" "$@"
    # shellcheck disable=SC2034
    SERVER=$PID
    wait_for_line server.log 'started listener'
}

# Sets CLIENT.
client() {
    rm -f client.jsonl
    ours client "127.0.0.1:$PORT" "$@"
    CLIENT=$PID
}

# client_exits STATUS ARGUMENT...
client_exits() {
    client "${@:2}"
    expect_exit "$CLIENT" "$1"
}

wait_until_moving() {
    wait_for_line "${1:-client}.jsonl" '"event":"moving"'
}

# stop PID [SIGNAL]: it ends in order.
stop() {
    kill "-${2:-INT}" "$1"
    expect_exit "$1" 0
}

# records NAME JQ_CONDITION: holds for the array of all its records.
records() {
    jq -se "def only(t): map(select(.type == t)); def summary: only(\"summary\")[-1];
            def events(e): map(select(.event == e)); def ops: .read.ops + .write.ops; $2" \
        "$1.jsonl" >/dev/null
}

logs_no_error() {
    ! grep -aE 'ERROR|WARN|error|failed|timeout' "$@" | grep -av ' DIAG \|Command line'
}
