"""Draws short runs that a correct UCX must pass: one case, and now and then a circumstance."""

from plan import Plan

# The interface's name is one that only the lab has.
SLOW_LINK = ('PATH=$PATH:/usr/sbin:/sbin tc qdisc replace dev slow0 root tbf rate {}mbit '
             'burst 256k latency 50ms && exec "$@"')


def plain(plan, build):
    pass


def no_fault(plan, build):
    plan.faults = []
    plan.tail = plan.dice.uniform(3, 10)


def slight_loss(plan, build):
    plan.faults[plan.dice.randrange(len(plan.faults))] = plan.draw_slight_loss(
        downtime=plan.dice.uniform(2, 5))


def partial_reach(plan, build):
    """Each fault reaches only some connections. One that reaches none is inconclusive, so rare."""
    plan.counts.update(server=plan.dice.choice([2, 3]), client=2)
    plan.shares_hosts = False
    plan.faults = [plan.draw_fault(downtime=plan.dice.uniform(1, 4)), plan.draw_fault()]
    if plan.chance(0.1):
        plan.faults.append(plan.draw_fault("link", at=None))
    plan.dice.shuffle(plan.faults)


def two_rails(plan, build):
    plan.interfaces = ["eth0", "eth1"]
    for fault in plan.faults:
        if fault["kind"] not in ("pause", "kill"):
            fault["interfaces"] = [plan.dice.choice(plan.interfaces)]
    # Each endpoint then has a lane on both. UCX 1.13 does not connect like this.
    if plan.chance(0.5) and plan.release != "system":
        plan.env.update(UCX_CM_USE_ALL_DEVICES="y", UCX_MAX_RNDV_RAILS="2", UCX_RNDV_THRESH="4k")
        plan.flags.update({"-d": "log:1:1M", "-k": None})  # only a rendezvous uses the second


def idle_connections(plan, build):
    plan.connections = plan.dice.choice([8, 32])
    plan.flags.update({"--rate": 1, "--churn": None})
    plan.faults = plan.faults[:plan.dice.randrange(2)]
    plan.last_at_least(plan.dice.uniform(13, 18))


def slow_link(plan, build):
    """A large transfer takes seconds, so one is in flight at the end."""
    plan.interfaces = ["slow0"]
    plan.wrapper = ["sh", "-c", SLOW_LINK.format(plan.dice.choice([100, 200, 400])), "sh"]
    plan.counts.update(server=1, client=1)
    plan.connections = 1
    plan.flags.update({"-d": "512,32M", "-w": plan.dice.choice([1, 2, 4]), "-t": 50,
                       "--rate": None, "--arrival": None, "--churn": None})
    plan.faults = []
    plan.tail = plan.dice.uniform(6, 10)


def long_blackhole(plan, build):
    """No deadline ends the wait, so TCP's back-off delays traffic by up to the downtime."""
    plan.flags.update({"-t": 50, "--rate": plan.flags["--rate"] or 40})
    plan.polls = False
    plan.initial_delay += 2
    plan.faults = [plan.draw_fault("blackhole", downtime=plan.dice.uniform(6.5, 14))]


def preload(env, library):
    env["LD_PRELOAD"] = f"{env.get('LD_PRELOAD', '')} {library}".strip()


def plant_quirk(plan, build, name, seconds):
    env = plan.role_env[plan.dice.choice(["server", "client"])]
    env.update(SHIM_BUG=name, SHIM_AMOUNT=f"{seconds:.1f}")
    preload(env, build / "tests/ucp_shim.so")


def slow_start(plan, build):
    plant_quirk(plan, build, "slow-start", plan.dice.uniform(0.4, 1.2) * plan.duration())


def slow_clean_up(plan, build):
    plant_quirk(plan, build, "slow-clean-up", plan.dice.uniform(2.9, 6))


def many_hosts(plan, build):
    """They take seconds to start, and the first have long been waiting for the last."""
    plan.counts.update(server=2, client=10)
    plan.shares_hosts = plan.polls = False
    plan.connections = 1
    plan.flags.update({"-d": "512:8192", "--rate": 50})
    plan.faults = [plan.draw_fault()]


def few_reports(plan, build):
    plan.flags["-P"] = plan.dice.choice([0, 600])


def address_wireup(plan, build):
    plan.flags["--wireup"] = "address"


def full_poison(plan, build):
    plan.flags["--poison"] = "full"


def busy_cpu(plan, build):
    plan.busy_loops = 1


def cpu_turns_busy(plan, build):
    """Enough to take a run at full speed to under a quarter of it."""
    plan.busy_loops, plan.busy_after = 8, plan.dice.uniform(4, 6)
    plan.last_at_least(plan.busy_after + 6)


def clock_step(plan, build):
    """For one role's processes, or for all tools."""
    envs = list(plan.role_env.values())
    for env in plan.dice.choice([envs[:1], envs[1:], envs + [plan.own_env]]):
        preload(env, build / "test-bin/rig_shim.so")
    plan.clock_step = plan.dice.choice([-3600, -20, -2, 2, 20, 3600])
    plan.clock_after = plan.dice.uniform(0.5, plan.duration() + 1)


# Traffic is brisk in these, so a planted bug has something to act on.
BRISK_CASES = [plain] * 5 + [no_fault] * 2 + [slight_loss, partial_reach, two_rails]
CASES = BRISK_CASES * 2 + [idle_connections, slow_link, long_blackhole, slow_start, slow_clean_up,
                           many_hosts]
CIRCUMSTANCES = {few_reports: 0.12, address_wireup: 0.08, full_poison: 0.08, busy_cpu: 0.06,
                 cpu_turns_busy: 0.04, clock_step: 0.1}


def label(change):
    return change.__name__.replace("_", "-")


def draw(name, releases, build, cases=CASES, without=()):
    plan = Plan(name, releases)
    changes = [plan.dice.choice(cases)] + [change for change, share in CIRCUMSTANCES.items()
                                           if plan.chance(share) and change not in without]
    for change in changes:
        change(plan, build)
        plan.labels.append(label(change))
    return plan
