#include <glob.h>
#include <regex.h>
#include <signal.h>
#include <sys/klog.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "common/base/child.h"
#include "common/base/files.h"
#include "runner/examine/examine.h"

#define KERNEL_LINES 200
#define KERNEL_READ_ALL 3 /* syslog(2); neither clears the log */
#define KERNEL_LOG_SIZE 10
#define KERNEL_PATTERN                                                                             \
    "mlx|rdma|infiniband|roce|\\<ib_|rxe|bnxt_re|\\<efa\\>|\\<hfi1|bond[0-9]|link (is "            \
    ")?(up|down)|"                                                                                 \
    "io_demo|out of memory"

static void print_build(const char *prefix)
{
    AUTO_FREE char *program = prefix ? xasprintf("%s/bin/ucx_info", prefix) : xstrdup("ucx_info");
    struct child_spec spec = {.argv = (char *[]){program, "-v", NULL},
                              .out = STDOUT_FILENO,
                              .err = STDOUT_FILENO,
                              .orphan_signal = SIGKILL};
    struct error error;

    printf("\nThe UCX build, by %s -v\n", program);
    fflush(stdout);

    pid_t pid = child_start(&spec, &error);

    if (pid < 0)
        puts(error.text);
    else
        waitpid(pid, NULL, 0);
}

static void print_config(const char *folder, const char *below)
{
    AUTO_FREE char *path = xasprintf("%s%s/ucx.conf", folder ? folder : "", below);
    AUTO_BYTES text = {0};
    AUTO_STRLIST lines = {0};

    if (!folder || !files_read(path, 1 << 16, &text) || !text.length)
        return;
    strlist_split(&lines, text.data, "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        printf("%s: %s\n", path, lines.items[i]);
}

static void print_settings(const char *prefix)
{
    puts("\nUCX's changed settings");
    for (char **entry = environ; *entry; entry++) {
        if (!strncmp(*entry, "UCX_", 4))
            puts(*entry);
    }
    print_config(prefix ? prefix : "", "/etc/ucx");
    print_config(getenv("HOME"), "");
    print_config(getenv("UCX_CONFIG_DIR"), "");
    print_config(".", "");
}

/* The first line of each file that a pattern matches, or where a link leads. */
static void print_files(const char *heading, const char *pattern, bool zeros)
{
    glob_t found = {0};
    size_t printed = 0;

    printf("\n%s\n", heading);
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct first_line line = files_line("%s", found.gl_pathv[i]);

        if (!*line.text && readlink(found.gl_pathv[i], line.text, sizeof(line.text) - 1) < 0)
            continue;
        if (!zeros && !strcmp(line.text, "0"))
            continue;
        printf("%s: %s\n", found.gl_pathv[i], line.text);
        printed++;
    }
    if (!printed)
        puts("None.");
    globfree(&found);
}

static void print_kernel_log(void)
{
    int size = klogctl(KERNEL_LOG_SIZE, NULL, 0);
    AUTO_FREE char *text = xcalloc(size > 0 ? size + 1 : 1, 1);
    AUTO_STRLIST lines = {0}, kept = {0};
    regex_t pattern;

    printf("\nThe kernel log's last lines about RDMA and links, at %s s\n",
           strtok(files_line("/proc/uptime").text, " "));
    if (size < 0 || klogctl(KERNEL_READ_ALL, text, size) < 0) {
        printf("It cannot be read: %s\n", strerror(errno));
        return;
    }
    regcomp(&pattern, KERNEL_PATTERN, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    strlist_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        if (!regexec(&pattern, lines.items[i], 0, NULL, 0))
            strlist_add(&kept, lines.items[i]);
    }
    regfree(&pattern);
    for (size_t i = kept.count > KERNEL_LINES ? kept.count - KERNEL_LINES : 0; i < kept.count; i++)
        puts(kept.items[i]);
    if (!kept.count)
        puts("None.");
}

void examine_host(const char *ucx_prefix)
{
    struct utsname system = {0};

    uname(&system);
    printf("%s %s %s, %s\n", system.sysname, system.release, system.version, system.machine);
    print_settings(ucx_prefix);
    print_files("RDMA devices and their firmware",
                "/sys/class/infiniband/*/{fw_ver,hca_type,board_id,node_guid,device/driver,"
                "ports/*/{state,phys_state,rate,link_layer}}",
                true);
    print_files("Their port counters, but for those at 0",
                "/sys/class/infiniband/*/ports/*/{counters,hw_counters}/*", false);
    print_files("Interfaces, without counters that are at 0",
                "/sys/class/net/*/{operstate,mtu,device/driver,carrier_changes,"
                "statistics/{rx,tx}_{bytes,errors,dropped}}",
                false);
    print_kernel_log();
    /* Last, since it is the slowest, and the only part that can still be had afterwards. */
    print_build(ucx_prefix);
}
