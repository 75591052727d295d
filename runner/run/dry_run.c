#include "runner/run/dry_run.h"

#include "common/base/shell.h"
#include "runner/plan/command.h"
#include "runner/run/console.h"
#include "runner/run/script.h"

#define MOST_FAULTS_SHOWN 1000

static void show_words(const char *label, const char *remark, const struct strlist *argv)
{
    AUTO_FREE char *line = shell_join(argv);

    console_line("%s%s: %s", label, remark, line);
}

static void show_command(const char *label, json_t *command)
{
    AUTO_FREE char *line = script_line(command);

    console_line("  %s: %s", label, line);
}

static void show_host(const struct plan *plan, const struct plan_host *host, const char *directory)
{
    AUTO_FREE char *orders = xasprintf("%s/.orders.XXXXXX", directory);
    AUTO_STRLIST argv = {0};

    command_agent(plan, host, orders, &argv);
    show_words(host->spec->name, plan->scenario->lab ? " (a namespace)" : "", &argv);
    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        if (host->processes[role])
            show_command("check", command_info(plan, host, role));
    }
    if (host->interface_count && !plan->scenario->lab)
        show_command("check", command_list_interfaces(host));
    if (json_array_size(host->faults)) {
        show_command("check", command_injector(plan, host, INJECTOR_CHECK));
        show_command("injector", command_injector(plan, host, INJECTOR_RUN));
    }
    for (size_t i = 0; i < plan->process_count; i++) {
        const struct plan_process *process = &plan->processes[i];

        if (process->host == host)
            show_command(process->tag, command_traffic(plan, process, directory));
    }
}

static void show_faults(const struct plan *plan)
{
    struct timeline timeline;
    struct timeline_fault fault;

    console_line("faults:");
    plan_start_timeline(plan, &timeline);
    for (int count = 1; plan_next_fault(plan, &timeline, &fault); count++) {
        if (count > MOST_FAULTS_SHOWN) {
            console_line("  and more");
            break;
        }

        AUTO_FREE char *text = plan_describe_fault(plan, &fault);

        console_line("  at %.3f s: %s%s", fault.start, text,
                     plan->scenario->schedule.steps[fault.step].wait_for_recovery
                         ? ", then wait for recovery"
                         : "");
    }
}

void dry_run(const struct plan *plan, const char *directory, const struct strlist *analyzer)
{
    for (size_t i = 0; i < plan->host_count; i++) {
        if (plan_uses(&plan->hosts[i]))
            show_host(plan, &plan->hosts[i], directory);
    }
    if (plan->scenario->schedule.count)
        show_faults(plan);
    if (analyzer)
        show_words("analyzer", "", analyzer);
}
