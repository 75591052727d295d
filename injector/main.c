#include <fcntl.h>

#include "injector/base/loop.h"
#include "injector/base/report.h"
#include "injector/modes/modes.h"

static enum exit_code check(const struct settings *settings)
{
    struct target_set set;

    target_set_find(&set, settings);

    bool ok = target_set_check(&set);

    target_set_free(&set);
    return ok ? EXIT_PASS : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* A closed stdout would otherwise be the first file opened, and get the progress lines. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }

    const struct settings *settings = settings_parse(argc, argv);

    if (settings->list)
        return mode_list(settings);
    if (settings->dry_run)
        return mode_dry_run(settings);
    loop_start();
    report_open_lines(settings->events);
    if (settings->check)
        return check(settings);
    if (settings->reset)
        return mode_reset(settings);
    return fault_run_execute(settings, settings->driven ? mode_driven : mode_timed);
}
