"""Every planted bug: what it needs of a run, and the rule by which it has acted."""

import collections

import exposure
import healthy
import needs
from exposure import at_once

# `shim` is the name in tests/shim/, if it differs. `amount` and `every` are ranges to draw from.
Bug = collections.namedtuple("Bug", "name rule needs shim sides amount every without",
                             defaults=[None, ("server", "client"), None, None, ()])

MIB = 1 << 20
CLIENT, SERVER = ("client",), ("server",)

SENT = [needs.validation, needs.to_send_payloads, needs.any_message]
RECEIVED = [needs.validation, needs.to_receive_payloads, needs.any_message]
FLOWING = [needs.to_stay_alive, needs.flow]
LOSING = [needs.no_forced_churn, needs.room_or_the_end] + FLOWING
LOSING_RECEIVE = [needs.to_receive_payloads, needs.any_message] + LOSING
LOSING_SEND = [needs.to_send_payloads, needs.rendezvous] + LOSING
LEAKING = [needs.to_stay_alive, needs.time_left]
LEAKING_BY_RECONNECT = LEAKING + [needs.reconnects]
SLOWING = FLOWING + [needs.time_before_and_after]
STARVING = [needs.to_stay_alive, needs.no_churn, needs.reconnect]

CORRUPTION, CRASH, STUCK_CLOSE = at_once("corruption"), at_once("crash"), at_once("stuck-close")
NEVER_BACK = at_once("stall", "recovery")
MEMORY = exposure.as_leak(exposure.LEAKED_BYTES)
DESCRIPTORS = exposure.as_leak(exposure.LEAKED_DESCRIPTORS)

# Drift shows only in reports, and a host that is short of CPU excuses a collapse.
DRIFT = (healthy.few_reports,)
SPEED = DRIFT + (healthy.busy_cpu, healthy.cpu_turns_busy)


def freeze(name, shim=None, seconds=3.5, cover=None, also=(), **more):
    return Bug(name, exposure.as_freeze, [needs.room(seconds, cover), *FLOWING, *also], shim,
               amount=(3.2, 8), **more)


BUGS = [
    Bug("flipped-bit", exposure.on_arrival, SENT),
    Bug("swapped-chunks", exposure.on_arrival, SENT),
    Bug("stale-data", exposure.on_arrival, SENT),
    Bug("foreign-data", exposure.on_arrival, SENT + [needs.two_connections]),
    Bug("short-send", exposure.on_arrival, [needs.to_send_payloads, needs.any_message]),
    Bug("late-read", exposure.on_arrival, SENT),
    Bug("short-receive", CORRUPTION, RECEIVED),
    Bug("nothing-written", CORRUPTION, RECEIVED),
    Bug("write-after-close", CORRUPTION, [needs.validation, needs.to_receive_payloads,
                                          needs.only_payloads, needs.failed_receive]),
    Bug("duplicate", exposure.on_arrival, [needs.to_send_payloads, needs.any_message]),
    Bug("wrong-endpoint", exposure.on_arrival, [needs.active_messages, needs.two_connections]),

    Bug("wrong-tag", exposure.as_gap,
        [needs.tags, needs.to_send_payloads, needs.only_payloads] + LOSING),
    Bug("vanished-send", exposure.as_gap, [needs.to_send_payloads, needs.any_message] + LOSING),
    Bug("lost-receive-completion", exposure.as_loss, LOSING_RECEIVE),
    Bug("lost-send-completion", exposure.as_loss, LOSING_SEND),
    Bug("stuck-receive", exposure.as_loss, LOSING_RECEIVE),
    Bug("stuck-send", exposure.as_loss, LOSING_SEND),
    Bug("no-read-completes", exposure.as_loss, [needs.reads_among_writes] + LOSING,
        "receives-never-complete", CLIENT),
    Bug("no-large-message-completes", exposure.as_loss, [needs.large_among_small] + LOSING,
        "receives-never-complete"),

    Bug("endless-close", STUCK_CLOSE, [needs.to_stay_alive]),
    Bug("blocking-close", STUCK_CLOSE, [needs.to_stay_alive]),
    Bug("crash", CRASH, []),
    Bug("crash-after-link-up", CRASH, [needs.link_flap]),
    Bug("crash-in-handshake", CRASH, [needs.failed_handshake], sides=CLIENT),
    Bug("crash-in-clean-up", CRASH, []),
    Bug("silent-exit", at_once("early-end", "log-stops", "bad-log", "exit"), []),

    freeze("blocking-freeze"),
    freeze("idle-freeze"),
    freeze("endpoint-freeze", also=[needs.no_churn]),
    freeze("blocking-freezes", "blocking-freeze", seconds=10, every=(4.5, 6)),
    freeze("idle-freezes", "idle-freeze", seconds=10, every=(4.5, 6)),
    freeze("freeze-under-slight-loss", "blocking-freeze", cover=needs.slight_loss),
    freeze("freeze-under-idle-fault", "blocking-freeze", cover=needs.third_host),
    freeze("freeze-beside-flap", "idle-freeze", cover=needs.other_server, sides=SERVER),
    Bug("blocking-hang", exposure.as_hang, FLOWING, "blocking-freeze", amount=(1000, 1000)),
    Bug("idle-hang", exposure.as_hang, FLOWING, "idle-freeze", amount=(1000, 1000)),

    Bug("spurious-reset", exposure.as_failure, [needs.room(1)] + FLOWING),
    Bug("resets-in-grace", exposure.as_failure, [needs.room_in_grace] + FLOWING, "spurious-reset",
        every=(0.3, 2)),
    Bug("failed-send", exposure.as_failed_call, FLOWING),
    Bug("one-never-recovers", NEVER_BACK, [needs.two_connections] + STARVING),
    Bug("none-recovers", NEVER_BACK, STARVING),

    Bug("memory-leak", MEMORY, LEAKING_BY_RECONNECT, amount=(2 * MIB, 4 * MIB), without=DRIFT),
    Bug("descriptor-leak", DESCRIPTORS, LEAKING_BY_RECONNECT, amount=(2, 3), without=DRIFT),
    Bug("memory-leak-by-message", MEMORY, LEAKING, amount=(4 * MIB, 30 * MIB), without=DRIFT),
    Bug("descriptor-leak-by-message", DESCRIPTORS, LEAKING, amount=(4, 40), without=DRIFT),
    Bug("memory-leak-by-time", MEMORY, LEAKING, amount=(4 * MIB, 30 * MIB), without=DRIFT),
    Bug("descriptor-leak-by-time", DESCRIPTORS, LEAKING, amount=(4, 40), without=DRIFT),

    Bug("trickle", exposure.as_collapse, SLOWING + [needs.onset_among_faults], amount=(10, 50),
        without=SPEED),
    Bug("slow-after-recovery", exposure.as_collapse, [needs.reconnect] + SLOWING, amount=(5, 8),
        without=SPEED),
    Bug("slow-after-link-up", exposure.as_collapse, [needs.link_flap] + SLOWING, amount=(5, 5),
        without=SPEED),
    Bug("slower-each-recovery", exposure.as_collapse, [needs.link_flaps] + SLOWING,
        amount=(1.5, 1.7), without=SPEED),
]


def draw(bug, name, releases, build):
    """A healthy plan, with the bug in one of its processes from a random moment on."""
    # The proof's times would step with the clock.
    plan = healthy.draw(name, releases, build, healthy.BRISK_CASES,
                        (healthy.clock_step, *bug.without))
    dice = plan.dice
    plan.bug = bug
    plan.shares_hosts = False
    plan.side = dice.choice(bug.sides)
    plan.culprit = dice.choice(plan.processes(plan.side))
    plan.onset = dice.uniform(0, plan.duration() - 0.3)
    if plan.chance(0.15):
        plan.onset = plan.duration() - dice.uniform(0.05, 0.6)
    plan.shim = {"BUG": bug.shim or bug.name, "SEED": dice.randrange(1 << 31)}
    for key, bounds in [("AMOUNT", bug.amount), ("EVERY", bug.every)]:
        if bounds:
            plan.shim[key] = round(dice.uniform(*bounds), 2)
    for need in bug.needs:
        need(plan)

    plan.shim.update(AFTER=round(plan.onset, 3), HOST=plan.host_of(plan.culprit))
    healthy.preload(plan.env, build / "tests/ucp_shim.so")
    plan.env.update({f"SHIM_{key}": str(value) for key, value in plan.shim.items()})
    plan.labels.insert(0, f"{bug.name} in {plan.culprit},")
    return plan
