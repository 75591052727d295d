#include "injector/undo/guardian.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/wake.h"
#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/host/command.h"
#include "injector/undo/journal.h"

static void (*replay)(void);
static pid_t guardian;
static ev_io peer; /* a socket to it; each end sees the other's death as the end of input */

static _Noreturn void guard(int socket, pid_t injector)
{
    sigset_t all;
    char byte = 0;

    wake_after(LOOP_LONGEST_STOP);
    /* Whatever signal kills the injector may be sent to both. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    /* Under another name, a `pkill -9 io_injector` spares it. */
    prctl(PR_SET_NAME, "io_guardian");
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    journal_disown();
    loop_renew();
    send(socket, &byte, 1, MSG_NOSIGNAL);
    while (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 1000) <= 0)
        wake_after(LOOP_LONGEST_STOP);

    /* A dying process closes its descriptors in no set order, and is reparented after that. */
    for (int i = 0; i < 200 && getppid() == injector; i++)
        usleep(1000);
    command_kill_orphans();
    report_inherit();
    report_error("the injector died; its guardian undoes what is left");
    replay();
    report_flush();
    _exit(EXIT_PASS);
}

static void on_death(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct error error;

    guardian_dismiss();
    if (guardian_start(replay, &error)) {
        report_line("The guardian died; started another");
    } else {
        report_error(error.text);
        loop_stop("No guardian");
    }
}

bool guardian_start(void (*replay_journal)(void), struct error *error)
{
    pid_t injector = getpid();
    int ends[2];
    char ready;

    replay = replay_journal;
    command_share();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return error_set(error, "cannot start the guardian: %s", strerror(errno));
    guardian = fork();
    if (!guardian) {
        close(ends[0]);
        guard(ends[1], injector);
    }

    int why = guardian < 0 ? errno : ECHILD;

    close(ends[1]);
    ev_io_init(&peer, on_death, ends[0], EV_READ);
    if (TEMP_FAILURE_RETRY(read(peer.fd, &ready, 1)) != 1) {
        guardian_dismiss();
        return error_set(error, "cannot start the guardian: %s", strerror(why));
    }
    ev_io_start(event_loop, &peer);
    return true;
}

pid_t guardian_pid(void)
{
    return guardian;
}

void guardian_dismiss(void)
{
    if (!guardian)
        return;
    if (guardian > 0) {
        kill(guardian, SIGKILL);
        waitpid(guardian, NULL, 0);
    }
    ev_io_stop(event_loop, &peer);
    close(peer.fd);
    guardian = 0;
}
