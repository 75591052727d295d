#!/usr/bin/env bats
# --poll, which does without UCP_FEATURE_WAKEUP.

load ../../lib/demo

# asks_for_wakeup NAME: by the features that UCX logs with a new context.
asks_for_wakeup() {
    local features
    features=$(sed -nE 's/.*created ucp context .* features (0x[0-9a-f]+).*/\1/p' "$1.log")
    [[ $features ]] || return 2
    ((features & 1 << 4))
}

@test "--poll asks UCX for no wake-ups, and moves validated data with either kind of peer" {
    UCX_LOG_LEVEL=debug server --poll -q
    UCX_LOG_LEVEL=debug client_exits 0 -q "${MIX[@]}" -i 100
    run -1 asks_for_wakeup server
    asks_for_wakeup client
    UCX_LOG_LEVEL=debug client_exits 0 -q "${MIX[@]}" -i 100 -A --poll
    run -1 asks_for_wakeup client
    records client 'summary | ops == 100'
    stop "$SERVER"
}

@test "under --poll an idle process naps, and still answers" {
    server --poll
    client_exits 0 --poll --rate 20 -i 20
    records client 'summary | ops == 20'
    # A process that spins is never put to sleep, and one that waits for events seldom wakes.
    (($(awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/$SERVER/status") > 100))
    stop "$SERVER"
}

@test "--poll and -e are refused together" {
    run -2 "$BIN/io_demo" --poll -e
    [[ $output == *"--poll leaves -e"* ]]
}
