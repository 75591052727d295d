#!/usr/bin/env bash
# The steps of azure-pipelines/stress.yml. They run the same on a desk.
# shellcheck disable=SC2154 # `setting` and `split_words` assign by name.
set -euo pipefail
shopt -s nullglob
# shellcheck source=scripts/azure-lib.sh
source "$(dirname "$(realpath "$0")")/azure-lib.sh"

usage() {
    cat <<'EOF'
Usage: azure-stress.sh run|restore|report

  run      Restore the ports, then run one test into a new folder under $IODEMO_OUT
  restore  Restore the ports of the tests that have run since the last restore
  report   Merge the tests' verdicts into one summary, report and JUnit file

Each parameter of the template, and each key of a test, is a variable: IODEMO_HOSTS,
IODEMO_INTERFACE, IODEMO_DURATION, IODEMO_ECE and so on. IODEMO_TITLE is the test's key in the map.
IODEMO_OUT defaults to runs/stress.

Exit codes: 0 pass, 1 fail, 2 bad settings or set-up, 3 inconclusive, 124 out of time.
EOF
}

TRAFFIC='-d 512:524288 -P 2 -o read,write -i 0 -w 16 -t 60'
# Stands for the program and the launcher, to tell whether extra_run_args named its own.
placeholder=/unset

may_use_rc() {
    [[ ${hosts,,} != namespaces && ${tls,,} =~ ^$|^\^|(^|,)[\ \\]*(all|ib|rc|dc) ]]
}

# Makes the variable of that name true or false.
read_yes_or_no() {
    local value=${!1}
    case ${value,,} in
    yes | true) printf -v "$1" true ;;
    no | false) printf -v "$1" false ;;
    *) refuse "$1: '$value' is neither Yes nor No" ;;
    esac
}

read_settings() {
    setting hosts
    setting interface
    setting launcher ssh
    setting args ''
    setting tls ''
    setting extra_run_args ''
    setting ece 0
    setting duration 600
    setting overtime 900
    setting interference Yes
    setting validate Yes
    setting initial_delay 20
    setting cycles 100
    setting downtime 5
    setting uptime 180
    setting port_down ''
    setting port_up ''
    setting allow_list ''
    setting ucx_prefix ''
    setting overrides ''
    setting test_overrides ''
    expect_expanded hosts interface launcher args tls extra_run_args ece duration overtime \
        interference validate initial_delay cycles downtime uptime allow_list ucx_prefix
    read_yes_or_no interference
    read_yes_or_no validate
    [[ $validate == false ]] || TRAFFIC="-q $TRAFFIC"
    [[ $overtime =~ ^[0-9]+$ ]] || refuse "overtime: '$overtime' is not a number of seconds"
    [[ ${port_down:+given} == "${port_up:+given}" ]] ||
        refuse "give both port_down and port_up, or neither"
    split_words extra_words extra_run_args
    split_words down_words port_down
    split_words up_words port_up
    # UCX warns of a variable that none of its transports reads, and a warning fails a test.
    if [[ ${ece,,} == unset ]] || { [[ $ece == 0 ]] && ! may_use_rc; }; then
        ece=
    fi
    if [[ -z $allow_list ]]; then
        # A comma is legal in a branch's name, and would ask the analyzer for several lists.
        allow_list=${SYSTEM_PULLREQUEST_TARGETBRANCH:-default}
        allow_list=${allow_list#refs/heads/}
        allow_list=${allow_list//,/_}
    fi
}

# Each word gets a first letter, so that jq takes none for an option.
json_list() {
    jq -n '$ARGS.positional | map(.[1:])' --args "${@/#/x}"
}

# The stock launcher's command line, with one client and one server for each interface.
launch_scenario() {
    local -a names
    read -rd '' -a names <<<"${interface//[,$'\r']/ }" || true
    "$SCRIPTS/run_io_demo.sh" --print-scenario --hostlist "$hosts" --duration "$duration" \
        --netif "$(IFS=, && echo "${names[*]}")" --bind --map-by slot --launcher "$placeholder" \
        --num-clients ${#names[@]} --num-servers ${#names[@]} --tasks-per-node ${#names[@]} \
        "${extra_words[@]}" "$placeholder"
}

write_scenario() {
    local launch name values=()
    launch=$(launch_scenario) || refuse "the launcher refuses extra_run_args: $extra_run_args"
    [[ $(jq -r .program <<<"$launch" 2>/dev/null) == "$placeholder" ]] ||
        refuse "extra_run_args: only launcher options belong here, not: $extra_run_args"
    for name in title launcher args tls ece initial_delay cycles downtime uptime allow_list \
        ucx_prefix placeholder; do
        values+=(--arg "$name" "${!name}")
    done
    jq "${values[@]}" --arg traffic "$TRAFFIC" --argjson down "$(json_list "${down_words[@]}")" \
        --argjson up "$(json_list "${up_words[@]}")" '
        def given: with_entries(select(.value != ""));
        del(.program)
        + ({name: $title, args: $traffic, extra_args: $args, $ucx_prefix} | given)
        + {env: ({UCX_RNDV_THRESH: "4k", UCX_TLS: $tls, UCX_RC_ECE: $ece} | given),
           analyzer: {$allow_list},
           schedule: {$initial_delay, $cycles, faults: [
               {$downtime, $uptime}
               + if $down == [] then {kind: "link"} else {kind: "exec", $down, $up} end]}}
        | if .launcher.command | startswith($placeholder) then .launcher = $launcher else . end
        | if .hosts | ascii_downcase == "namespaces" then del(.hosts, .launcher) else . end
        ' <<<"$launch" >"$folder/scenario.json"
}

# Restores the ports of the test in $folder. Its .restore holds whether the test has interference,
# then io_run's arguments.
restore_ports() {
    local -a saved
    local said status deadline=$((SECONDS + 200))
    mapfile -d '' saved <"$folder/.restore"
    while true; do
        status=0
        said=$("$BIN/io_run" --reset --log-dir "$folder/reset" "${saved[@]:1}" 2>&1) || status=$?
        # The injector of a cancelled run may still be raising a slow port.
        [[ $said == *"held by another io_injector"* && $SECONDS -lt $deadline ]] || break
        sleep 1
    done
    [[ -z $said ]] || echo "$said" >&2
    if ((status != 0)) && [[ ${saved[0]} == false ]]; then
        echo "The ports were left as they are. Without interference that is no error." >&2
        status=0
    fi
    return "$status"
}

run_test() {
    local line limit options=() restore
    setting test_name test
    setting title "$test_name"
    new_result_folder "$out" "$test_name"
    read_settings
    write_scenario
    while read -r line; do
        line=${line%$'\r'}
        [[ -z $line ]] || options+=("--set=$line")
    done <<<"$overrides"$'\n'"$test_overrides"
    options+=("$folder/scenario.json")
    restore=("$interference" "${options[@]}")
    if [[ $interference == false ]]; then
        # The schedule still names the ports to restore, however short the test is.
        restore+=(--set=duration=24h)
        options+=(--set=schedule=null --set=analyzer.allow_list=false)
    fi
    options+=(--azure --log-dir "$folder")

    # io_run knows the duration after every override, and Azure cannot do arithmetic.
    "$BIN/io_run" --dry-run "${options[@]}" >"$folder/commands.txt" ||
        refuse "io_run refuses this test's settings; the log says why"
    limit=$(LC_ALL=C sed -En '1s/.*: ([0-9.e+]+) s[a-z ]*, seed [0-9]+$/\1/p' "$folder/commands.txt")
    limit=$(jq -n "$limit + $((10#$overtime)) | ceil")

    printf '%s\0' "${restore[@]}" >"$folder/.restore"
    restore_ports || refuse "cannot restore the ports before the test; the log says why"
    echo "The time limit is $limit s."
    # A cancel signals only this process.
    exec timeout --foreground --verbose --kill-after=180 "$limit" "$BIN/io_run" "${options[@]}"
}

# A flap that no queue pair noticed has not tested retransmission.
warn_of_unfelt_flaps() {
    local port
    [[ -e $folder/verdict.json ]] || return 0
    jq -r '.faults // [] | map(select(.rdma_port)) | group_by([.host, .target])[]
           | select(all(.counters.local_ack_timeout_err // 0 | . <= 0))[0]
           | "\(.target) (\(.rdma_port))"' "$folder/verdict.json" |
        while read -r port; do
            tell_agent 'task.logissue type=warning' \
                "${folder##*/}: local_ack_timeout_err did not rise on $port"
        done
}

restore_all() {
    local pending failed=()
    for pending in "$out"/*/.restore; do
        folder=${pending%/*}
        if restore_ports; then
            rm "$pending"
            warn_of_unfelt_flaps
        else
            failed+=("${folder##*/}")
        fi
    done
    ((${#failed[@]} == 0)) || refuse "a port may still be down after: ${failed[*]}"
}

report() {
    local folders=("$out"/[0-9][0-9]*-*/)
    ((${#folders[@]})) || refuse "no test has run"
    # A test without a verdict is named after its folder.
    cd "$out"
    folders=("${folders[@]%/}")
    exec "$BIN/io_analyzer" --azure --out "$out" --combine "${folders[@]##*/}"
}

setting out runs/stress
out=$(realpath -m -- "$out")
case ${1-} in
run) run_test ;;
restore) restore_all ;;
report) report ;;
-h | --help) usage ;;
*) refuse "say run, restore or report; see --help" ;;
esac
