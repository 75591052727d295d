#include "iodemo/command_line.h"
#include "iodemo/info.h"
#include "iodemo/process/usage.h"
#include "iodemo/roles/roles.h"
#include "iodemo/ucx/ucx.h"

/*
 * From UCX 1.20 a crash prints nothing by default, and developer builds freeze. libucs has read the
 * setting before main() runs, so changing it takes a new start.
 */
static void restart_with_backtraces(char **argv)
{
    if (getenv("UCX_HANDLE_ERRORS"))
        return;

    char *program = realpath("/proc/self/exe", NULL);

    setenv("UCX_HANDLE_ERRORS", "bt", true);
    if (program)
        execv(program, argv);
    die(EXIT_USAGE, "cannot restart with UCX_HANDLE_ERRORS=bt (%s); set it yourself",
        strerror(errno));
}

int main(int argc, char **argv)
{
    /* The watchdog's thread outlasts this function. */
    static struct settings settings;
    static struct demo_process process;

    restart_with_backtraces(argv);

    /* UCX logs through stdio. A full buffer would tear its lines, and hold them back. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* The build's setting, which UCX would take for a mistyped one of its own, and warn of. */
    unsetenv("UCX_PREFIX");
    command_line_parse(argc, argv, &settings);
    if (settings.info || settings.info_json)
        return info_print(&settings);

    process_open(&process, &settings);
    info_log_start(&settings);
    process.descriptors = usage_claim_descriptors(&settings);
    ucx_set_defaults(process.descriptors + 1024);
    return settings_is_client(&settings) ? client_run(&process) : server_run(&process);
}
