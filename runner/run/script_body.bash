# shellcheck disable=SC2154  # io_run writes the settings above this line.

# A pid and its start time name one process, even after the pid is used again.
born() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'; }
pid_file() { echo "$log_dir/.${host}_$1.pid"; }
running() {
    { read -r pid birth <"$(pid_file "$1")"; } 2>/dev/null &&
        [[ -n $birth && $(born "$pid") == "$birth" ]]
}

act() {
    local tag pid birth status=0
    for tag in "${@:2}"; do
        if running "$tag"; then
            case $1 in
            -stop) kill -INT "$pid" ;;
            -kill) kill -KILL "$pid" ;;
            -start | -status) echo "$tag is running, pid $pid" ;;
            wait) while running "$tag" && ((SECONDS < limit)); do sleep 0.1; done ;;
            esac
        elif [[ $1 == -start ]]; then
            "start_$tag" </dev/null >/dev/null 2>&1 &
            echo "$! $(born $!)" >"$(pid_file "$tag")" || status=1
        elif [[ $1 == -status ]]; then
            echo "$tag is not running"
        fi
    done
    return $status
}

finish() {
    act -stop "$@"
    limit=$((SECONDS + stop_timeout + 1))
    act wait "$@"
    act -kill "$@"
}

pause() { sleep "$1" & sleeper=$!; wait $sleeper; }

mkdir -p "$log_dir" || exit 2
case $#:${1-} in
0:)
    trap 'kill $sleeper 2>/dev/null; finish "${clients[@]}"; finish "${servers[@]}"' EXIT
    act -start "${servers[@]}"
    pause "$client_wait"
    act -start "${clients[@]}"
    pause "$duration"
    finish "${clients[@]}"
    # The clients of other hosts end first.
    ((${#servers[@]} == 0)) || pause 2
    ;;
1:-list-tags) printf '%s\n' "${servers[@]}" "${clients[@]}" ;;
2:-start | 2:-stop | 2:-kill | 2:-status)
    case $2 in
    all) act "$1" "${servers[@]}" "${clients[@]}" ;;
    all_servers) act "$1" "${servers[@]}" ;;
    all_clients) act "$1" "${clients[@]}" ;;
    *)
        declare -F "start_$2" >/dev/null || { echo "$0: $host has no $2" >&2; exit 2; }
        act "$1" "$2"
        ;;
    esac
    ;;
*)
    echo "Usage: $0 [-list-tags | -start TAG | -stop TAG | -kill TAG | -status TAG]" >&2
    echo 'TAG is one of -list-tags, or all, all_servers or all_clients.' >&2
    exit 2
    ;;
esac
