#!/usr/bin/env bats
# A peer that fetches a payload after its sender has given up. Like DC, CMA needs no connection for
# that, so it stands in for DC here.

load ../../lib/demo

@test "under -z the buffer of a failed send is left as it is for a late reader" {
    export UCX_TLS=tcp,cma UCX_CMA_MEMORY_INVALIDATE=y UCX_RNDV_SCHEME=get_zcopy UCX_RNDV_THRESH=8k
    server -q
    # -b keeps the idle slab mapped, as a registration would.
    client -q -z -b 1 -o write -d 64K -w 4 -i 0 --rate 20 -t 0.5 -y 0.1
    wait_until_moving
    has_record client.jsonl 'any(.transports[]?; .transport == "cma")' || skip "UCX does not use CMA here"
    kill -STOP "$SERVER"
    wait_for_line client.log '#2 .*Connecting to' 15
    kill -STOP "$CLIENT"
    kill -CONT "$SERVER"
    wait_for_record server.jsonl '.event == "closed" or .event == "failed" or .type == "corruption"' 15
    kill -CONT "$CLIENT"
    stop "$SERVER"
}
