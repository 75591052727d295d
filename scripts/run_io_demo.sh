#!/usr/bin/env bash
# Takes the command line of the launcher that ships with UCX, and hands io_run a scenario for it.
# shellcheck disable=SC2034 # client_env and server_env are read by name.
set -euo pipefail

usage() {
    cat <<'EOF'
Usage: run_io_demo.sh [options] EXE [io_demo arguments]

Runs io_demo servers and clients on several hosts, through io_run, and collects their logs.

  -H, --hostlist A,B            The hosts (default: the Slurm allocation)
  -i, --netif N1,N2             The interfaces (default: bond0)
  -d, --duration SECONDS        How long the traffic runs (default: 30)
      --bind                    Bind clients to each interface's address
      --env client|server|all K=V
                                Set a variable. Repeatable
      --port-num PORT           Of each host's first server (default: free ports from 20000)
      --num-clients N           (default: 1)
      --num-servers N           (default: 1)
      --tasks-per-node N        The most processes on a host (default: the allocation's, or any)
      --map-by node|slot        Spread evenly, or fill hosts in order, servers first (default: node)
      --client-wait SECONDS     An extra wait once the servers listen
      --launcher CMD            Called as CMD HOST COMMAND (default: pdsh -b -w)
      --log-dir DIR             Shared with the hosts (default: the current directory)
      --dry-run                 Only write iodemo_commands_HOST.sh for each host
  -v                            Print the scenario and every command first
      --analyze                 Also judge the logs, and exit with the verdict
      --print-scenario          Only print the scenario for io_run
  -h, --help                    Print this help
EOF
}

refuse() {
    echo "run_io_demo.sh: $*" >&2
    exit 2
}

# Prints its argument as a JSON string.
quote() {
    local text=${1//\\/\\\\} code escape char
    text=${text//\"/\\\"}
    if [[ $text == *[[:cntrl:]]* ]]; then
        for ((code = 1; code < 32; code++)); do
            printf -v escape '\\x%02x' "$code"
            printf -v char '%b' "$escape"
            printf -v escape '\\u%04x' "$code"
            text=${text//"$char"/"$escape"}
        done
    fi
    printf '"%s"' "$text"
}

quote_list() {
    local word separator=
    printf '['
    for word; do
        printf '%s%s' "$separator" "$(quote "$word")"
        separator=', '
    done
    printf ']'
}

# Prints the associative array of that name as a JSON object.
quote_variables() {
    local -n variables=$1
    local name separator=
    printf '{'
    for name in "${!variables[@]}"; do
        printf '%s%s: %s' "$separator" "$(quote "$name")" "$(quote "${variables[$name]}")"
        separator=', '
    done
    printf '}'
}

set_variable() {
    [[ $2 =~ ^[A-Za-z_][A-Za-z0-9_]*= ]] || refuse "--env: '$2' is not NAME=VALUE"
    [[ $1 =~ ^(client|server|all)$ ]] || refuse "--env: '$1' is not client, server or all"
    [[ $1 == server ]] || client_env[${2%%=*}]=${2#*=}
    [[ $1 == client ]] || server_env[${2%%=*}]=${2#*=}
}

need_number() {
    [[ $2 =~ ^[0-9]+$ ]] || refuse "$1: '$2' is not a whole number"
}

hosts=${SLURM_JOB_NODELIST-} interfaces=bond0 duration=30 bind=false clients=1 servers=1
map_by=node launcher='pdsh -b -w' log_dir=. port='' client_wait='' tasks='' verbose=0 print=0
mode=() analyze=(--no-analyze)
declare -A client_env=() server_env=()

for name in PATH LD_PRELOAD LD_LIBRARY_PATH; do
    [[ ! -v $name ]] || set_variable all "$name=${!name}"
done

while [[ ${1-} == -* ]]; do
    flag=$1
    shift
    if [[ $flag == --*=* ]]; then
        set -- "${flag#*=}" "$@"
        flag=${flag%%=*}
    fi
    values=1
    case $flag in
    -H | --hostlist) hosts=${1-} ;;
    -i | --netif) interfaces=${1-} ;;
    -d | --duration) duration=${1-} ;;
    --env) values=2 && { (($# < 2)) || set_variable "$1" "$2"; } ;;
    --port-num) port=${1-} && need_number "$flag" "$port" ;;
    --num-clients) clients=${1-} && need_number "$flag" "$clients" ;;
    --num-servers) servers=${1-} && need_number "$flag" "$servers" ;;
    --tasks-per-node) tasks=${1-} && need_number "$flag" "$tasks" ;;
    --map-by) map_by=${1-} ;;
    --client-wait) client_wait=${1-} ;;
    --launcher) launcher=${1-} ;;
    --log-dir) log_dir=${1-} ;;
    --bind) bind=true values=0 ;;
    --dry-run) mode=(--write-scripts) values=0 ;;
    -v) verbose=1 values=0 ;;
    --analyze) analyze=() values=0 ;;
    --print-scenario) print=1 values=0 ;;
    -h | --help) usage && exit ;;
    --) break ;;
    *) refuse "unknown option $flag; see --help" ;;
    esac
    shift "$values" || refuse "$flag: needs a value"
done

(($#)) || refuse "name the io_demo to run; see --help"
[[ $hosts ]] || refuse "name the hosts with -H, or run inside a Slurm allocation"
# The allocation's count reads like 4(x2),3.
[[ $tasks || ! ${SLURM_TASKS_PER_NODE-} =~ ^[0-9]+ ]] || tasks=${BASH_REMATCH[0]}

# Most launchers give their last word to a shell; these run their words as they are.
read -r first _ <<<"$launcher"
command='{command}'
[[ ! ${first##*/} =~ ^(srun|mpirun|mpiexec)$ ]] || command='{argv}'
# Whether any other passes stdin is not known, so its orders go through the log directory.
stdin=false
[[ ! ${first##*/} =~ ^(ssh|srun)$ ]] || stdin=true

scenario=$(
    cat <<EOF
{
  "version": 1,
  "name": "io_demo",
  "hosts": $(quote "$hosts"),
  "launcher": {"command": $(quote "$launcher {host} $command"), "stdin": $stdin},
  "interfaces": $(quote "$interfaces"),
  "duration": $(quote "$duration"),
  "compact": false,
  "bind": $bind,
  "map_by": $(quote "$map_by"),${tasks:+ \"tasks_per_node\": $((10#$tasks)),}${port:+ \"port\": $((10#$port)),}
  "client_wait": $(quote "${client_wait:-0}"),
  "program": $(quote "$1"),
  "args": $(quote_list "${@:2}"),
  "server": {"count": $((10#$servers)), "env": $(quote_variables server_env)},
  "client": {"count": $((10#$clients)), "env": $(quote_variables client_env)}
}
EOF
)
((!print && !verbose)) || printf '%s\n' "$scenario"
((!print)) || exit 0

# Installed, this script is in share/iodemo/scripts.
here=$(dirname "$(realpath "$0")")
io_run=$here/../../../bin/io_run
[[ -x $io_run ]] || io_run=${BUILD:-$here/../build}/bin/io_run
[[ -x $io_run ]] || refuse "cannot find io_run; run make first"

((!verbose)) || "$io_run" --dry-run "${analyze[@]}" --log-dir "$log_dir" - <<<"$scenario"
exec "$io_run" "${mode[@]}" "${analyze[@]}" --log-dir "$log_dir" - <<<"$scenario"
