#!/usr/bin/env bats
# However the injector ends, its faults are undone.

# shellcheck source=tests/lib/injector.bash
source "$BATS_TEST_DIRNAME/../../lib/injector.bash"

setup() {
    injector_setup
    add_fragile_state
    before=$(network_state)
}

teardown() {
    injector_teardown
}

@test "SIGINT, SIGTERM, SIGHUP and SIGQUIT end it in order" {
    for signal in INT TERM HUP QUIT; do
        hold_fault -i a0,a1
        guardian=$(guardian_of "$injector")
        kill -s "$signal" "$injector"
        expect_exit "$injector" 0
        expect_state "$before" 0
        has_record events '.type == "summary" and .faults == 2 and .failed == 0'
        has_ended "$guardian"
        journal_is_empty
    done
}

@test "after SIGKILL the guardian undoes each kind, and finishes the record" {
    background sleep 600
    sleeper=$pid
    for kind in link exec blackhole pause; do
        case $kind in
        exec) hold_fault "${switch[@]}" ;;
        pause) hold_fault --kind pause --pid "$sleeper" ;;
        *) hold_fault --kind "$kind" -i a0 ;;
        esac
        kill -KILL "$injector"
        wait_for_record events '.state == "restored" and .confirmed < .reverted'
        has_record events '.type == "error" and (.message | test("died"))'
        expect_state "$before" 0
        run ! is_stopped "$sleeper"
        wait_until 10 journal_is_empty
    done
}

@test "the guardian survives a kill of the whole process group, and is replaced if it dies" {
    background setsid io_injector -i a0 --initial-delay 0 --downtime inf --events events >log 2>&1
    wait_for_record events '.state == "confirmed"'
    kill -KILL "$(guardian_of "$pid")"
    wait_for_line log "The guardian died; started another"
    is_down a0
    kill -KILL -- "-$pid"
    expect_state "$before"
}

@test "the guardian outlives a signal that is sent to both" {
    hold_fault -i a0
    kill -USR1 "$(guardian_of "$injector")" "$injector"
    wait_for_record events '.state == "restored"'
    expect_state "$before" 0
}

@test "the guardian undoes a fault whose journal was removed" {
    hold_fault -i a0
    rm -r journal
    kill -KILL "$injector"
    wait_for_record events '.state == "restored"'
    expect_state "$before" 0
}

@test "no fault is applied without its undo: the journal is removed, or its disk is full" {
    changes=$(</sys/class/net/a0/carrier_changes)
    start_driven -i a0
    rm -r journal
    order '{"step":0}'
    wait_for_record events '.state == "not_applied" and (.error | test("has been removed"))'
    stop_injector 3

    mkdir journal
    mount -t tmpfs -o size=4k,mode=700 tmpfs journal
    run ! cp /dev/zero journal/filler
    run flap -i a0
    umount journal
    ((status == 3))
    faults_are '.[0] | .state == "not_applied" and (.error | test("No space"))'
    [[ $(</sys/class/net/a0/carrier_changes) == "$changes" ]]
}

@test "a closed terminal ends it, with or without SIGHUP" {
    for way in controlling other; do
        rm -f events
        python3 "$ROOT/tests/lib/injector_terminal.py" "$way" \
            io_injector -i a0 --initial-delay 0 --downtime inf --events events
        has_record events '.state == "restored"'
        expect_state "$before" 0
    done
}

@test "an output pipe that closes ends it, though there is nothing to write" {
    mkfifo pipe
    exec {reader}<>pipe
    background io_injector -i a0 --initial-delay 0 --downtime inf --events events >pipe {reader}<&-
    wait_for_record events '.state == "confirmed"'
    exec {reader}<&-
    expect_exit "$pid" 0
    expect_state "$before" 0
}

@test "it heeds signals and commands' exits, whatever was ignored, blocked or open at its start" {
    crowded() {
        ulimit -n 2048
        for _ in {1..1100}; do exec {spare}</dev/null; done
        ((spare > 1024)) && exec env --ignore-signal=INT,CHLD --block-signal=TERM "$@"
    }
    script down 'grep -E "^Sig(Blk|Ign)" /proc/self/status >signals; exec ./switch down'
    for signal in INT TERM; do
        rm -f events
        background crowded io_injector "${switch[@]}" --down ./down --initial-delay 0 \
            --downtime inf --events events >log 2>&1
        wait_for_record events '.state == "confirmed"'
        # Signals 32 and 33 are glibc's own, and make's posix_spawn leaves them ignored.
        [[ $(grep -cE ':\s+0{7}[01][08]0{7}$' signals) == 2 ]]
        # A new guardian shares the injector's signalfd, and must leave it as it is.
        kill -KILL "$(guardian_of "$pid")"
        wait_for_line log "The guardian died; started another"
        kill -s "$signal" "$pid"
        expect_exit "$pid" 0
        expect_state "$before" 0
    done
}

@test "a terminal that nobody reads delays no fault" {
    # Each fault prints some 200 bytes, and a terminal holds about 20 KB.
    python3 "$ROOT/tests/lib/injector_terminal.py" stalled \
        io_injector -i a0 --initial-delay 0 --cycles 200 --downtime 1ms --uptime 0 --events events
    faults_are 'length == 200 and all(.state == "restored")'
}

@test "under nohup, and after Ctrl-Z, it goes on" {
    background nohup io_injector -i a0 --initial-delay 0 --cycles 2 --downtime 0.2 --uptime 0 \
        --events events >log 2>&1
    wait_for_record events '.state == "confirmed"'
    kill -HUP "$pid"
    kill -TSTP "$pid"
    expect_exit "$pid" 0
    faults_are 'length == 2'
}

@test "a down command that is still running cannot outlast the up" {
    # shellcheck disable=SC2016
    script slow '(until test -e go; do sleep 0.02; done; ./switch down) & echo $! >child; wait'
    for signal in TERM KILL; do
        rm -f child
        start_injector "${switch[@]}" --down ./slow --initial-delay 0
        wait_until 10 test -s child
        kill -s "$signal" "$injector"
        wait_for_record events '.state == "not_applied" and (.output | test("goes up"))'
        wait_until 10 has_ended "$(<child)"
    done
}

@test "if both die, --reset or the next start replays the journal" {
    hold_fault -i a0
    kill_both
    is_down a0
    io_injector --check -i a0
    is_down a0
    io_injector --reset
    expect_state "$before" 0

    hold_fault --kind blackhole -i a0
    kill_both
    run ! state_is "$before"
    flap -i a1
    expect_state "$before" 0
    journal_is_empty
}

@test "only --reset raises what the injector did not take down" {
    ip link set a0 down
    ip link set a1 down
    refused "a0 is already down" -i a0
    io_injector --reset
    is_down a0
    io_injector reset=yes interfaces=a0
    is_up a0
    is_down a1

    ./switch down
    refused "a0 is already down: it has no carrier" "${switch[@]}"
    run -3 io_injector --reset -i a0 --restore-timeout 0.05
    io_injector --reset "${switch[@]}"
    is_up a0
}

@test "--reset removes rules whose journal is lost" {
    hold_fault --kind loss --percent 50 -i a0
    kill_both
    rm -r journal
    refused "--reset removes them" --kind blackhole -i a0
    io_injector --reset -i a0
    expect_state "$before" 0
}

@test "a journal from another namespace is left alone, and after a reboot only exec is undone" {
    hold_fault -i a1
    kill_both
    ip netns exec peer io_injector --reset
    run ! journal_is_empty
    mv journal first
    hold_fault "${switch[@]}"
    kill_both
    mv first/* journal
    sed -i 's/"boot":"[^"]*"/"boot":"earlier"/' journal/*
    # Another kernel numbers its namespaces otherwise.
    mv journal/net*-"$(</sys/class/net/a0/ifindex)" journal/net0-77
    io_injector --reset
    wait_until 10 is_up a0
    is_down a1
    journal_is_empty
}

@test "a torn journal entry is dropped, and one from a later release is kept" {
    hold_fault -i a0
    kill_both
    entry=$(echo journal/*)
    cp "$entry" whole
    sed -i 's/"v":1/"v":2/' "$entry"
    run -3 io_injector --reset
    [[ $output == *"from a later release"* ]]
    head -c -20 whole >"$entry"
    io_injector --reset
    expect_state "$before" 0
    (umask 077 && head -c 20 whole >"$entry")
    io_injector --reset
    journal_is_empty
}

@test "a reader that stalls delays no undo, and one that leaves stops the run" {
    mkfifo pipe
    exec {reader}<>pipe
    background io_injector -i a0 --initial-delay 0 --cycles inf --downtime 1ms --uptime 0 \
        --events pipe >log 2>&1 {reader}<&-
    # The records of 100 faults are more than a pipe holds.
    wait_for_line log '#100 Put it up'
    exec {reader}<&-
    expect_exit "$pid" 3
    grep -q "records were lost" log
    expect_state "$before" 0
}
