#!/usr/bin/env bash
# Ours against ours and stock against stock, on the same UCX. docs/performance.md has the method.
#
# ROUNDS (5), RUN_SECONDS (2), CASES (a regular expression for the rows to run), CORES ("0 1")
# AGAINST  another build's io_demo, by its absolute path, to take the place of stock's; every floor is 0.95
set -euo pipefail
# shellcheck source=tests/bench/lib.bash
source "$(dirname "$0")/lib.bash"
read -r SERVER_CORE CLIENT_CORE <<<"${CORES:-0 1}"
RUN_SECONDS=${RUN_SECONDS:-2}
SLICE=0.1
ulimit -Sn "$(ulimit -Hn)"

# transport | io_demo's flags | connections | the least ratio that is acceptable
cases='shm 1.22|-d 512:524288 -q|1|3.0
shm 1.22|-d 512:524288 -q -A|1|2.4
shm 1.22|-d 4096 -q|1|2.4
shm 1.22|-d 512|1|1.7
shm 1.22|-d 512 -A|1|2.8
tcp 1.13|-d 512:524288 -q|1|1.4
tcp 1.13|-d 512:524288 -q -A|1|1.4
shm 1.22|-d 512:524288|1|0.95
shm 1.22|-d 512:524288 -A|1|0.95
tcp 1.13|-d 512:524288|1|0.95
tcp 1.13|-d 4096|1|0.95
tcp 1.22|-d 4096|1000|0.95
tcp 1.22|-d 512:524288 -q|1|0.95'

choose() {
    PREFIX=/usr
    ENVIRONMENT=(env UCX_TLS=tcp)
    if [[ $1 == *1.22 ]]; then
        PREFIX=$NEWEST_UCX
        ENVIRONMENT+=(LD_LIBRARY_PATH="$PREFIX/lib")
    fi
    if [[ $1 == shm* ]]; then
        ENVIRONMENT+=('UCX_TLS=tcp,sm' UCX_MM_ERROR_HANDLING=y)
    fi
}

# prepare INDEX PROGRAM CONNECTIONS FLAG...: leaves a pair connected, warm and stopped.
prepare() {
    local log=$WORK/client$1.log
    serve "$SERVER_CORE" "${ENVIRONMENT[@]}" "$2" "${@:4}"
    : >"$log"
    taskset -c "$CLIENT_CORE" "${ENVIRONMENT[@]}" "$2" "127.0.0.1:$PORT:$3" -o read,write -w 16 -i 0 \
        -P "$SLICE" "${@:4}" >"$log" 2>&1 &
    CLIENTS[$1]=$! SERVERS[$1]=$SERVER
    await "$log" "Connected to server \[$(($3 - 1))\]" 120
    await "$log" "total min.* active:$3/$3"
    kill -STOP "${CLIENTS[$1]}" "$SERVER"
    : >"$WORK/slices$1"
}

run_slice() {
    local start=$EPOCHREALTIME
    kill -CONT "${SERVERS[$1]}" "${CLIENTS[$1]}"
    sleep "$SLICE"
    kill -STOP "${CLIENTS[$1]}" "${SERVERS[$1]}"
    echo "$start $EPOCHREALTIME" >>"$WORK/slices$1"
}

# speed INDEX: MiB/s of running time, without the first and the last slice. A client that
# is continued reports at once, so the first line of a slice settles everything before it.
speed() {
    awk '
        NR == FNR { start[++slices] = $1; lasted[slices] = $2 - $1; next }
        /disconnecting|detected error/ { lost = $0 }
        !/total min:/ { next }
        { now = substr($1, 2) + 0 }
        before > start[2] && before < start[slices] { mib += ($9 + $16) * (now - before) }
        { before = now }
        END {
            for (i = 2; i < slices; i++) seconds += lasted[i]
            if (!mib || lost || before < start[slices]) {
                print "the traffic was not steady:", lost >"/dev/stderr"
                exit 1
            }
            print mib / seconds
        }' "$WORK/slices$1" "$WORK/client$1.log"
}

# run_round CONNECTIONS FLAG...: prints the speeds of stock, ours and stock. They take turns in short
# slices, since a shared machine changes its own speed within seconds.
run_round() {
    local other=${AGAINST:-$PREFIX/bin/io_demo} slices index
    local programs=("$other" "$OURS" "$other")
    for index in 0 1 2; do prepare "$index" "${programs[index]}" "$@"; done
    slices=$(awk "BEGIN { print int($RUN_SECONDS / $SLICE + 2.5) }")
    while ((slices--)); do
        for index in 0 1 2; do run_slice "$index"; done
    done
    finish "${CLIENTS[@]}" "${SERVERS[@]}"
    for index in 0 1 2; do speed "$index"; done | paste -s
}

# The transport's own figure: one direction, at the mean size, with nothing filled or checked.
perftest() {
    local size test=tag_bw count
    size=$(awk -F: '{ print int(($1 + $NF) / 2) }' <<<"$2")
    count=$((size > 65536 ? 4000 : 200000))
    [[ $* == *-A* ]] && test=ucp_am_bw
    taskset -c "$SERVER_CORE" "${ENVIRONMENT[@]}" "$PREFIX/bin/ucx_perftest" -p "$PORT" >/dev/null 2>&1 &
    until ss -Hltn "sport = $PORT" | grep -q .; do
        kill -0 $! || return
        sleep 0.02
    done
    timeout 20 taskset -c "$CLIENT_CORE" "${ENVIRONMENT[@]}" "$PREFIX/bin/ucx_perftest" 127.0.0.1 \
        -p "$PORT" -t "$test" -s "$size" -n "$count" -w 1000 -O 16 2>&1 | awk '/^Final:/ { printf "%.0f", $7 }'
    finish $!
}

# summarize FORMAT: the median, least and greatest of the numbers on standard input.
summarize() {
    sort -g | awk -v format="$1" '{ v[NR] = $1 }
        END { printf format, (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

column() {
    awk "{ print $1 }" "$WORK/rounds" | summarize "$2"
}

rival=${AGAINST:+other}
rival=${rival:-stock}
echo "| Case | Ours, MiB/s | ${rival^}, MiB/s | Ours / $rival | Floor | ${rival^} / $rival | ucx_perftest, MiB/s |"
echo "|---|---|---|---|---|---|---|"
while IFS='|' read -r transport text connections floor; do
    name="$transport, \`$text\`"
    ((connections == 1)) || name+=", $connections connections"
    [[ $name =~ ${CASES:-.} ]] || continue
    [[ -z ${AGAINST-} ]] || floor=0.95
    read -ra flags <<<"$text"
    choose "$transport"
    for ((round = 0; round < ${ROUNDS:-5}; round++)); do
        run_round "$connections" "${flags[@]}"
    done >"$WORK/rounds"
    PORT=$((PORT + 1))
    # shellcheck disable=SC2016
    {
        ratio='2 * $2 / ($1 + $3)'
        verdict=$(column "$ratio" '%.2f' | awk -v floor="$floor" '{ print ($1 >= floor ? "met" : "MISSED") }')
        echo "| $name | $(column '$2' '%.0f') | $(column '($1 + $3) / 2' '%.0f')" \
            "| $(column "$ratio" '%.2f (%.2f-%.2f)') | $floor, $verdict" \
            "| $(column '$1 / $3' '%.2f (%.2f-%.2f)') | $(perftest "${flags[@]}") |"
    }
done <<<"$cases"
