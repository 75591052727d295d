"""What the campaigns of planted bugs and of false alarms share: options, runs and their pool."""

import argparse
import concurrent.futures
import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIMITED = ["timeout", "--foreground", "-k", "20", "180"]  # a run plans at most 40 s
JOBS_PER_CORE = 7
HEAVY_JOBS = 4  # what a run counts as that never sleeps
START_SECONDS = 0.5  # between runs, since starting is the most work that many of them do


def positive(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def option_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, default=HERE / "../../build/bin")
    parser.add_argument("--count", type=positive, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--run", type=positive, nargs="+", metavar="NUMBER",
                        help="only these runs, whose logs are kept")
    parser.add_argument("--jobs", type=positive,
                        default=JOBS_PER_CORE * len(os.sched_getaffinity(0)),
                        help=f"runs at a time; one at full speed counts as {HEAVY_JOBS}")
    parser.add_argument("--ucx", nargs="+", default=["system"], metavar="VERSION",
                        help="'system', or releases for scripts/ucx-prefix.sh")
    parser.add_argument("--under", type=Path, default=Path("runs"),
                        help="where the campaign's folder is made")
    return parser


def find_prefix(version):
    if version == "system":
        return None
    found = subprocess.run([HERE / "../../scripts/ucx-prefix.sh", version], text=True,
                           stdout=subprocess.PIPE)
    if found.returncode:
        sys.exit(2)
    return found.stdout.strip()


def read_records(path):
    """A file that is missing has none, and a torn line is none."""
    data = path.read_bytes() if path.exists() else b""
    lines = (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()
    return [json.loads(line) for line in lines if line.endswith("}")]


def library_fault(verdict):
    """The entry of library_faults.json that the first finding is, or None."""
    def any_process(field, pattern):
        return any(re.search(pattern, process.get(field, "")) for process in verdict["processes"])

    for fault in json.loads((HERE / "library_faults.json").read_text())["faults"]:
        if (any_process("ucx_version", f"^{fault['ucx']}$")
                and any_process("command_line", fault.get("args", ""))
                and re.search(fault["pattern"], verdict["findings"][0]["message"])):
            return fault
    return None


def step_clock(path, seconds):
    """tests/lib/rig_shim.c reads the file at any moment, so it appears whole."""
    path.with_suffix(".new").write_text(f"{seconds}\n")
    path.with_suffix(".new").rename(path)


def run_io_run(command, plan, folder):
    """On a busy CPU, the whole run shares one core with loops that never sleep."""
    pinned = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if plan.busy_loops else []
    clock, loops = folder.resolve() / "clock", []

    def start_loops():
        # Where the kernel shares a core among sessions, each loop needs one of its own.
        for _ in range(plan.busy_loops):
            loops.append(subprocess.Popen(pinned + LIMITED + ["sh", "-c", "while :; do :; done"],
                                          start_new_session=True))

    timers = [threading.Timer(plan.busy_after, start_loops)]
    if plan.clock_step:
        timers.append(threading.Timer(plan.clock_after, step_clock, [clock, plan.clock_step]))
    for timer in timers:
        timer.start()
    try:
        with open(folder / "io_run.txt", "w") as output:
            return subprocess.run(pinned + LIMITED + command, stdin=subprocess.DEVNULL,
                                  stdout=output, stderr=output,
                                  env={**os.environ, **plan.own_env, "RIG_CLOCK": clock}).returncode
    finally:
        for timer in timers:
            timer.cancel()
            timer.join()
        for loop in loops:
            os.killpg(loop.pid, signal.SIGKILL)  # a `timeout` that has just begun passes on nothing
            loop.wait()


class Campaign:
    """A subclass has `draw(number)`, which gives a plan, and `assess(plan, folder, verdict)`, which
    gives a result's `outcome` and more. Logs are kept unless the outcome is one of `routine`."""

    routine = ()

    def __init__(self, name, options):
        self.options = options
        self.build = options.bin.resolve().parent
        self.prefixes = {version: find_prefix(version) for version in options.ucx}
        options.under.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix=f"{name}-{options.seed}-", dir=options.under))
        self.results = []

    def count(self, *outcomes):
        return sum(result["outcome"] in outcomes for result in self.results)

    def more_arguments(self, folder):
        return []

    def agrees_later(self, verdict, folder):
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([self.options.bin / "io_analyzer", "-d", folder, "--out", out],
                           stdout=subprocess.DEVNULL)
            later = json.loads((Path(out) / "verdict.json").read_text())
        return {**later, "analyzer_command": 0} == {**verdict, "analyzer_command": 0}

    def verdict_of(self, number, plan, folder):
        """Every other run keeps its files as a long one does."""
        scenario = {**plan.scenario(), "ucx_prefix": self.prefixes[plan.release],
                    "compact": number % 2 == 0}
        (folder / "scenario.json").write_text(json.dumps(scenario, indent=2) + "\n")
        code = run_io_run([self.options.bin / "io_run", folder / "scenario.json", "--log-dir",
                           folder, *self.more_arguments(folder)], plan, folder)
        if (folder / "verdict.json").exists():
            verdict = json.loads((folder / "verdict.json").read_text())
            if not self.agrees_later(verdict, folder):
                return {"verdict": "none", "reason": "the live verdict and a later one differ"}
            if verdict["exit"] == code:
                return verdict
        return {"verdict": "none", "reason": f"io_run ended with status {code}"}

    def run_one(self, number, plan):
        folder = self.folder / f"{number:03}"
        folder.mkdir()
        started = time.monotonic()
        verdict = self.verdict_of(number, plan, folder)
        result = {
            "number": number, "ucx": plan.release, "api": "am" if plan.flags["-A"] else "tag",
            "window": plan.flags["-w"], "full_speed": plan.is_full_speed(), "labels": plan.labels,
            "faults": len(verdict.get("faults", [])), "verdict": verdict["verdict"],
            "check": (verdict.get("findings") or [{}])[0].get("check"), "reason": verdict["reason"],
            "seconds": round(time.monotonic() - started, 1), **self.assess(plan, folder, verdict),
        }
        if result["outcome"] in self.routine and not self.options.run:
            shutil.rmtree(folder)
        else:
            result["logs"] = str(folder)
        return result

    def record(self, result):
        self.results.append(result)
        with open(self.folder / "results.jsonl", "a") as file:
            print(json.dumps(result), file=file)
        print("{number:3} {ucx:6} {api:3} {0:4} {1}: {outcome}: {2}".format(
            "full" if result["full_speed"] else "", " ".join(result["labels"]),
            self.describe(result), **result), flush=True)

    def describe(self, result):
        if result["outcome"] in self.routine and not self.options.run:
            return result["check"] or result["verdict"]
        return f"{result['check'] or result['verdict']}: {result['reason']} ({result['logs']})"

    def run(self, numbers, wanted):
        """Takes from `numbers` while `wanted()`, the runs still needed, exceeds those under way."""
        jobs, running = self.options.jobs, {}

        def collect():
            for done in concurrent.futures.wait(running, return_when="FIRST_COMPLETED").done:
                del running[done]
                self.record(done.result())

        try:
            with concurrent.futures.ThreadPoolExecutor(jobs) as pool:
                for number in numbers:
                    plan = self.draw(number)
                    weight = min(HEAVY_JOBS, jobs) if plan.is_heavy() else 1
                    while running and (sum(running.values()) + weight > jobs
                                       or len(running) >= wanted()):
                        collect()
                    if wanted() <= 0:
                        break
                    running[pool.submit(self.run_one, number, plan)] = weight
                    time.sleep(START_SECONDS)
                while running:
                    collect()
        except KeyboardInterrupt:
            print(f"Interrupted after {len(self.results)} runs")
            sys.exit(130)
