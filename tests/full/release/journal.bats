#!/usr/bin/env bats
# Today's injector undoes what a released one left in its journal.

# shellcheck source=tests/lib/injector.bash
source "$BATS_TEST_DIRNAME/../../lib/injector.bash"
load ../../lib/release

setup() {
    injector_setup
    add_fragile_state
    before=$(network_state)
}

teardown() {
    injector_teardown
}

# leave_fault ARGUMENT...: the released injector and its guardian die during the fault.
leave_fault() {
    PATH=$RELEASE_BIN:$PATH hold_fault "$@"
    [[ /proc/$injector/exe -ef $RELEASE_BIN/io_injector ]]
    kill_both
    run ! journal_is_empty
}

# check_network_fault ARGUMENT...: it is undone by --reset, and by the next start.
check_network_fault() {
    local undo
    for undo in 'io_injector --reset' 'flap -i a1'; do
        leave_fault "$@"
        run ! reaches 10.0.0.2 0.1
        $undo
        expect_state "$before"
        reaches 10.0.0.2
        journal_is_empty
    done
}

@test "a link, with its static routes and its IPv6 address" {
    for_each_release check_network_fault -i a0
}

@test "an exec fault" {
    for_each_release check_network_fault --kind exec -i a0 \
        --down 'ip -n peer link set b0 down' --up 'ip -n peer link set b0 up'
}

@test "a blackhole" {
    for_each_release check_network_fault --kind blackhole -i a0
}

check_pause() {
    background tail -f /dev/null
    victim=$pid
    leave_fault --kind pause --pid "$victim"
    is_stopped "$victim"
    io_injector --reset
    run ! is_stopped "$victim"
    journal_is_empty
}

@test "a pause" {
    for_each_release check_pause
}
