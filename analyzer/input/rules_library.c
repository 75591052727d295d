/*
 * The messages of UCX 1.13 to 1.22 that mean something other than their level says. Any other is an
 * error at ERROR, a warning at WARN, and nothing at DIAG.
 */
#include "analyzer/input/rules.h"

#define AT(level) "[1798218511.748471] [node1:2028:0] UCX  " level " "
#define DIAG AT("DIAG ")
#define WARN AT("WARN ")
#define ERROR AT("ERROR")

#define CM_EP "[cep 0x55d0 192.0.2.2:40000->192.0.2.1:20000 client Success]"
#define CM_EVENT(name) ERROR CM_EP " got error event RDMA_CM_EVENT_" name ", event status "
#define ON_DEVICE " on device mlx5_0:1, tl_bitmap 0x1 0x0, status "
#define TCP_CONNECT ERROR "connect(fd=16, dest_addr=192.0.2.1:48547) failed: "
#define COMPLETION(status)                                                                         \
    ERROR "send completion with error: " status " [qpn 0x1b wrid 0xd49 vendor_err 0x0]"
#define SYNDROME " on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)"
#define ASYNC "IB Async event on mlx5_0: "

const struct rule library_rules[] = {
    /* The device and its ports. IBV_EVENT_DEVICE_FATAL is logged only at DIAG. */
    {.topic = TOPIC_DEAD_DEVICE,
     .at_diag = true,
     .pattern = "^IB Async event on \\S+: local catastrophic error",
     .examples = {{"libuct_ib", DIAG ASYNC "local catastrophic error on port 0"}}},
    {.topic = TOPIC_DEAD_DEVICE,
     .pattern = " got error event RDMA_CM_EVENT_DEVICE_REMOVAL",
     .examples = {{"libuct_rdmacm", CM_EVENT("DEVICE_REMOVAL") "Success (0)"}}},
    {.topic = TOPIC_WARNING,
     .pattern = "^IB Async event on \\S+: (?:port error|port active|SM change|"
                "client reregistration|GID table change|LID change|P_Key change) on port ",
     .examples = {{"libuct_ib", DIAG ASYNC "port error on port 1"},
                  {"libuct_ib", DIAG ASYNC "port active on port 1"},
                  {"libuct_ib", DIAG ASYNC "SM change on port 1"},
                  {"libuct_ib", DIAG ASYNC "client reregistration on port 1"},
                  {"libuct_ib", WARN ASYNC "GID table change on port 1"},
                  {"libuct_ib", WARN ASYNC "LID change on port 1"},
                  {"libuct_ib", WARN ASYNC "P_Key change on port 1"}}},
    {.topic = TOPIC_NONE,
     .pattern = "^IB Async event on \\S+: Device link speed change",
     .examples = {{"libuct_ib of master", DIAG ASYNC "Device link speed change"}}},
    /* The second is this side's view of a peer that used a key which a close had taken away. */
    {.topic = TOPIC_ERROR,
     .pattern = "^IB Async event on \\S+: "
                "(?:communication established|local access violation work queue error) on QPN ",
     .examples = {{"libuct_ib", DIAG ASYNC "communication established on QPN 0x1b"},
                  {"libuct_ib", DIAG ASYNC "local access violation work queue error on QPN 0x1b"}}},
    /* Since DIAG can hide a dead device, an event that is not known to be harmless counts. */
    {.topic = TOPIC_ERROR,
     .at_diag = true,
     .pattern = "^IB Async event on ",
     .examples = {{"libuct_ib", ERROR ASYNC "local work queue catastrophic error on QPN 0x1b"},
                  {"libuct_ib", ERROR ASYNC "CQ error on CQ 0x55d0"}}},

    /* These fear a corruption. Only io_demo can find one. */
    {.topic = TOPIC_ERROR,
     .pattern = ", data corruption may occur",
     .examples = {{"libucs until 1.20", ERROR "Failed to allocate invalidation entry for "
                                              "0x2000..0x3000, data corruption may occur"},
                  {"libucs since 1.21", ERROR "Failed to add invalidation range 0x2000..0x3000, "
                                              "data corruption may occur"}}},
    {.topic = TOPIC_WARNING,
     .pattern = "^IB: data corruption might occur",
     .examples = {{"libuct_ib",
                   WARN "IB: data corruption might occur when using registered memory."}}},

    /* A lost peer: UCP. */
    {.topic = TOPIC_CONNECTION,
     .pattern = "(?:failed to connect CM lane|failed to connect to remote address|"
                "failed to create server ep and connect to worker address) on device .*, "
                "status " PEER_STATUS,
     .examples = {{"libucp", WARN "server ep 0x7f3a failed to connect CM lane" ON_DEVICE
                                  "Connection reset by remote peer"},
                  {"libucp", WARN "server ep 0x7f3a failed to connect to remote address" ON_DEVICE
                                  "Endpoint timeout"},
                  {"libucp",
                   WARN "failed to create server ep and connect to worker address" ON_DEVICE
                        "Destination is unreachable"}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "(?:^disconnect failed: |error during flush: |"
                "^failed to disconnect CM lane \\S+ of ep \\S+ |^ep \\S+ error ')" PEER_STATUS,
     .examples = {{"libucp", WARN "disconnect failed: Endpoint timeout"},
                  {"libucp since 1.14", ERROR "req 0x7f3a: error during flush: Request canceled"},
                  {"libucp", DIAG "failed to disconnect CM lane 0x7f3a of ep 0x7f3b, "
                                  "Endpoint is not connected"},
                  {"libucp", ERROR "ep 0x7f3a: error 'Endpoint timeout' on tcp/eth0 will not be "
                                   "handled since no error callback is installed"}}},

    /* A lost peer: TCP. The advice on limits follows any reconnect that fails. */
    {.topic = TOPIC_CONNECTION,
     .pattern = "^connect\\(fd=\\d+, dest_addr=\\S+\\) failed: " PEER_ERRNO,
     .examples = {{"libucs", TCP_CONNECT "Network is unreachable"},
                  {"libucs", TCP_CONNECT "Network is down"},
                  {"libucs", TCP_CONNECT "No route to host"},
                  {"libucs", TCP_CONNECT "Connection timed out"},
                  {"libucs", TCP_CONNECT "Connection refused"},
                  {"libucs", TCP_CONNECT "Connection reset by peer"}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "connection establishment for socket fd .* was unsuccessful|"
                "reached maximum number of connection retries|"
                "^try to increase \"net\\.core\\.somaxconn\"",
     .examples = {{"libuct", ERROR "tcp_ep 0x55d0: connection establishment for socket fd 16 was "
                                   "unsuccessful"},
                  {"libuct",
                   WARN "tcp_iface 0x55d0: connection establishment for socket fd 16 from "
                        "192.0.2.2:40000 to 192.0.2.1:48547 was unsuccessful"},
                  {"libuct",
                   ERROR "tcp_ep 0x55d0: reached maximum number of connection retries (25)"},
                  {"libuct", ERROR "try to increase \"net.core.somaxconn\", "
                                   "\"net.core.netdev_max_backlog\", "
                                   "\"net.ipv4.tcp_max_syn_backlog\" to the maximum value on the "
                                   "remote node or increase UCX_TCP_MAX_CONN_RETRIES (=25)"}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "(?:^tcp_ep \\S+ \\(state=\\w+\\): \\w+\\(-?\\d+\\) failed: |"
                "^ep .* failed to \\w+ \\w+'s data \\(.* status=)" PEER_STATUS,
     .examples = {{"libuct", DIAG "tcp_ep 0x55d0 (state=CONNECTED): recv(11) failed: "
                                  "Operation timed out"},
                  {"libuct", ERROR "ep 0x55d0 failed to send client's data (len=90 offset=0 "
                                   "status=Operation rejected by remote peer)"}}},

    /* A lost peer: its shared memory went with its process. */
    {.topic = TOPIC_CONNECTION,
     .pattern = "^open\\(file_name=/proc/\\S+ flags=\\S+\\) failed: No such file or directory|"
                "^shmat\\(shmid=\\d+\\) failed: (?:Invalid argument|Identifier removed)|"
                "^process_vm_\\w+\\(pid=.* returned -\\d+: No such process",
     .examples = {{"libuct", ERROR "open(file_name=/proc/2029/fd/27 flags=0x0) failed: "
                                   "No such file or directory"},
                  {"libuct", ERROR "shmat(shmid=7) failed: Invalid argument"},
                  {"libuct", ERROR "shmat(shmid=7) failed: Identifier removed"},
                  {"libuct_cma", ERROR "process_vm_readv(pid=2029 {0x2000,64}-->{0x3000,64}) "
                                       "returned -1: No such process"}}},

    /* A lost peer: rdmacm. A change of address is how it sees a bond fail over. */
    {.topic = TOPIC_CONNECTION,
     .pattern = " got error event (?:RDMA_CM_EVENT_UNREACHABLE|RDMA_CM_EVENT_ADDR_ERROR|"
                "RDMA_CM_EVENT_ROUTE_ERROR|RDMA_CM_EVENT_CONNECT_ERROR|"
                "RDMA_CM_EVENT_ADDR_CHANGE),",
     .examples = {{"libuct_rdmacm", CM_EVENT("UNREACHABLE") "Connection timed out (-110)"},
                  {"libuct_rdmacm", CM_EVENT("ADDR_ERROR") "Connection timed out (-110)"},
                  {"libuct_rdmacm", CM_EVENT("ROUTE_ERROR") "Connection timed out (-110)"},
                  {"libuct_rdmacm", CM_EVENT("CONNECT_ERROR") "Connection timed out (-110)"},
                  {"libuct_rdmacm", CM_EVENT("ADDR_CHANGE") "Success (0)"}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "(?:rdma_resolve_addr|rdma_resolve_route|rdma_connect|rdma_accept|rdma_establish|"
                "rdma_reject)\\b.* failed.*: " PEER_ERRNO "|\\) failed to disconnect from peer",
     .examples = {{"libuct_rdmacm", DIAG "rdma_resolve_addr(src=<null>, dst=192.0.2.1:20000) "
                                         "failed (101): Network is unreachable"},
                  {"libuct_rdmacm", DIAG CM_EP ": rdma_resolve_route failed: No route to host"},
                  {"libuct_rdmacm", ERROR "rdma_connect(on id=0x55d0) failed: Network is down"},
                  {"libuct_rdmacm", ERROR "rdma_accept(on id=0x55d0) failed: Connection timed out"},
                  {"libuct_rdmacm", ERROR "rdma_establish on ep 0x55d0 (to server "
                                          "addr=192.0.2.1:20000) failed: Connection timed out"},
                  {"libuct_rdmacm",
                   ERROR "rdma_reject (id=0x55d0 local addr=192.0.2.1:20000 remote "
                         "addr=192.0.2.2:40000) failed with error: Connection timed out"},
                  {"libuct_rdmacm",
                   ERROR CM_EP ": (id=0x55d0) failed to disconnect from peer 0x7ffd"}}},

    /* A lost peer: verbs and mlx5. On RoCE the first two calls look up its MAC address. */
    {.topic = TOPIC_CONNECTION,
     .pattern = "^(?:ibv_create_ah\\(.* failed|error modifying QP to RTR): " PEER_ERRNO,
     .examples = {{"libuct_ib",
                   ERROR "ibv_create_ah(dlid=49152 sl=0 port=1 src_path_bits=0 "
                         "dgid=::ffff:192.0.2.2 sgid_index=3 traffic_class=106) for RC "
                         "DEVX QP connect on mlx5_0 failed: Connection timed out"},
                  {"libuct_ib", ERROR "error modifying QP to RTR: Connection timed out"}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "completion(?:\\[\\d+\\])? with error.*: (?:transport retry counter exceeded|"
                "RNR retry counter exceeded|aborted error|Work Request Flushed Error)",
     .examples = {{"libuct_ib since 1.16", COMPLETION("transport retry counter exceeded")},
                  {"libuct_ib since 1.16", COMPLETION("RNR retry counter exceeded")},
                  {"libuct_ib since 1.16", COMPLETION("aborted error")},
                  {"libuct_ib until 1.15", ERROR "send completion with error: Work Request Flushed "
                                                 "Error [qpn 0x1b wrid 0xd49vendor_err 0x0]"},
                  {"libuct_ib since 1.20",
                   ERROR "send completion[0] with error on efa_0/0x55d0: Work Request Flushed "
                         "Error, vendor_err 0x0 wr_id 0x1"}}},
    {.topic = TOPIC_CONNECTION,
     .pattern = "^(?:Transport retry count exceeded|Receive-no-ready retry count exceeded|"
                "Remote side aborted) on ",
     .examples = {{"libuct_ib", ERROR "Transport retry count exceeded" SYNDROME},
                  {"libuct_ib", ERROR "Receive-no-ready retry count exceeded" SYNDROME},
                  {"libuct_ib", ERROR "Remote side aborted" SYNDROME}}},
    /* The adapter's other reasons are its own or the library's errors. */
    {.topic = TOPIC_ERROR,
     .pattern = " on \\S+ \\(synd ",
     .examples = {{"libuct_ib", ERROR "Bad response" SYNDROME}}},

    /* What is left over when an object is destroyed. */
    {.topic = TOPIC_LEAK,
     .pattern = "was not returned to mpool|destroying inuse|regions remained on lru list|"
                "will leak|releasing ptr_array with|elements on destroy|^async .* not released",
     .examples = {{"libucs", WARN "object 0x55d0 was not returned to mpool ucp_requests"},
                  {"libucs", WARN "ucp_rcache: destroying inuse region 0x55d0 [0x2000..0x3000] "
                                  "g- rw ref 1 md[0]=mlx5_0"},
                  {"libucs", WARN "rcache ucp_rcache: 2 regions remained on lru list, first "
                                  "region: 0x55d0"},
                  {"libucs", WARN "failed to allocate array to collect all regions, will leak"},
                  {"libucs", WARN "releasing ptr_array with 2 used items"},
                  {"libucs", WARN "ptr hash 0x55d0 contains 2 elements on destroy"},
                  {"libucs", WARN "async 0x55d0 handler 0x55d8 [id=16 ref 1] "
                                  "uct_tcp_sa_data_handler() not released"}}},
    {.topic = TOPIC_LEAK,
     .pattern = "was not matched|were not destroyed|operations were not flushed|"
                "send ops were not released|was not purged|with uncompleted operation",
     .examples = {{"libucp", WARN "unexpected tag-receive descriptor 0x55d0 was not matched"},
                  {"libucp", WARN "worker 0x55d0: 2 endpoints were not destroyed"},
                  {"libuct_rdmacm", WARN "ctx 0x55d0: 2 dummy qps were not destroyed"},
                  {"libucp", WARN "worker 0x55d0: 2 pending operations were not flushed"},
                  {"libuct_ib", WARN "rc_iface 0x55d0: 2/4096 send ops were not released"},
                  {"libuct_ib", WARN "ep 0x55d0: pending request 0x55d8 (ucp_do_am_single) was "
                                     "not purged"},
                  {"libuct_ib", WARN "destroying txqp 0x55d0 with uncompleted operation 0x55d8 "
                                     "handler uct_rc_ep_send_op_completion_handler"}}},
    {0},
};
