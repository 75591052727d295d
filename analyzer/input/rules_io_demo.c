/* The messages of our io_demo and of stock's. Its other "ERROR:" lines are errors, and so on. */
#include "analyzer/input/rules.h"

#define STAMP "[1798218511.748471] "
#define NAME "[UCX-connection 0x55d0c0de1000: #1 192.0.2.1:20000]"
#define DEMO STAMP "[DEMO] "
#define UCX STAMP "[UCX] "
#define CONNECTION STAMP NAME " "

const struct rule io_demo_rules[] = {
    {.topic = TOPIC_NONE,
     .pattern = "^WARN: UCX has not finished its clean-up after ",
     .examples = {{"io_demo of 2b08cb9",
                   DEMO "WARN: UCX has not finished its clean-up after 2.8 s; exiting "
                        "without it"}}},
    {.topic = TOPIC_RIG,
     .pattern = "^ERROR: (?:\\d+ log lines were lost|cannot write to the --events file)",
     .examples = {{"io_demo", DEMO "ERROR: 3 log lines were lost"},
                  {"io_demo", DEMO "ERROR: cannot write to the --events file (No space left on "
                                   "device); records are being lost"}}},
    {.topic = TOPIC_STUCK_CLOSE,
     .pattern = "^ERROR: closing .* has not finished",
     .examples = {{"io_demo", DEMO "ERROR: closing " NAME " has not finished after 5.0 s"}}},
    {.topic = TOPIC_BAD_END,
     .pattern = "^ERROR: (?:no operation has completed|"
                "server .* (?:was never reached|is lost at the end))",
     .examples = {{"io_demo", DEMO "ERROR: no operation has completed"},
                  {"io_demo", DEMO "ERROR: server 192.0.2.1:20000 was never reached"},
                  {"io_demo", DEMO "ERROR: server 192.0.2.1:20000 is lost at the end of the run "
                                   "(1 of 1 connections)"}}},
    {.topic = TOPIC_LEAK,
     .pattern = "^WARN: UCX has not returned \\d+ request",
     .examples = {{"io_demo", DEMO "WARN: UCX has not returned 2 requests of " NAME
                                   " after 2.0 s; parking them"}}},
    {.topic = TOPIC_TIMEOUT,
     .pattern = "^timeout waiting for|^disconnecting .* due to \"timeout for replies",
     .examples = {{"io_demo", DEMO "timeout waiting for 16 replies on " NAME},
                  {"io_demo", DEMO "disconnecting " NAME " due to \"timeout for replies\""}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "^(?:detected error: |[\\w ]+ failed with status: |ucp_ep_create\\(\\) failed: |"
                "ucp_ep_query\\(\\) failed: |[\\w ]+ (?:request \\S+|operation) failed: |"
                "disconnecting .* (?:due to \"|with status ))" PEER_STATUS,
     .examples = {{"io_demo", CONNECTION "detected error: Connection reset by remote peer"},
                  {"io_demo", CONNECTION "ucp_tag_send_nbx failed with status: Endpoint timeout"},
                  {"io_demo", UCX "ucp_ep_create() failed: Destination is unreachable"},
                  {"stock io_demo", CONNECTION "ucp_ep_query() failed: Endpoint is not connected"},
                  {"stock io_demo", UCX "iomsg receive request 0x55d0 failed: Request canceled"},
                  {"stock io_demo", UCX "iomsg receive operation failed: Request canceled"},
                  {"io_demo", DEMO "disconnecting " NAME " due to \"Operation timed out\""},
                  {"io_demo", DEMO "disconnecting connection " NAME
                                   " with status Operation rejected by remote peer"}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "^Connect to server .* failed|^All remote servers are down|"
                "^could not find connection with (?:id|ep) ",
     .examples = {{"io_demo", DEMO "Connect to server [0] 192.0.2.1:20000 failed (retry 1)"},
                  {"io_demo", DEMO "All remote servers are down, reconnecting in 5 seconds"},
                  {"stock io_demo", UCX "could not find connection with id 1"},
                  {"stock io_demo", UCX "could not find connection with ep 0x7f3a"}}},
    /* The orderly reasons to disconnect do not come this far. */
    {.topic = TOPIC_ERROR,
     .pattern = "^disconnecting (?:connection )?\\[|^restarting listener",
     .examples = {{"io_demo",
                   DEMO "disconnecting connection " NAME " with status Message truncated"},
                  {"io_demo", DEMO "restarting listener on 0.0.0.0:20000 in 5 seconds (retry 1)"}}},
    {0},
};
