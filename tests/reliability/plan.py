"""A run in the local lab while it is being drawn: easy to change, and turned into JSON last."""

import random

SIZES = ["64", "512:8192", "log:1:1M", "512:524288", "512@9,64K:1M@1", "1M:2M"]
LARGE = {"512:524288", "1M:2M"}
SLIGHT_LOSS_PERCENT = 2


def words(flags):
    """True is a flag with no value, and None or False is no flag."""
    result = []
    for flag, value in flags.items():
        if value is True:
            result.append(flag)
        elif value is not None and value is not False:
            result += [flag, str(value)]
    return result


class Plan:
    """Starts as ordinary traffic through one to three faults. The same name gives the same plan."""

    def __init__(self, name, releases):
        self.name = name
        self.dice = dice = random.Random(name)
        self.release = random.Random(f"{name} release").choice(releases)
        self.seed = dice.randrange(1 << 31)
        self.labels = []  # what is special about it
        self.counts = {role: dice.choice([1, 1, 2]) for role in ("server", "client")}
        self.shares_hosts = self.chance(0.3)  # all servers on one host, and all clients on another
        self.interfaces = ["eth0"]
        self.connections = dice.choice([1, 1, 2, 4])
        self.polls = False
        self.flags = self.draw_flags()
        self.env = {"UCX_RNDV_THRESH": dice.choice([None, "4k", "64k"])}
        self.role_env = {"server": {}, "client": {}}
        self.wrapper = None
        self.own_env = {}  # of io_run
        self.busy_loops, self.busy_after = 0, 0
        self.clock_step, self.clock_after = 0, 0
        self.initial_delay = dice.uniform(0, 1.5)
        self.faults = [self.draw_fault() for _ in range(dice.randint(1, 3))]
        self.tail = 2  # from the last fault's uptime to the end

    def chance(self, share):
        return self.dice.random() < share

    def draw_flags(self):
        dice = self.dice
        sizes = dice.choice(SIZES)
        full_speed = self.chance(0.25)
        self.polls = self.chance(0.5 if full_speed else 0.03)
        flags = {
            "-d": sizes, "-o": dice.choice(["read", "write", "read,write", "read,write"]),
            "-w": dice.choice([1, 4, 16]), "-t": dice.choice([2, 2, 3, 50]),
            "-n": dice.choice([1, 2]), "-y": 0.2, "-P": dice.choice([0.25, 0.5, 1]),
            "-A": self.chance(0.5), "-q": self.chance(0.85), "-z": self.chance(0.15),
            "-k": self.chance(0.15) and "64K", "-r": self.chance(0.15) and 1000, "--rate": None,
        }
        if not full_speed:
            flags.update({"--rate": 40 if sizes in LARGE else 400,
                          "--arrival": dice.choice(["fixed", "poisson"])})
        if self.chance(0.2):
            flags.update({"--churn": dice.choice([0.2, 1]),
                          "--churn-mode": dice.choice(["orderly", "forced", "mixed"])})
        return flags

    def draw_fault(self, kind=None, **keys):
        """Its `at` is a process, for a network fault on its host; or None, for a spare host."""
        dice = self.dice
        fault = {
            "kind": kind or dice.choice(["link"] * 3 + ["blackhole", "loss", "pause", "kill"]),
            "at": dice.choice(self.processes()),
            "downtime": dice.choice([dice.uniform(0.01, 0.5), dice.uniform(0.5, 3.5)]),
            "uptime": dice.uniform(0.05, 1),
            "wait_for_recovery": self.chance(0.6),
        }
        if fault["kind"] == "blackhole":
            fault["direction"] = dice.choice(["both", "in", "out"])
        if fault["kind"] == "loss":
            fault["percent"] = dice.choice([5, 20, 50])
        return {**fault, **keys}

    def draw_slight_loss(self, **keys):
        return self.draw_fault("loss", percent=self.dice.choice([0.1, 0.5, 1, SLIGHT_LOSS_PERCENT]),
                               **keys)

    def processes(self, *roles):
        return [f"{role}_{i}" for role in roles or self.counts for i in range(self.counts[role])]

    def host_of(self, process):
        """The spare host, None, comes last."""
        places = self.processes()
        if self.shares_hosts:
            places, process = list(self.counts), process and process.split("_")[0]
        return f"node{1 + (places + [None]).index(process)}"

    def is_full_speed(self):
        return not self.flags["--rate"] and not self.wrapper

    def is_heavy(self):
        """It would use a whole core or more."""
        return (self.is_full_speed() or self.polls or self.busy_loops > 0
                or len(self.processes()) > 6)

    def start_of(self, index):
        """When that fault starts, on paper. A wait for recovery is taken to last a second."""
        return self.initial_delay + sum(
            fault["downtime"] + fault["uptime"] + fault["wait_for_recovery"]
            for fault in self.faults[:index])

    def duration(self):
        return self.start_of(len(self.faults)) + self.tail

    def last_at_least(self, seconds):
        self.tail += max(0, seconds - self.duration())

    def step(self, fault):
        step = {key: round(value, 3) if isinstance(value, float) else value
                for key, value in fault.items() if key != "at"}
        if fault["kind"] in ("pause", "kill"):
            return {**step, "process": fault["at"]}
        return {**step, "host": self.host_of(fault["at"])}

    def role(self, role):
        return {"count": self.counts[role], "env": self.role_env[role],
                "hosts": list(dict.fromkeys(map(self.host_of, self.processes(role)))),
                "args": [] if self.polls else ["-e"]}

    def scenario(self):
        """It sets none of the analyzer's limits."""
        hosts = {self.host_of(at) for at in self.processes() + [f["at"] for f in self.faults]}
        scenario = {
            "version": 1, "name": self.name, "description": ", ".join(self.labels),
            "seed": self.seed, "duration": round(self.duration(), 3), "settle": 0.5,
            "lab": {"hosts": len(hosts)}, "interfaces": self.interfaces,
            "args": words(self.flags), "connections": self.connections, "env": self.env,
            "server": self.role("server"), "client": self.role("client"),
        }
        if self.wrapper:
            scenario["wrapper"] = self.wrapper
        if self.faults:
            scenario["schedule"] = {"initial_delay": round(self.initial_delay, 3),
                                    "faults": [self.step(fault) for fault in self.faults]}
        return scenario
