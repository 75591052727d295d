#!/usr/bin/env python3
"""Holds patterns and their examples to the libraries and programs that are said to print them.

- Each alternative of a pattern is taken by some example. A group that is spelt the same in several
  patterns of one file counts once.
- An example from UCX is one of that library's format strings, filled in.
- The words that a pattern insists on are among the strings of what prints its example, or of the
  libraries that give it names for events, statuses and errors.

It prints a line for each fault, and exits 1 if there is one.
"""
import argparse
import functools
import glob
import json
import re
import shutil
import sys

# For each printer, its files. A program has itself too, from PATH.
UCX = {
    "libucs": ["libucs.so.0"],
    "libuct": ["libuct.so.0"],
    "libucp": ["libucp.so.0"],
    "libuct_ib": ["ucx/libuct_ib*.so.0"],
    "libuct_rdmacm": ["ucx/libuct_rdmacm.so.0"],
    "libuct_cma": ["ucx/libuct_cma.so.0"],
}
LIBRARIES = {name: [name + ".so.[0-9]"] for name in (
    "libc", "libstdc++", "libasan", "libtsan", "libubsan", "libibverbs", "librdmacm", "libmlx5")}
PROGRAMS = {
    "srun": ["slurm*/libslurmfull.so", "slurm*/launch_slurm.so"],
    "slurmstepd": ["slurm*/libslurmfull.so"],
    "ssh": [],
    "bash": [],
    "timeout": [],
}
NAMERS = ("libc", "libucs", "libibverbs", "librdmacm")
# No package has these. Their examples come from the source.
UNOBTAINABLE = ("librdmacm of 2015", "libucs with libbfd", "libuct_ib of master",
                "io_demo of 2b08cb9")
SYSTEM_FOLDERS = ("/usr/lib/*-linux-gnu", "/usr/lib64")

# mlx5's reasons are copied by inlined code, so a compiler may cut them into words of this size.
INLINED_FORMAT, INLINED_BYTES = "(synd 0x%x", 8
FORMAT_FIXED_MIN = 14

ENVELOPE = re.compile(r"(?:\[[\d.]+\] )?(?:\[[^\]]*\] +(?:\S+:\d+ +)?(?:UCX +[A-Z]+ +)?)?")
CONVERSION = re.compile(r"%[-+ #0-9.*]*(?:hh|h|ll|l|z|j|t)?([a-zA-Z%])")
FILLINGS = {"d": r" *-?\d+", "i": r" *-?\d+", "u": r" *\d+", "x": "[0-9a-f]+", "p": "0x[0-9a-f]+",
            "c": ".", "%": "%"}
TOKEN = re.compile(r"""(?P<open>\(\?:) | (?P<close>\)) | (?P<bar>\|)
    | (?P<words>(?:(?:[^\\.^$|()\[\]{}?*+]|\\\W)(?![?*+{]))+)
    | \[\^?\]?[^\]]*\] | \{[\d,]+\} | \\. | [^(]""", re.VERBOSE)


class Pattern:
    """A pattern with a capture around each alternative and each run of fixed words."""

    def __init__(self, text):
        self.alternatives = {}  # capture name -> (its group's text, its own text)
        self.words = []  # capture names
        self.tokens = list(TOKEN.finditer(text))
        if "".join(token[0] for token in self.tokens) != text:
            raise ValueError("only (?:...) groups can be checked: " + text)
        self.regex = re.compile(self.group()[1])

    def group(self):
        """Takes the tokens up to the end of a group. Returns its text, and that with captures."""
        plain, marked = [""], [""]
        while self.tokens:
            token = self.tokens.pop(0)
            if token["close"]:
                break
            if token["bar"]:
                plain.append("")
                marked.append("")
            elif token["open"]:
                inner_plain, inner_marked = self.group()
                plain[-1] += f"(?:{inner_plain})"
                marked[-1] += f"(?:{inner_marked})"
            elif token["words"]:
                self.words.append(f"w{len(self.words)}")
                plain[-1] += token[0]
                marked[-1] += f"(?P<{self.words[-1]}>{token[0]})"
            else:
                plain[-1] += token[0]
                marked[-1] += token[0]
        captures = []
        for own, inner in zip(plain, marked):
            name = f"a{len(self.alternatives)}"
            self.alternatives[name] = ("|".join(plain), own)
            captures.append(f"(?P<{name}>{inner})")
        return "|".join(plain), "|".join(captures)


@functools.lru_cache(maxsize=None)
def contents(paths):
    data = b""
    for path in paths:
        with open(path, "rb") as file:
            data += file.read()
    return data


@functools.lru_cache(maxsize=None)
def formats(paths):
    """Each line of a string that is more than "%s failed: %s", and its longest fixed stretch."""
    texts = {text.decode() for text in re.findall(rb"[ -~]{10,}(?=[\0\n])", contents(paths))}
    return [(max(CONVERSION.split(text)[::2], key=len), text) for text in sorted(texts)
            if " " in text and len(CONVERSION.sub("", text)) >= FORMAT_FIXED_MIN]


def fill_in(text, message):
    """The match of a format with a whole message, with a group for each conversion; or None."""
    pieces = CONVERSION.split(text)
    pieces[::2] = [re.escape(fixed) for fixed in pieces[::2]]
    pieces[1::2] = [f"({FILLINGS.get(kind, '.*?')})" for kind in pieces[1::2]]
    return re.fullmatch("".join(pieces), message)


def find_format(paths, message):
    """Of the formats that can give the message, the one with the most fixed text."""
    found = [text for longest, text in formats(paths)
             if longest in message and fill_in(text, message)]
    return max(found, key=lambda text: len(CONVERSION.sub("", text)), default=None)


def find(folders, patterns):
    return tuple(sorted(path for folder in folders for pattern in patterns
                        for path in glob.glob(f"{folder}/{pattern}")))


class Installation:
    """One UCX, beside the rest of the system."""

    def __init__(self, prefix, io_demo):
        folders = SYSTEM_FOLDERS if prefix == "/usr" else [prefix + "/lib", prefix + "/lib64"]
        self.files = {name: find(folders, patterns) for name, patterns in UCX.items()}
        for name, patterns in LIBRARIES.items():
            # A prefix brings its own rdma-core.
            self.files[name] = find(folders, patterns) or find(SYSTEM_FOLDERS, patterns)
        for name, patterns in PROGRAMS.items():
            program = shutil.which(name) or shutil.which(name, path="/usr/sbin")
            self.files[name] = (program,) + find(SYSTEM_FOLDERS, patterns) if program else ()
        has_assertions = b"Bug: " in contents(self.files["libucp"])
        self.files["libucp with assertions"] = self.files["libucp"] if has_assertions else ()
        self.files["io_demo"] = (io_demo,)
        self.files["stock io_demo"] = find([prefix], ["bin/io_demo"])
        with open(prefix + "/include/ucp/api/ucp_version.h") as header:
            self.minor = int(re.search(r"UCP_API_MINOR +(\d+)", header.read())[1])
        self.name = f"UCX 1.{self.minor}"

    def files_of(self, printed_by):
        """Empty if that is not installed here, or not in this release."""
        if printed_by in UNOBTAINABLE:
            return ()
        name, limit, minor = re.fullmatch(r"(.*?)(?: (since|until) 1\.(\d+))?", printed_by).groups()
        if name not in self.files:
            raise ValueError(f"unknown printer '{printed_by}'")
        if limit == "since" and self.minor < int(minor):
            return ()
        if limit == "until" and self.minor > int(minor):
            return ()
        return self.files[name]

    def has(self, paths, words):
        return any(words.encode() in contents(files)
                   for files in [paths] + [self.files[name] for name in NAMERS])


def phrases(line, spans, cuts):
    """The text of the spans, cut where a format ends and what fills it begins."""
    for start, end in spans:
        edges = [start] + sorted(cut for cut in cuts if start < cut < end) + [end]
        for left, right in zip(edges, edges[1:]):
            yield line[left:right].strip(" :,\"")


def example_faults(installation, printed_by, line, spans):
    paths = installation.files_of(printed_by)
    start = ENVELOPE.match(line).end()
    # A program's name and a level stand in front of what a call prints.
    labels = re.match(r"(?:[\w.]+: )*", line[start:])[0]
    cuts = {start} | {start + label.end() for label in re.finditer(": ", labels)}
    text = None
    for cut in sorted(cuts):
        text = find_format(paths, line[cut:])
        if text:
            filled = fill_in(text, line[cut:])
            cuts |= {cut + edge for span in filled.regs for edge in span}
            break
    if not text and printed_by.split()[0] in UCX:
        yield f"no format string gives '{line[start:]}'"
        return
    for words in phrases(line, spans, cuts):
        pieces = [words]
        if text and INLINED_FORMAT in text:
            pieces = re.findall(f".{{{INLINED_BYTES}}}", words)
        if re.search("[A-Za-z]{2}", words) and not all(installation.has(paths, piece)
                                                       for piece in pieces):
            yield f"nothing has the words '{words}'"


def examples_of(entry):
    return ([entry] if "example" in entry else []) + entry.get("more_examples", [])


def list_faults(entries, installations, unchecked):
    wanted, taken = {}, set()
    for entry in entries:
        pattern = Pattern(entry["pattern"])
        wanted.update(dict.fromkeys(pattern.alternatives.values()))
        for example in examples_of(entry):
            line, printed_by = example["example"], example["printed_by"]
            # Built-in rules see the message, and allow-lists all that follows the stamp.
            seen = re.match(r"(?:\[[\d.]+\] )?", line) if "id" in entry else ENVELOPE.match(line)
            line = line.strip()
            match = pattern.regex.search(line[seen.end():])
            if not match:
                yield f"'{entry['pattern']}' does not match '{line}'"
                continue
            taken |= {key for name, key in pattern.alternatives.items() if match[name] is not None}
            spans = [[seen.end() + edge for edge in match.span(name)]
                     for name in pattern.words if match[name]]
            able = [each for each in installations if each.files_of(printed_by)]
            if not able:
                unchecked.add(printed_by)
            for installation in able:
                for fault in example_faults(installation, printed_by, line, spans):
                    yield f"{installation.name}, {printed_by}: {fault}"
    for key in wanted:
        if key not in taken:
            yield f"no example has '{key[1]}' of '{key[0]}'"


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--io-demo", required=True, help="our own program")
    parser.add_argument("--ucx", action="append", required=True, metavar="PREFIX")
    parser.add_argument("lists", nargs="+", help="allow-lists, and the output of message_rules")
    arguments = parser.parse_args()
    installations = [Installation(prefix, arguments.io_demo) for prefix in arguments.ucx]
    unchecked, status = set(), 0
    for path in arguments.lists:
        with open(path) as file:
            entries = json.load(file).get("entries", [])
        for fault in list_faults(entries, installations, unchecked):
            print(f"{path}: {fault}")
            status = 1
    print("not installed:", ", ".join(sorted(unchecked)))
    return status


if __name__ == "__main__":
    sys.exit(main())
