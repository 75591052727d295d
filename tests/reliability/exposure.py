"""Whether a planted bug acted where it could be seen, and which first findings are then right.

The evidence is the shim's proof, the times of the faults and of the run, and the plan. Nothing here
reads a verdict, or a record of io_demo. Each rule gives a set of checks, empty if the bug did not
act.
"""

import collections
import json

from plan import SLIGHT_LOSS_PERCENT
from trials import read_records

GRACE = 10  # the analyzer's default
STOP_SECONDS = 3  # its --max-pause, and half a second
FLOW_SECONDS = 0.3  # as in the shim
LEAK_SECONDS, SLOW_SECONDS, HEALTHY_SECONDS = 5, 6, 3
LEAKED_BYTES, LEAKED_DESCRIPTORS = 16 << 20, 16
SLOWDOWN = 5

LOST = {"lost-completion", "ledger"}
# How something that has not finished by the end of the run shows.
UNFINISHED = {"error", "stuck-close", "log-stops", "exit", "recovery"} | LOST

# `reach` is how many of the culprit's connections it reaches: "all", "some" or "none".
Fault = collections.namedtuple("Fault", "start end reach slight")


def reach_of(plan, step):
    if step["at"] == plan.culprit:
        sole = True
    elif step["at"] and not step["at"].startswith(plan.side):
        sole = plan.counts[step["at"].split("_")[0]] == 1
    else:
        return "none"
    return "all" if sole and "interfaces" not in step else "some"


def read_faults(plan, folder):
    """Steps run in their order, and have a record for each interface."""
    records = {}
    for path in folder.glob("faults*.jsonl*"):
        records.update({(path, record["id"]): record for record in read_records(path)
                        if record["type"] == "fault" and "applied" in record})
    rest = sorted(records.values(), key=lambda record: record["applied"])
    for step in plan.faults:
        count = 1 if step["kind"] in ("pause", "kill") else len(step.get("interfaces",
                                                                         plan.interfaces))
        own, rest = rest[:count], rest[count:]
        if own:
            yield Fault(own[0]["applied"], max(r.get("restored", float("inf")) for r in own),
                        reach_of(plan, step), step.get("percent", 100) <= SLIGHT_LOSS_PERCENT)


class Evidence:
    def __init__(self, plan, folder):
        run = json.loads((folder / "run.json").read_text())
        self.plan = plan
        self.proofs = read_records(folder / "proof")
        self.faults = list(read_faults(plan, folder))
        self.started, self.ended = run["started"], run["ended"]

    def lines(self, path):
        return [proof for proof in self.proofs if proof["path"] == path]

    def during(self, start, end):
        return [fault for fault in self.faults if fault.start < end and fault.end > start]

    def is_clear(self, proof, seconds):
        """Traffic flowed until then, and for `seconds` more no fault could have stopped it."""
        return proof["flowing"] and all(
            fault.reach == "none" or fault.slight
            for fault in self.during(proof["t"] - FLOW_SECONDS, proof["t"] + seconds))

    def undisturbed_seconds(self, start, end):
        """Without the faults that reach the culprit."""
        return end - start - sum(min(fault.end, end) - max(fault.start, start)
                                 for fault in self.during(start, end) if fault.reach != "none")

    def by_situation(self, start, end):
        """The checks that name a disturbance by the faults around it."""
        checks = set()
        for fault in self.during(start - GRACE, end):
            if fault.reach != "all":
                checks.add("isolation")
            if fault.reach != "none":
                checks.add("expectation" if fault.slight else "relapse")
        return checks

    def stopped(self, start, end):
        checks = {"pause", "stall", "timeout"} | self.by_situation(start, end)
        return checks | UNFINISHED if end > self.ended else checks


def at_once(*checks):
    return lambda evidence: set(checks) if evidence.proofs else set()


def on_arrival(evidence):
    return {"corruption"} if evidence.lines("arrived") else set()


def as_freeze(evidence):
    checks = set()
    if any(evidence.is_clear(proof, STOP_SECONDS) and proof["t"] + STOP_SECONDS < evidence.ended
           for proof in evidence.proofs):
        for proof in evidence.proofs:
            checks |= evidence.stopped(proof["t"], proof["t"] + evidence.plan.shim["AMOUNT"])
    return checks


def as_hang(evidence):
    return evidence.stopped(evidence.proofs[0]["t"], float("inf")) if evidence.proofs else set()


def as_failure(evidence):
    checks = set()
    if any(evidence.is_clear(proof, 0.2) and proof["t"] + 0.2 < evidence.ended
           for proof in evidence.proofs):
        for proof in evidence.proofs:
            checks |= {"connection", "dropped"} | evidence.by_situation(proof["t"], proof["t"] + 1)
    return checks


def as_failed_call(evidence):
    return {"error"} | as_failure(evidence) if evidence.proofs else set()


def as_loss(evidence):
    """A lost operation that nothing can overtake, because the window is full of such, is a stop."""
    alone = evidence.plan.flags["-w"] == 1
    seen = [proof for proof in evidence.proofs
            if evidence.is_clear(proof, STOP_SECONDS if alone else 0.5)]
    if not seen:
        return set()
    first = seen[0]["t"]
    window = min(evidence.plan.flags["-w"], evidence.plan.flags.get("-a", 16))
    if len(evidence.proofs) >= window or first > evidence.ended - 0.05:
        return LOST | evidence.stopped(first, first + evidence.plan.flags["-t"])
    return LOST


def as_gap(evidence):
    """With tags, the next message may land in the receive of the one that is missing."""
    checks = as_loss(evidence)
    return checks | {"corruption"} if checks and not evidence.plan.flags["-A"] else checks


def as_leak(least):
    def rule(evidence):
        lines = evidence.lines("leak")
        lasts = lines and lines[-1]["t"] - lines[0]["t"] >= LEAK_SECONDS
        return {"growth"} if lasts and lines[-1]["length"] >= least else set()
    return rule


def as_collapse(evidence):
    steps = evidence.lines("slower")
    since = next((step["t"] for step in steps if step["length"] >= SLOWDOWN), None)
    if (since is None or evidence.undisturbed_seconds(since, evidence.ended) < SLOW_SECONDS
            or evidence.undisturbed_seconds(evidence.started, steps[0]["t"]) < HEALTHY_SECONDS):
        return set()
    if evidence.lines("long-wait"):
        return {"collapse"} | evidence.stopped(since, evidence.ended)
    return {"collapse"}
