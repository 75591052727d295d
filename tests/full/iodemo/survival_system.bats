#!/usr/bin/env bats
# Survival on the system's UCX.

load ../../lib/survival

@test "a server outlives 300 killed clients, tag" { server_survives; }
@test "a server outlives 300 killed clients, active messages" { server_survives -A; }
@test "a client outlives 100 killed servers, tag" { client_survives; }
@test "a client outlives 100 killed servers, active messages" { client_survives -A; }
@test "4,000 connections fit in 64 MB on each side" { many_connections; }
