#!/usr/bin/env python3
"""Edits copies of a run that passes, as docs/evidence.md describes, and judges each.

    tamper.py cut|step ANALYZER RUN SEED COUNT [released|alone]

cut    takes something out of one file. No such copy may pass, or blame the library.
step   steps the wall clock of one host or of all. The verdict and its figures must stay.

`released` first takes out the fields that release 2b08cb9 did not write, and `alone` run.json too.
"""
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EPOCH = re.compile(r"(?<![\d.])\d{10}\.\d+")
ABOUT_EVIDENCE = {"bad-log", "rig", "injector", "cut-short"}


def judge(analyzer, run):
    subprocess.run([analyzer, "-d", run, "--out", run / "out"], stdout=subprocess.DEVNULL)
    return json.loads((run / "out/verdict.json").read_text())


def evidence(run):
    return sorted([*run.glob("iodemo_*"), *run.glob("faults*.jsonl")])


def make_released(run):
    for path in run.glob("*.jsonl"):
        path.write_text(re.sub(r',"(mono|seq|boot)":[^,}]*', "", path.read_text()))
    manifest = json.loads((run / "run.json").read_text())
    for item in [manifest, *manifest["hosts"]]:
        for key in ("lines", "started_mono", "clock_steps"):
            item.pop(key, None)
    (run / "run.json").write_text(json.dumps(manifest))


def cut(run, rng, form):
    """Without run.json's counts, a hole shows only where records have numbers."""
    path = rng.choice(evidence(run) + ([] if form == "alone" else [run / "run.json"]))
    data = path.read_bytes()
    lines = data.splitlines(keepends=True)
    ways = ["emptied", "cut at a byte", "cut at a line", "without its start"]
    if form != "alone":
        ways.append("deleted")
    if not form or (form == "alone" and path.suffix == ".jsonl"):
        ways.append("with a hole")
    way = rng.choice(ways if path.name != "run.json" else ["deleted", "emptied", "cut at a byte"])
    # The words of a log's last lines are all that shows its end.
    last = len(lines) - (3 if form and path.suffix == ".log" else 0)
    at = rng.randrange(1, max(2, last - 1))
    # Without the last record of a life that was killed, it only seems to have been killed sooner.
    while form and way == "with a hole" and b'"type":"start"' in lines[at + 1]:
        at -= 1
    if way == "deleted":
        path.unlink()
    else:
        path.write_bytes({"emptied": b"",
                          "cut at a byte": data[:rng.randrange(len(b"".join(lines[:last])) - 1)],
                          "cut at a line": b"".join(lines[:at + 1]),
                          "without its start": b"".join(lines[at:]),
                          "with a hole": b"".join(lines[:at] + lines[at + 1:])}[way])
    return f"{path.name} {way} ({at})"


def step(run, rng, verdict):
    moment = verdict["started"] + rng.uniform(0.1, 0.95) * verdict["seconds"]
    seconds = rng.choice([-1, 1]) * rng.choice([1, 3, 40, 3600, 3 * 86400])
    host = rng.choice(["", "node1", "node2"])

    def shift(match):
        time = float(match[0])
        return f"{time + seconds:.6f}" if time > moment else match[0]

    def shift_line(line):
        """A plan is made before the step, and a record written after it reads the clock anew."""
        plan = re.search(r'"planned_start":([\d.]+)(,"planned_end":[\d.]+)', line)
        if plan and float(plan[1]) <= moment:
            return plan[2].join(EPOCH.sub(shift, part) for part in line.split(plan[2]))
        if '"since"' in line and float(EPOCH.search(line)[0]) > moment:
            return EPOCH.sub(lambda match: f"{float(match[0]) + seconds:.6f}", line)
        return EPOCH.sub(shift, line)

    for path in evidence(run) + list(run.glob("run.json")):
        if host in path.name:
            path.write_text("".join(map(shift_line, path.read_text().splitlines(keepends=True))))
    return f"{host or 'all'} by {seconds} s at {moment - verdict['started']:.2f} s"


def figures(verdict):
    yield verdict["seconds"]
    for fault in verdict["faults"]:
        yield from (fault.get(key, -1) for key in ("start", "end", "recovery"))


def is_same(before, after):
    def facts(verdict):
        effects = [fault["effect"] for fault in verdict["faults"]]
        return verdict["verdict"], verdict["totals"]["ops"], effects

    return facts(before) == facts(after) and all(
        abs(a - b) < 0.1 for a, b in zip(figures(before), figures(after)))


def main(what, analyzer, original, seed, count, form=""):
    rng, wrong = random.Random(int(seed)), 0
    with tempfile.TemporaryDirectory() as folder:
        whole, run = Path(folder, "whole"), Path(folder, "run")
        shutil.copytree(original, whole)
        if form == "released":
            make_released(whole)
        elif form == "alone":
            for name in ("run.json", "run-scenario.json"):
                (whole / name).unlink()
        before = judge(analyzer, whole)
        assert before["verdict"] == "pass", before["reason"]
        for _ in range(int(count)):
            shutil.rmtree(run, ignore_errors=True)
            shutil.copytree(whole, run, ignore=shutil.ignore_patterns("out"))
            edit = cut(run, rng, form) if what == "cut" else step(run, rng, before)
            after = judge(analyzer, run)
            if what == "cut":
                right = after["findings"] and after["findings"][0]["check"] in ABOUT_EVIDENCE
            else:
                right = is_same(before, after)
            if not right:
                wrong += 1
                print(f"{edit}: {after['verdict']}: {after['reason']}")
                print(*(f"{b - a:+.2f}" for a, b in zip(figures(before), figures(after))))
    print(f"{wrong} of {count} wrong")
    return wrong != 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
