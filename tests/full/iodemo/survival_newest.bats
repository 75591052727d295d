#!/usr/bin/env bats
# Survival on UCX 1.22.0, which sends megabytes eagerly and keeps those that stop half-way.

load ../../lib/survival

export TEST_UCX=1.22.0

@test "a server outlives 300 killed clients, tag" { server_survives; }
@test "a server outlives 300 killed clients, active messages" { server_survives -A; }
@test "a client outlives 100 killed servers, tag" { client_survives; }
@test "a client outlives 100 killed servers, active messages" { client_survives -A; }
@test "4,000 connections fit in 64 MB on each side" { many_connections; }

# On loopback UCX's own choice is a rendezvous at these sizes, which leaves nothing half-way.
@test "a server parks the eager messages that killed clients leave half-way, and stays small" {
    UCX_RNDV_THRESH=inf KILLS=100 server_survives
    records server 'summary.parked > 0'
    grep -q 'WARN: UCX has not returned .* parking them' server.log
}

@test "so does a client, for killed servers" {
    UCX_RNDV_THRESH=inf KILLS=40 client_survives
    records client 'summary.parked > 0'
}
