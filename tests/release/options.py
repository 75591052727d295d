"""Finds the command lines that a release's --help implies, and how a program answers them.

    options.py lines RELEASED_PROGRAM >LINES
    options.py describe PROGRAM LINES

The values to try come from the help too. Each line that the release accepts ends in --help, so
that nothing is run.
"""
import json
import re
import subprocess
import sys
from pathlib import Path

OPTION = re.compile(r"^ {2,6}(?:(-\w)(?:, | |$))?(--[\w-]+)?((?: [^\s]+)*)(.*(?:\n {20,}.*)*)",
                    re.M)
NONSENSE = "no-such-value"
NUMBERS = ["0", "1", "0.5", "1000", "inf", "1:2", "2h", "3m", "4s", "5ms", "6us", "7ns", "1K", "2M",
           "3G"]


def run(program, words):
    return subprocess.run([program, *words], stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, timeout=30, check=False)


def read_help(program):
    options = {}
    for letter, name, value, text in OPTION.findall(run(program, ["--help"]).stdout):
        if letter or name:
            default = re.search(r"\(default: (.*)\)", " ".join(text.split()))
            options[name or letter] = {"letter": letter, "values": value.split(), "text": text,
                                       "default": default and default[1]}
    return options


def accepts(program, words):
    return run(program, [*words, "--help"]).returncode == 0


def values_of(program, name, option):
    """Lists of words that the program takes after the option."""
    if len(option["values"]) != 1:
        return [[value.split("|")[0] for value in option["values"]]]
    if accepts(program, [name, NONSENSE]):
        # The value is checked later, if ever. This one stays right if that moves to the start.
        default = option["default"]
        return [[default if default and " " not in default else "1"]]
    numbers = [value for value in NUMBERS if accepts(program, [name, value])]
    named = {word.strip("(),;:") for word in option["values"] + option["text"].split()}
    named = {word for word in named if not numbers or re.search(r"\d", word)}
    others = [word for word in sorted(named) if accepts(program, [name, word])]
    return [[value] for value in numbers + others]


def command_lines(released, name, option):
    values = values_of(released, name, option)
    tries = [[name, *value, "--help"] for value in values]
    if option["letter"] and values:
        tries.append([option["letter"], *values[0], "--help"])
    if option["values"]:
        tries.append([name])
    if option["values"] and not accepts(released, [name, NONSENSE]):
        tries.append([name, NONSENSE, "--help"])
    return tries


def lines(released):
    return {name: command_lines(released, name, option)
            for name, option in read_help(released).items()}


def describe(program, path):
    facts, options = {}, read_help(program)
    for name, tries in json.loads(Path(path).read_text()).items():
        facts[name] = {"status of": {" ".join(line): run(program, line).returncode
                                     for line in tries}}
        if name in options:
            facts[name].update(values=len(options[name]["values"]),
                               default=options[name]["default"])
            if options[name]["letter"]:
                facts[name]["letter"] = options[name]["letter"]
    return facts


if __name__ == "__main__":
    print(json.dumps({"lines": lines, "describe": describe}[sys.argv[1]](*sys.argv[2:])))
