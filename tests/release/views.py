"""What counts in each kind of result. A view turns a Result into the facts that must last.

A list that may grow becomes an object, keyed by what names its items. Sentences for people keep
only their type, since their wording may improve.
"""
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

PROSE = {"reason", "message", "context", "detail", "notes"}
# Objects whose keys are data.
TALLIES = {"failures", "counters"}
# Fields of records and of run.json that one scenario always gives the same values.
STEADY = {"v", "role", "api", "validate", "extended", "memory", "interval", "stall_time", "kind",
          "op", "process", "status", "exit", "signal", "ended_by", "log", "events", "host", "name",
          "duration", "faults_planned", "faults", "failed"}


class Words(list):
    """A command line or a row of text: words may be added, and the rest keep their order."""


class Result:
    """What a command left in its folder, with neutral names for the places that differ."""

    def __init__(self, folder, places):
        self.folder = Path(folder)
        self.status = int((self.folder / "status").read_text())
        self.places = [(self.folder, "<here>"), *places]

    def text(self, name="stdout"):
        text = (self.folder / name).read_text()
        for path, neutral in self.places:
            for spelling in (path.resolve(), path.absolute()):
                text = text.replace(f"{spelling}/", f"{neutral}/")
        return text

    def json(self, name="stdout"):
        return json.loads(self.text(name))

    def files(self, folder):
        return {path.name: "a file" for path in (self.folder / folder).iterdir() if path.is_file()}


def json_type(value):
    kinds = [(bool, "a boolean"), ((int, float), "a number"), (str, "a string"), (list, "a list"),
             (dict, "an object"), (type(None), "null")]
    return next(name for kind, name in kinds if isinstance(value, kind))


def blur(item, names):
    """Keeps only the type of those fields."""
    return {key: json_type(value) if key in names else value for key, value in item.items()}


def keyed(items, *fields):
    result = {}
    for item in items:
        key = ":".join(str(item[field]) for field in fields if field in item)
        while key in result:
            key += "+"
        result[key] = item
    return result


def words(line):
    """A word that is a JSON object may gain keys."""
    return Words(json.loads(word) if word.startswith('{"') else word for word in shlex.split(line))


def refusal(result):
    return {"says why": bool(result.text("stderr").strip())}


def output(result):
    return result.json()


def info(result):
    facts = blur(result.json(), {"version"})
    facts["transports"] = keyed(facts["transports"], "transport", "device")
    facts["memory_types"] = Words(facts["memory_types"])
    return facts


def first_words(result):
    return {line.split()[0]: "listed" for line in result.text().splitlines()}


def operations(result):
    found = re.findall(r"(?:read|write) sn .*", result.text())
    return {"operations": [words(line) for line in found]} if found else {}


def timeline(result):
    rows = [words(line) for line in result.text().splitlines() if re.match(r"\s+\d+\s", line)]
    return {"faults": rows} if rows else {}


def command(line):
    """Variables may come in any order."""
    variables, rest = {}, Words()
    for word in words(line):
        if isinstance(word, str) and re.match(r"[A-Za-z_]\w*=", word):
            name, value = word.split("=", 1)
            variables[name] = value
        else:
            rest.append(word)
    return {"env": variables, "argv": rest}


def plan(result):
    """io_run --dry-run: each test's hosts, processes, faults and limits, but not its checks."""
    tests, test, host = [], None, None
    for line in result.text().splitlines():
        label, _, rest = line.strip().partition(": ")
        if re.fullmatch(r"\S.*, seed \d+.*", line):
            test = {"title": Words(re.split(r"[\s,]+", line)), "hosts": {}, "faults": []}
            tests.append(test)
        elif re.fullmatch(r"at [\d.]+ s", label):
            test["faults"].append(Words(re.split(r"[\s,]+", line.strip())))
        elif label == "analyzer":
            test["analyzer"] = words(rest)
        elif re.fullmatch(r"\S+( \(a namespace\))?", label) and rest and line[0] != " ":
            host = test["hosts"][label] = {"launcher": Words(re.split(r"[\s']+", rest))}
        elif re.fullmatch(r"(server|client)_\d+|injector", label):
            host[label] = command(rest)
    for test in tests:
        test["processes"] = sum(len(host) - 1 for host in test["hosts"].values())
    return {"tests": tests} if tests else {}


def verdict_facts(document):
    facts = blur(document, PROSE | {"version", "analyzer_command"})
    if "tests" in facts:
        facts["tests"] = [verdict_facts(test) for test in facts["tests"]]
    if facts.get("findings"):
        facts["first finding"] = facts["findings"][0]["check"]
    for name, key in (("findings", ("check", "file", "line")), ("processes", ("log",)),
                      ("baseline", ("metric",))):
        if name in facts:
            facts[name] = keyed([blur(item, PROSE) for item in facts[name]], *key)
    if "entries" in facts.get("allow_list", {}):
        entries = [blur(entry, PROSE) for entry in facts["allow_list"]["entries"]]
        facts["allow_list"]["entries"] = keyed(entries, "id")
    return facts


def junit(result, name):
    cases = {}
    for suite in ElementTree.fromstring(result.text(name)).iter("testsuite"):
        for case in suite.iter("testcase"):
            outcomes = [child.tag for child in case if child.tag in ("failure", "error", "skipped")]
            key = f"{suite.get('name')}/{case.get('classname')}/{case.get('name')}"
            cases[key] = " ".join(outcomes) or "pass"
    return cases


def verdict(result):
    """io_analyzer --out out."""
    printed = re.findall(r"^(?:PASS|FAIL|INCONCLUSIVE)\b|^##vso\[[\w.]+(?: type=\w+)?",
                         result.text(), re.M)
    return {**verdict_facts(result.json("out/verdict.json")),
            "files": result.files("out"),
            "junit": junit(result, "out/junit.xml"),
            "prints": dict.fromkeys(printed, "a line")}


def outcome(result):
    """The gist of a verdict, for a run that may hold more than one of the analyzers can read."""
    facts = result.json("out/verdict.json")
    return {"verdict": facts["verdict"],
            "totals": {key: facts["totals"][key] for key in ("clients", "servers", "ops", "bytes")},
            "faults": [fault["kind"] for fault in facts["faults"]]}


def suggestions(result):
    entries = result.json()["entries"]
    return {"entries": keyed([blur(entry, PROSE | {"id", "pattern"}) for entry in entries],
                             "example")} if entries else {}


def add_fields(fields, item, steady, path=""):
    """Notes the type of each field of an object, at any depth, and each value of a steady one."""
    for key, value in item.items():
        fields[path + key] = json_type(value)
        if key in steady and not isinstance(value, (dict, list)):
            fields[f"{path}{key}={value}"] = "seen"
        elif isinstance(value, dict) and key not in TALLIES:
            add_fields(fields, value, steady, f"{path}{key}.")
        elif isinstance(value, list):
            for each in value:
                if isinstance(each, dict):
                    add_fields(fields, each, steady, f"{path}{key}[].")


def record_fields(result):
    """For each writer and each kind of record, the fields of all such records."""
    kinds = {}
    for name in sorted(result.files("run")):
        if not name.endswith(".jsonl"):
            continue
        writer = re.search(r"client|server|faults", name)[0]
        for line in result.text(f"run/{name}").splitlines():
            try:
                record = json.loads(line)
            except ValueError:
                continue  # torn by a kill
            parts = [record[key] for key in ("type", "event", "kind", "state") if key in record]
            steady = STEADY | {"reason"} if "closed" in parts else STEADY
            add_fields(kinds.setdefault("/".join([writer, *parts]), {}), record, steady)
    # It takes a fault that happens to strike in the middle of a handshake.
    kinds.pop("server/conn/connect_failed", None)
    return kinds


def run(result):
    """io_run --log-dir run. Of a run that was cut short, only what does not depend on a race."""
    manifest, records = result.json("run/run.json"), record_fields(result)
    facts = {"scenario": manifest.pop("scenario"), "run.json": {}}
    if "stopped_early" in manifest:
        del manifest["processes"]
        records = {kind: fields for kind, fields in records.items() if "/corruption" in kind}
    else:
        facts["files"] = result.files("run")
    add_fields(facts["run.json"], manifest, STEADY | {"stopped_early", "seed"})
    return {**facts, **records}


def wire_results(result):
    """io_wire_compat --out out."""
    results, fields = result.json("out/results.json"), {}
    add_fields(fields, results, {"v", "verdict"})
    return {"fields": fields,
            "cells": {cell["cell"]: cell["status"] for cell in results["results"]},
            "files": result.files("out"),
            "junit": junit(result, "out/junit.xml")}
