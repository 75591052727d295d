#!/usr/bin/env python3
"""Measures what a week with 8 clients, 8 servers and 50,000 faults costs. Exit 1 if over a limit.

It records a real run through the soak's steps, and repeats that stretch.
"""

import argparse
import concurrent.futures
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DAY = 86400
LIMITS = {"MB on disk for a process and day": 30, "s from the end to the live verdict": 10,
          "s for the verdict from the files": 90, "MB of memory for that": 200}
FAULTS_A_DAY = 50000 / 7
FAULTS = 10  # in the stretch
LEAD = 6  # seconds of traffic before the stretch


def record(build, folder, seconds):
    """The stretch begins and ends in steady traffic."""
    scenario = json.loads((build / "share/iodemo/scenarios/soak.json").read_text())
    steps = scenario["schedule"]["faults"]
    steps += [dict(step) for step in steps[:FAULTS - len(steps)]]
    for step in steps:
        step.update(downtime=step["downtime"][1], wait_for_recovery=False,
                    uptime=max(2, seconds / len(steps) - 2.4))
    scenario["schedule"] = {"initial_delay": LEAD + 2, "faults": steps}
    scenario.update(duration=LEAD + seconds + 5, settle=1, seed=1)
    scenario["args"] += " -P 1"
    scenario["server"]["count"] = scenario["client"]["count"] = 8
    subprocess.run([build / "bin/io_run", "-", "--log-dir", folder], input=json.dumps(scenario),
                   text=True, stdout=subprocess.DEVNULL, check=True)


def tile_file(build, path, week, stretch):
    return path.name, int(subprocess.check_output(
        [build / "test-bin/tile", *map(str, stretch), week / path.name], input=path.read_bytes()))


def tile_lives(lives, seconds, rounds):
    """Each restart comes once a round, and all but its last end as the life before it did."""
    firsts = {}
    for life in lives:
        firsts.setdefault(life["log"], life)
    restarts = [life for life in lives if firsts[life["log"]] is not life]
    killed = [{**firsts[life["log"]], "started": life["started"] + seconds * (n - 1),
               "ended": firsts[life["log"]]["ended"] + seconds * n}
              for n in range(1, rounds) for life in restarts]
    for life in lives:
        if life["ended_by"] != "fault":
            life["ended"] += seconds * (rounds - 1)
    return [*firsts.values(), *killed, *restarts]


def generate(build, real, week, seconds, days):
    run = json.loads((real / "run.json").read_text())
    rounds = round(days * DAY / seconds)
    stretch = int(run["started"] + run["delay"] + LEAD), seconds, rounds
    paths = [*real.glob("iodemo_*"), *real.glob("faults*"), *real.glob("injector_*")]
    week.mkdir()
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        run["lines"] = dict(pool.map(lambda path: tile_file(build, path, week, stretch), paths))
    for key in ("duration", "ended"):
        run[key] += seconds * (rounds - 1)
    run["faults_planned"] *= rounds
    run["processes"] = tile_lives(run["processes"], seconds, rounds)
    (week / "run.json").write_text(json.dumps(run, indent=2))


def most_megabytes_a_day(folder):
    """Of a client or a server, with its share of what the run writes besides."""
    run = json.loads((folder / "run.json").read_text())
    sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
    stems = {name.split(".")[0] for name in sizes if name.startswith("iodemo_")}
    shared = sum(size for name, size in sizes.items() if name.startswith(("faults", "injector")))
    most = max(sizes[f"{stem}.log.gz"] + sizes[f"{stem}.jsonl.gz"] for stem in stems)
    return (most + shared / len(stems)) / 1e6 / ((run["ended"] - run["started"]) / DAY)


def finish(analyzer, since):
    """Its seconds from then on, and its peak megabytes."""
    _, status, usage = os.wait4(analyzer.pid, 0)
    if status:
        sys.exit("week: the generated run did not pass")
    return time.monotonic() - since, usage.ru_maxrss * 1024 / 1e6


def analyze(build, week, out, *options):
    """It takes the run's own limits from run.json."""
    return subprocess.Popen([build / "bin/io_analyzer", "-d", week, "--out", out, *options],
                            stdout=subprocess.DEVNULL)


def follow(build, week, out):
    """The analyzer has followed the run to its end, when io_run tells it that the run is over."""
    progress = week / "progress.json"
    progress.write_text(json.dumps(
        {"t": 1, "complete_until": json.loads((week / "run.json").read_text())["ended"]}))
    analyzer = analyze(build, week, out, "--follow")
    while not (out / "metrics.prom").exists() and analyzer.poll() is None:
        time.sleep(0.05)
    progress.unlink()
    return finish(analyzer, time.monotonic())


def essence(out):
    verdict = json.loads((out / "verdict.json").read_text())
    del verdict["analyzer_command"]
    return verdict


def measure(build, work, seconds, days):
    real, week, live, later = (work / name for name in ("real", "week", "live", "later"))
    if not real.exists():
        record(build, real, seconds)
    if not week.exists():
        generate(build, real, week, seconds, days)
    live.mkdir(exist_ok=True)
    (live / "metrics.prom").unlink(missing_ok=True)
    took, peak = finish(analyze(build, week, later), time.monotonic())
    wait, live_peak = follow(build, week, live)
    verdict = essence(later)
    if essence(live) != verdict:
        sys.exit("week: the live verdict and the later one differ")
    print(f"{verdict['seconds'] / DAY:.2f} days, {len(verdict['faults']):,} faults. "
          f"The analyzer that followed took {live_peak:.0f} MB")
    return most_megabytes_a_day(week), wait, took, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent / "../../build")
    parser.add_argument("--days", type=float, default=7)
    parser.add_argument("--stretch", type=int, default=int(FAULTS * DAY / FAULTS_A_DAY),
                        help="its seconds, at least 50")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the runs for the next call")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = measure(options.build, options.keep or Path(scratch), options.stretch,
                          options.days)
    missed = False
    for (name, limit), figure in zip(LIMITS.items(), figures):
        print(f"{figure:7.1f} {name} (limit {limit}){' MISSED' * (figure > limit)}")
        missed = missed or figure > limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
