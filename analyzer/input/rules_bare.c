/*
 * Lines with no envelope, from rdma-core, libc, runtimes, shells and launchers. A launcher may have
 * put a name in front, so few patterns are anchored.
 */
#include "analyzer/input/rules.h"

#define DYING "[node1:2028:0:2028] "

const struct rule bare_rules[] = {
    /* Deaths come first: one can be glued to a notice that lacks its newline. */
    {.topic = TOPIC_CRASH,
     .pattern = "Segmentation fault|Bus error|Illegal instruction|Floating point exception|"
                "\\bAborted\\b|core dumped|dumped core",
     .examples = {{"srun", "srun: error: node1: task 0: Segmentation fault"},
                  {"srun", "srun: error: node1: task 0: Bus error"},
                  {"srun", "srun: error: node1: task 0: Illegal instruction"},
                  {"srun", "srun: error: node1: task 0: Floating point exception"},
                  {"srun", "srun: error: node1: task 0: Aborted"},
                  {"bash", "run.sh: line 3: 2028 Quit (core dumped) io_demo"},
                  {"timeout", "timeout: the monitored command dumped core"}}},
    {.topic = TOPIC_CRASH,
     .pattern = "\\b(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\\(\\): |double free|"
                "corrupted (?:size|double-linked)|stack smashing|buffer overflow detected|"
                "\\bFatal (?:glibc )?error",
     .examples = {{"libc", "free(): invalid pointer"},
                  {"libc", "malloc(): corrupted top size"},
                  {"libc", "realloc(): invalid next size"},
                  {"libc", "munmap_chunk(): invalid pointer"},
                  {"libc", "malloc_consolidate(): invalid chunk size"},
                  {"libc", "double free or corruption (out)"},
                  {"libc", "corrupted size vs. prev_size"},
                  {"libc", "corrupted double-linked list"},
                  {"libc", "*** stack smashing detected ***: terminated"},
                  {"libc", "*** buffer overflow detected ***: terminated"},
                  {"libc", "Fatal glibc error: failed to register TLS destructor: out of memory"},
                  {"libc", "Fatal error: glibc detected an invalid stdio handle"}}},
    {.topic = TOPIC_CRASH,
     .pattern = "terminate called|pure virtual method called|(?:ERROR|WARNING): \\w+Sanitizer|"
                "runtime error: ",
     .examples = {{"libstdc++", "terminate called after throwing an instance of 'std::bad_alloc'"},
                  {"libstdc++", "pure virtual method called"},
                  {"libasan", "==2028==ERROR: LeakSanitizer: detected memory leaks"},
                  {"libtsan", "WARNING: ThreadSanitizer: data race (pid=2028)"},
                  {"libubsan", "io.c:12:3: runtime error: division by zero"}}},
    /* A backtrace, or a frame of one whose heading was lost. */
    {.topic = TOPIC_CRASH,
     .pattern = "==== backtrace|^\\d+ +0x[0-9a-f]+ \\S+\\(\\) |"
                "^\\d+ +\\S+\\(\\S*\\+0x[0-9a-f]+\\) \\[0x",
     .examples = {{"libucs", "==== backtrace (tid:   2028) ===="},
                  {"libucs with libbfd", " 1 0x000000000005d4ec uct_send()  /src/ep.c:196"},
                  {"libc", " 3  /lib/libucs.so.0(ucs_handle_error+0x2dc) [0x7f12]"}}},

    /*
     * rdma-core, as it looks for devices. The process goes on without those that it cannot use, and
     * UCX says so if that leaves it none.
     */
    {.topic = TOPIC_NONE,
     .pattern = "\\blibibverbs: (?:Warning: |Fatal: kernel ABI version )|\\bmlx\\d: Warning: ",
     .examples = {{"libibverbs", "libibverbs: Warning: couldn't load driver 'libfoo-rdmav34.so': "
                                 "libfoo-rdmav34.so: cannot open shared object file"},
                  {"libibverbs", "libibverbs: Warning: RLIMIT_MEMLOCK is 65536 bytes."},
                  {"libibverbs",
                   "libibverbs: Fatal: kernel ABI version 2 doesn't match library version 6."},
                  {"libmlx5", "mlx5: Warning: failed to get my cpu set"}}},
    {.topic = TOPIC_NONE,
     .pattern = "\\blibrdmacm: (?:Warning: (?:couldn't read ABI version|assuming)|"
                "Fatal: (?:no RDMA devices found|unable to get RDMA device list|"
                "unable to open /dev/infiniband/rdma_cm|kernel ABI version))",
     .examples = {{"librdmacm of 2015", "librdmacm: Warning: couldn't read ABI version."},
                  {"librdmacm of 2015", "librdmacm: Warning: assuming: 4"},
                  {"librdmacm of 2015", "librdmacm: Fatal: no RDMA devices found"},
                  {"librdmacm of 2015", "librdmacm: Fatal: unable to get RDMA device list"},
                  {"librdmacm of 2015", "librdmacm: Fatal: unable to open /dev/infiniband/rdma_cm"},
                  {"librdmacm of 2015",
                   "librdmacm: Fatal: kernel ABI version 2 doesn't match library version 4."}}},
    /* Neither library ends a process. */
    {.topic = TOPIC_ERROR,
     .pattern = "\\b(?:libibverbs|librdmacm): Fatal: ",
     .examples = {{"libibverbs", "libibverbs: Fatal: couldn't allocate device for uverbs0"},
                  {"librdmacm of 2015", "librdmacm: Fatal: unable to open RDMA device"}}},
    /* The heading of a dump. UCX is given the same completion, and its line says which error. */
    {.topic = TOPIC_NONE,
     .pattern = "\\bmlx\\d: \\S+ got completion with error:$",
     .examples = {{"libmlx5", "mlx5: node1: got completion with error:"}}},

    /* Launchers. */
    {.topic = TOPIC_NONE,
     .pattern = "Warning: can't (?:run \\d+ processes on|honor --ntasks-per-node)|"
                "step creation (?:temporarily|still) disabled, retrying|"
                "couldn't chdir to .* going to /tmp instead",
     .examples = {{"srun", "srun: Warning: can't run 1 processes on 2 nodes, setting nnodes to 1"},
                  {"srun", "srun: Warning: can't honor --ntasks-per-node set to 2 which doesn't "
                           "match the requested tasks 1 with the number of requested nodes 1. "
                           "Ignoring --ntasks-per-node."},
                  {"srun", "srun: Job 14 step creation temporarily disabled, retrying (Socket "
                           "timed out on send/recv operation)"},
                  {"srun", "srun: Job 14 step creation still disabled, retrying (Requested nodes "
                           "are busy)"},
                  {"slurmstepd", "slurmstepd: error: couldn't chdir to `/home/ci': No such file or "
                                 "directory: going to /tmp instead"}}},
    {.topic = TOPIC_RIG,
     .pattern = " CANCELLED AT \\S+ DUE TO (?:NODE FAILURE|PREEMPTION|JOB REQUEUE)|"
                "\\bssh: connect to host |Read from remote host ",
     .examples = {{"slurmstepd",
                   "slurmstepd: error: *** STEP 14.0 ON node1 CANCELLED AT 2026-12-25T17:08:57 DUE "
                   "TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***"},
                  {"slurmstepd", "slurmstepd: error: *** STEP 14.0 ON node1 CANCELLED AT "
                                 "2026-12-25T17:08:57 DUE TO PREEMPTION ***"},
                  {"slurmstepd", "slurmstepd: error: *** STEP 14.0 ON node1 CANCELLED AT "
                                 "2026-12-25T17:08:57 DUE TO JOB REQUEUE ***"},
                  {"ssh", "ssh: connect to host node1 port 22: Connection refused"},
                  {"ssh", "Read from remote host node1: Connection timed out"}}},

    /* io_demo, on stderr. */
    {.topic = TOPIC_RIG,
     .pattern = "cannot write the log \\(|the log destination (?:is )?full",
     .examples = {{"io_demo", "io_demo: cannot write the log (No space left on device); the run "
                              "goes on without it"},
                  {"io_demo", "io_demo: exiting with the log destination full"},
                  {"io_demo", "io_demo: the log destination is full, and UCX is waiting to write "
                              "to it"}}},
    {0},
};

/* No list excuses these, so they are known wherever they stand, in a damaged envelope too. */
const struct rule grave_rules[] = {
    {.topic = TOPIC_CORRUPTION,
     .pattern = "data corruption",
     .examples = {{"io_demo", "[DEMO] ERROR: data corruption: read sn 5 differs at byte 64"},
                  {"stock io_demo",
                   "[DEMO] ERROR: iov data corruption (0x55d0: expected: "
                   "segment=0 conn_id=1 seed=5 got: segment=0 conn_id=1 seed=4)"}}},
    /* Without -q, a server that is sent such a thing only drops the connection. */
    {.topic = TOPIC_CORRUPTION,
     .pattern = "ERROR: dropping .*: (?:short transfer|duplicate request|duplicate "
                "data|misdelivered message|bad header): ",
     .examples =
         {{"io_demo", "[DEMO] ERROR: dropping [UCX-connection 0x55d0c0de1000: #1 192.0.2.1:20000]: "
                      "short transfer: expected 4096 bytes and received 100"},
          {"io_demo", "[DEMO] ERROR: dropping [UCX-connection 0x55d0c0de1000: #1 192.0.2.1:20000]: "
                      "duplicate request: it is still being served"},
          {"io_demo", "[DEMO] ERROR: dropping [UCX-connection 0x55d0c0de1000: #1 192.0.2.1:20000]: "
                      "duplicate data: 4096 more bytes for sn 5, which has been served"},
          {"io_demo", "[DEMO] ERROR: dropping [UCX-connection 0x55d0c0de1000: #1 192.0.2.1:20000]: "
                      "misdelivered message: \"read\" for sn 5 belongs to another connection"},
          {"io_demo", "[DEMO] ERROR: dropping [UCX-connection 0x55d0c0de1000: #1 192.0.2.1:20000]: "
                      "bad header: a control message fails its checksum"}}},
    {.topic = TOPIC_LOST,
     .pattern = "\\blost completion on ",
     .examples = {{"io_demo", "[DEMO] ERROR: lost completion on [UCX-connection 0x55d0c0de1000: #1 "
                              "192.0.2.1:20000]: read sn 5 of 4096 bytes has waited 5.0 s for "
                              "ucp_tag_recv_nbx, while later ones have completed"}}},
    {.topic = TOPIC_CRASH,
     .pattern = "Assertion [`'\"]|\\b(?:Fatal|Bug|FATAL): |Caught signal \\d|Process frozen",
     .examples = {{"libuct", DYING "tcp_ep.c:939  Assertion `ep->flags & "
                                   "UCT_TCP_EP_FLAG_PUT_TX_WAITING_ACK' failed"},
                  {"libucp",
                   DYING "wireup.c:1335 Fatal: endpoint reconfiguration not supported yet"},
                  {"libucp with assertions", DYING "wireup.c:900  Bug: invalid wireup message"},
                  {"libtsan", "FATAL: ThreadSanitizer: unexpected memory mapping 0x2000-0x3000"},
                  {"libucs", DYING "Caught signal 11 (Segmentation fault: address not mapped to "
                                   "object at address 0x10)"},
                  {"libucs", DYING "Process frozen..."}}},
    {0},
};
