"""What a planted bug needs of a run, in order to act and to be visible at all.

Each function changes a plan as little as that takes. A plan here also has `side`, the role with the
bug; `culprit`, its process; `onset`, in seconds; and `shim`, its settings without their SHIM_.
"""

from plan import LARGE

PAYLOADS = "1024:1000000000"  # longer than any control message
PAYLOAD_SIZES = ["512:8192", "log:512:1M", "512@3,64K:1M@1"]
HEALTHY_START = 4.5  # seconds, of which starting UCX can take one
LASTING = 8  # seconds, for a slowdown or a leak


def peers(plan):
    return plan.processes("client" if plan.side == "server" else "server")


def use_payloads(plan):
    if plan.flags["-d"] == "64":
        plan.flags["-d"] = plan.dice.choice(PAYLOAD_SIZES)


def include_operation(plan, operation):
    if plan.flags["-o"] != operation:
        plan.flags["-o"] = "read,write"


def validation(plan):
    plan.flags["-q"] = True


def tags(plan):
    plan.flags["-A"] = False


def active_messages(plan):
    plan.flags["-A"] = True


def to_send_payloads(plan):
    include_operation(plan, "write" if plan.side == "client" else "read")


def to_receive_payloads(plan):
    include_operation(plan, "read" if plan.side == "client" else "write")


def only_payloads(plan):
    use_payloads(plan)
    plan.shim["SIZES"] = PAYLOADS


def any_message(plan):
    """Left to itself, a bug would mostly strike control messages."""
    if plan.chance(0.6):
        only_payloads(plan)


def rendezvous(plan):
    """Other sends are complete when the call returns."""
    use_payloads(plan)
    plan.env["UCX_RNDV_THRESH"] = "4k"


def two_connections(plan):
    plan.connections = max(plan.connections, 2)


def to_stay_alive(plan):
    """A kill would cure it."""
    for fault in plan.faults:
        if fault["kind"] == "kill" and fault["at"] == plan.culprit:
            fault["at"] = plan.dice.choice(peers(plan))


def flow(plan):
    """Each connection lives long enough, and has work often enough, for a stop to show."""
    least = 50 * plan.connections * plan.counts["server"] * len(plan.interfaces)
    if plan.flags["--rate"] and plan.flags["--rate"] < least:
        plan.flags["--rate"] = least
        if plan.flags["-d"] in LARGE:
            plan.flags["-d"] = plan.dice.choice(PAYLOAD_SIZES)
    if plan.flags.get("--churn"):
        plan.flags["--churn"] = 1


def no_forced_churn(plan):
    """It gives up operations on purpose."""
    plan.flags["--churn-mode"] = "orderly"


def no_churn(plan):
    """It would cure a bug of one endpoint."""
    plan.flags["--churn"] = None


def rare_victims(plan, flags):
    """Half of the time the window is deep, so that the rest goes on at its full pace."""
    plan.flags.update(flags)
    if plan.chance(0.5):
        plan.flags.update({"-w": 1024, "-a": 1024})


def reads_among_writes(plan):
    plan.flags["-d"] = "2K:8K"
    plan.shim["SIZES"] = PAYLOADS
    rare_victims(plan, {"--read-ratio": plan.dice.choice([0.02, 0.1, 0.5])})


def large_among_small(plan):
    to_receive_payloads(plan)
    plan.shim["SIZES"] = "32768:1000000000"
    rare_victims(plan, {"-d": f"512@{plan.dice.choice([9, 49])},64K:256K@1"})


def insert(plan, fault):
    """At a random place among the faults. The onset comes before it."""
    index = plan.dice.randint(0, len(plan.faults))
    plan.faults.insert(index, fault)
    plan.onset = plan.dice.uniform(0, plan.start_of(index))


def link_flap(plan):
    insert(plan, plan.draw_fault("link", at=plan.culprit))


def link_flaps(plan):
    for _ in range(plan.dice.randint(4, 6)):
        plan.faults.append(plan.draw_fault("link", at=plan.culprit, wait_for_recovery=False,
                                           downtime=plan.dice.uniform(0.05, 0.3), uptime=1.5))
    del plan.faults[1:-6]
    plan.onset = 0


def reconnect(plan, longer=0):
    """A server notices a lost connection in time only if its peer's host resets it."""
    if plan.side == "server" or plan.chance(0.4):
        insert(plan, plan.draw_fault("kill", at=plan.dice.choice(peers(plan))))
        return
    plan.flags["-t"] = 2
    insert(plan, plan.draw_fault(plan.dice.choice(["link", "blackhole"]), at=plan.culprit,
                                 downtime=plan.dice.uniform(2.5, 3.5) + longer))


def failed_handshake(plan):
    """By worker address, no endpoint is made until the peer has answered."""
    plan.flags.update({"-n": 1, "--wireup": None})
    reconnect(plan, longer=1)


def reconnects(plan):
    if plan.chance(0.7):
        plan.flags["--churn"] = plan.dice.uniform(0.1, 0.25)
        return
    plan.faults[1:] = [plan.draw_fault("kill", at=peers(plan)[0], downtime=0.05, uptime=0.3,
                                       wait_for_recovery=True) for _ in range(8)]
    plan.onset = 0


def failed_receive(plan):
    """Only a client's tag receives are posted long enough for a fault to find one."""
    if plan.side == "client" and not plan.flags["-A"] and plan.chance(0.7):
        plan.flags["-o"] = "read"
        reconnect(plan)
        return
    rendezvous(plan)
    plan.flags.update({"--rate": None, "--arrival": None, "-w": 16, "--churn": 0.1,
                       "--churn-mode": "forced"})


def time_left(plan):
    plan.onset = plan.dice.uniform(1, 4)
    plan.last_at_least(plan.onset + LASTING)


def time_before_and_after(plan):
    """A speed to fall from, and time without faults at the lower one."""
    plan.initial_delay = HEALTHY_START
    plan.onset = max(plan.onset, HEALTHY_START - 0.2)
    plan.tail = LASTING


def onset_among_faults(plan):
    plan.onset = plan.dice.uniform(HEALTHY_START, plan.start_of(len(plan.faults)) + 1)


def slight_loss(plan):
    return plan.draw_slight_loss(at=plan.dice.choice([plan.culprit] + peers(plan)))


def third_host(plan):
    return plan.draw_fault(plan.dice.choice(["link", "blackhole"]), at=None)


def other_server(plan):
    plan.counts["server"] = max(plan.counts["server"], 2)
    others = [server for server in plan.processes("server") if server != plan.culprit]
    return plan.draw_fault("link", at=plan.dice.choice(others))


def make_room(plan, seconds, cover, index):
    """Puts the onset before that fault, with `seconds` after it in which nothing may stop traffic.
    `cover` draws a fault that holds meanwhile, and cannot cause that."""
    dice = plan.dice
    for fault in plan.faults[:index]:
        fault["wait_for_recovery"] = False
    if index:
        last = plan.faults[index - 1]
        recovery = last["uptime"] = 1 + min(last["downtime"], 2)
    else:
        recovery, plan.initial_delay = 0.5, 2
    start = plan.start_of(index)
    plan.onset = dice.uniform(start - recovery, start + 0.5)
    if cover:
        plan.onset = start + dice.uniform(0.3, 0.8)
        plan.faults.insert(index, {**cover(plan), "downtime": seconds + 1.3,
                                   "wait_for_recovery": False})
    elif index == len(plan.faults):
        plan.tail = seconds + 1
    elif index:
        last["uptime"] += seconds + 1
    else:
        plan.initial_delay += seconds + 1


def room(seconds, cover=None):
    """Before, between or after the faults; a third of the time under a harmless one."""
    def need(plan):
        covers = [slight_loss, third_host] + [other_server] * (plan.side == "server")
        chosen = cover or (plan.dice.choice(covers) if plan.chance(0.33) else None)
        make_room(plan, seconds, chosen, plan.dice.randint(0, len(plan.faults)))
    return need


def room_in_grace(plan):
    plan.faults = plan.faults or [plan.draw_fault()]
    index = plan.dice.randint(1, len(plan.faults))
    plan.faults[index - 1]["at"] = plan.dice.choice(peers(plan))
    make_room(plan, 2, None, index)


def room_or_the_end(plan):
    """For a lost operation, which others overtake at once unless it is alone."""
    if plan.chance(0.25):
        make_room(plan, 1, None, len(plan.faults))
        plan.onset = plan.duration() - plan.dice.uniform(0.05, 0.6)
    else:
        room(3.5 if plan.flags["-w"] == 1 else 1)(plan)
