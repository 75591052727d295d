#!/usr/bin/env python3
"""Runs the soak scenario, and checks its verdict, its faults, and the resources of all four tools.

Arguments that are not listed here go to io_run. Exit 1 if a check fails.
"""

import argparse
import collections
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MIB = 1 << 20
FAULTS_IN_30_MINUTES = 500
FAULT_FREE_SECONDS = 15  # of each run: the scenario's initial delay and settle, and one fault
LEAST_KINDS = 3
LEAST_SAMPLES = 3
SAMPLE_SECONDS = 0.5

# Growth that still counts as flat. io_demo's buffers and UCX's pools come in slabs, and the
# analyzer holds each fault's record. Descriptors come and go with a process that is being killed.
TOLERATED_BYTES = {"io_demo": 8 * MIB, "io_injector": MIB, "io_run": MIB, "io_analyzer": 8 * MIB}
TOLERATED_FDS = 2

Usage = collections.namedtuple("Usage", "rss fds")


def family(pid):
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            try:
                yield from family(int(child))
            except OSError:
                pass  # it has just ended


def take_samples(root, samples):
    for pid in family(root):
        try:
            tool = Path(os.readlink(f"/proc/{pid}/exe")).name.removesuffix(" (deleted)")
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
            usage = Usage(pages * os.sysconf("SC_PAGE_SIZE"), len(os.listdir(f"/proc/{pid}/fd")))
        except OSError:
            continue
        if tool in TOLERATED_BYTES:
            samples[tool, pid].append((time.time(), usage))


def watch(command):
    """Returns the exit status, and the samples of each (tool, pid) below the command."""
    samples = collections.defaultdict(list)
    run = subprocess.Popen(command)
    while run.poll() is None:
        try:
            take_samples(run.pid, samples)
            time.sleep(SAMPLE_SECONDS)
        except KeyboardInterrupt:
            run.terminate()
        except OSError:
            pass  # a process ended under the walk
    return run.returncode, samples


def typical(samples, start, end):
    inside = [usage for when, usage in samples if start <= when < end]
    if len(inside) < LEAST_SAMPLES:
        return None
    return Usage(*(statistics.median(column) for column in zip(*inside)))


def compare_quarters(samples, run):
    """The second quarter of the run against the last, for each process that lived through both."""
    start, quarter = run["started"], (run["ended"] - run["started"]) / 4
    names = {process.get("pid"): process["log"] for process in run["processes"]
             if process["role"] != "injector"}
    for (tool, pid), series in sorted(samples.items()):
        early = typical(series, start + quarter, start + 2 * quarter)
        late = typical(series, start + 3 * quarter, start + 4 * quarter)
        if early and late:
            yield tool, names.get(pid, f"pid {pid}"), early, late


def check_agreement(analyzer, logs, live):
    """A later analysis of the stored files gives what the analyzer that followed the run gave."""
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([analyzer, "-d", logs, "--out", out], stdout=subprocess.DEVNULL)
        later = json.loads((Path(out) / "verdict.json").read_text())
    for key in ("verdict", "reason", "claims", "findings", "totals"):
        if later[key] != live[key]:
            yield f"a later analysis gives another {key}"


def check_faults(verdict, run):
    kinds = collections.Counter(fault["kind"] for fault in verdict.get("faults", [])
                                if fault["effect"] not in ("not applied", "outside the run"))
    count = sum(kinds.values())
    least = int(FAULTS_IN_30_MINUTES * max(0, run["duration"] - FAULT_FREE_SECONDS)
                / (1800 - FAULT_FREE_SECONDS))
    print(f"{count} faults: " + ", ".join(f"{n} {kind}" for kind, n in kinds.most_common()))
    if count < least:
        yield f"{count} faults, and {run['duration']:g} s should hold at least {least}"
    if len(kinds) < LEAST_KINDS:
        yield f"{len(kinds)} kinds of fault, and a mix has at least {LEAST_KINDS}"


def check_flat(rows):
    print(f"{'':44}{'MiB':>16}{'descriptors':>14}")
    for tool, name, early, late in rows:
        print(f"{tool:12}{name:32}{early.rss / MIB:7.1f} ->{late.rss / MIB:6.1f}"
              f"{early.fds:7.0f} ->{late.fds:4.0f}")
        if late.rss - early.rss > TOLERATED_BYTES[tool]:
            yield f"{tool} ({name}): memory grew by {(late.rss - early.rss) / MIB:.1f} MiB"
        if late.fds - early.fds > TOLERATED_FDS:
            yield f"{tool} ({name}): descriptors grew by {late.fds - early.fds:g}"
    for tool in sorted(TOLERATED_BYTES.keys() - {row[0] for row in rows}):
        yield f"no {tool} lived long enough to be measured; give at least 20 s"


def avoid_known_aborts(io_demo):
    """Arguments for io_run that switch off paths of UCX only where it is known to abort in them."""
    if os.environ.get("UCX_PREFIX") or not re.search(
            rb'"ucx_version": ?"1\.13\.', subprocess.check_output([io_demo, "--info-json"])):
        return ["--set", "lab.env=null"]
    print("soak: UCX 1.13 aborts in TCP's put and zero-copy, so both are off", flush=True)
    return []


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parent / "../../build/bin")
    parser.add_argument("--duration", default="30m")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--under", type=Path, default=Path("runs"),
                        help="where the run's folder is made")
    options, others = parser.parse_known_args()
    options.under.mkdir(parents=True, exist_ok=True)
    logs = Path(tempfile.mkdtemp(prefix="soak-", dir=options.under))

    code, samples = watch([options.bin / "io_run", "soak", "--log-dir", logs,
                           "--set", f"duration={options.duration}",
                           "--set", f"seed={options.seed}", "--set", "compact=true",
                           *avoid_known_aborts(options.bin / "io_demo"), *others])
    if not (logs / "verdict.json").exists():
        print(f"soak: io_run ended with status {code}, and no verdict")
        return code or 1
    verdict, run = (json.loads((logs / name).read_text()) for name in ("verdict.json", "run.json"))
    problems = [] if code == 0 else [f"the verdict is {verdict['verdict']}: {verdict['reason']}"]
    problems += check_faults(verdict, run)
    problems += check_flat(list(compare_quarters(samples, run)))
    problems += check_agreement(options.bin / "io_analyzer", logs, verdict)
    for problem in problems:
        print(f"soak: {problem}")
    print(f"soak: {'FAIL' if problems else 'PASS'}; the logs are in {logs}")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
