#include "iodemo/process/link_wait.h"

#include <ifaddrs.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/link_state.h"

#define POLL_US 20000

struct link_survey {
    struct ifaddrs *interfaces;
    unsigned up, down;
    bool guessed; /* nothing said which links matter */
    char first_down[128];
};

static void count(struct link_survey *survey, const char *name, bool up)
{
    if (up)
        survey->up++;
    else if (!survey->down++)
        snprintf(survey->first_down, sizeof(survey->first_down), "%s", name);
}

static void count_interface(struct link_survey *survey, const struct ifaddrs *interface)
{
    count(survey, interface->ifa_name, link_state_of(interface->ifa_flags) == LINK_READY);
}

/* An interface, or an RDMA port such as mlx5_0:1. Any other name is left to UCX to judge. */
static void survey_device(struct link_survey *survey, const char *name)
{
    for (const struct ifaddrs *entry = survey->interfaces; entry; entry = entry->ifa_next) {
        if (!strcmp(entry->ifa_name, name)) {
            count_interface(survey, entry);
            return;
        }
    }

    const char *colon = strchr(name, ':');

    if (!colon)
        return;

    struct first_line state = files_line("/sys/class/infiniband/%.*s/ports/%s/state",
                                         (int)(colon - name), name, colon + 1);

    if (*state.text)
        count(survey, name, strstr(state.text, "ACTIVE"));
}

/* Counts the interface that has this address. False if none has it. */
static bool survey_address(struct link_survey *survey, const struct sockaddr *address)
{
    for (const struct ifaddrs *entry = survey->interfaces; entry; entry = entry->ifa_next) {
        if (entry->ifa_addr && address_same_host(entry->ifa_addr, address)) {
            count_interface(survey, entry);
            return true;
        }
    }
    return false;
}

/* Connecting a UDP socket sends nothing, and tells which address the route leaves from. */
static void survey_route(struct link_survey *survey, const struct address *server)
{
    struct sockaddr_storage local;
    socklen_t length = sizeof(local);
    int fd = socket(server->storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return;
    if (connect(fd, address_socket(server), server->length) ||
        getsockname(fd, (struct sockaddr *)&local, &length)) {
        char name[sizeof(survey->first_down)];

        snprintf(name, sizeof(name), "the route to %s", server->text);
        count(survey, name, false);
    } else {
        survey_address(survey, (struct sockaddr *)&local);
    }
    close(fd);
}

static void survey_all(struct link_survey *survey)
{
    survey->guessed = true;
    for (const struct ifaddrs *entry = survey->interfaces; entry; entry = entry->ifa_next) {
        char bridge[128];

        snprintf(bridge, sizeof(bridge), "/sys/class/net/%s/bridge", entry->ifa_name);
        if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
            !(entry->ifa_flags & IFF_LOOPBACK) && access(bridge, F_OK))
            count_interface(survey, entry);
    }
}

static struct link_survey take_survey(const struct settings *settings)
{
    const char *chosen = getenv("UCX_NET_DEVICES");
    AUTO_STRLIST devices = {0};
    struct link_survey survey = {0};

    if (getifaddrs(&survey.interfaces))
        return survey;
    strlist_split(&devices, chosen && *chosen != '^' ? chosen : "", ",");
    for (size_t i = 0; i < devices.count; i++)
        survey_device(&survey, devices.items[i]);
    if (!survey.up && !survey.down) {
        for (size_t i = 0; i < settings->server_count; i++)
            survey_route(&survey, &settings->servers[i].address);
        if (!settings_is_client(settings) &&
            !survey_address(&survey, address_socket(&settings->listen)))
            survey_all(&survey);
    }
    freeifaddrs(survey.interfaces);
    return survey;
}

static _Noreturn void give_up(struct demo_process *process, enum exit_status status)
{
    log_error("the link did not come up");
    process_abort(process, status, EXIT_FAIL);
}

void link_wait(struct demo_process *process)
{
    const struct settings *settings = process->settings;
    double deadline = clock_mono() + settings->connect_timeout;
    uint64_t attempts = 0;

    for (bool announced = false;; announced = true) {
        struct link_survey survey = take_survey(settings);

        watchdog_feed(&process->watchdog.heartbeat);
        if (!survey.down || (survey.guessed && survey.up))
            return;
        if (!announced)
            log_demo("waiting for %s to come up", survey.first_down);
        if (process->watchdog.stop_reason != STATUS_OK)
            give_up(process, process->watchdog.stop_reason);
        if (clock_mono() >= deadline) {
            if (survey.up || survey.guessed) {
                log_warn("%s is still down; starting without it, for good", survey.first_down);
                return;
            }
            log_demo("%s is still down (retry %lu)", survey.first_down, ++attempts);
            if (attempts >= settings->retries)
                give_up(process, STATUS_RETRIES);
            deadline += settings->connect_timeout;
        }
        usleep(POLL_US);
    }
}
