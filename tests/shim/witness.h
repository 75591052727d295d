/*
 * A message that was damaged on its way out may never arrive: a fault or a forced close can throw
 * it away. So the sender says what to look for, and the shim in the receiving process adds a line
 * with the path "arrived" to the proof when UCX delivers that. One message is awaited in a run.
 */
#pragma once

#include "tests/shim/shim.h"

/* On the sender's side. An active message has arrived with its header, and its data only later. */
void witness_await(const struct send *send);
void witness_await_data(const struct send *send);

/* A second copy may match no receive. It has also arrived once the endpoint's next message has. */
void witness_await_twice(const struct send *send);
void witness_note_send(const struct send *send);

/* On the receiver's side, for each header and each receive that ends. */
void witness_see(ucs_status_t status, const void *bytes, size_t length);
