"""Prints each thing that a release's result had, and that today's has lost or changed.

    compare.py CORRECTIONS VIEW SUBJECT

The two results are in ./released and ./today, and VIEW names the function of views.py that reads
them. RELEASE is the release's tree, and ROOT and BIN are today's. A difference that the file
CORRECTIONS lists is not printed. The exit status is 0 unless the comparison could not be made.
"""
import json
import os
import re
import sys
from pathlib import Path

import views


def show(value):
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else text[:200] + "..."


def is_same(old, new):
    return old == new and views.json_type(old) == views.json_type(new)


def lost_words(old, new, path):
    for word in old:
        found = [i for i, each in enumerate(new) if not any(differences(word, each, path))]
        if not found:
            yield f"{path}: lost {show(word)}"
        else:
            new = new[found[0] + 1:]


def differences(old, new, path=""):
    """An object may gain keys, and views.Words may gain words. All else must stay as it is."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            inner = f"{path}.{key}" if path else key
            if key in new:
                yield from differences(value, new[key], inner)
            else:
                yield f"{inner}: was {show(value)}, is gone"
    elif isinstance(old, views.Words) and isinstance(new, list):
        yield from lost_words(old, new, path)
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{path}: had {len(old)} items, has {len(new)}"
        for index, (before, after) in enumerate(zip(old, new)):
            yield from differences(before, after, f"{path}[{index}]")
    elif not is_same(old, new):
        yield f"{path}: was {show(old)}, is {show(new)}"


def read_corrections(path):
    patterns, has_reason = [], False
    for number, line in enumerate(Path(path).read_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            has_reason = False
        elif not line[0].isspace():
            has_reason = True
        elif has_reason:
            patterns.append(re.compile(".*".join(map(re.escape, line.strip().split("*")))))
        else:
            sys.exit(f"{path}:{number}: a correction needs its reason on the line above it")
    return patterns


def main(corrections, view, subject):
    release, read = Path(os.environ["RELEASE"]), getattr(views, view)
    places = [(release / "build/bin", "<bin>"), (Path(os.environ["BIN"]), "<bin>"),
              (release / "configs", "<share>"), (Path(os.environ["ROOT"], "configs"), "<share>")]
    old, new = views.Result("released", places), views.Result("today", places)
    patterns, facts = read_corrections(corrections), read(old)
    if not facts:
        sys.exit(f"{view} {subject}: the release left nothing to compare")
    try:
        found = differences({"status": old.status, **facts}, {"status": new.status, **read(new)})
    except (OSError, ValueError, LookupError, SyntaxError) as error:
        sys.exit(f"{view} {subject}: cannot read today's result, of status {new.status}: "
                 f"{error!r}\n{new.text('stderr')}")
    for difference in found:
        line = f"{release.name[:7]} {view} {subject}: {difference}"
        if not any(pattern.fullmatch(line) for pattern in patterns):
            print(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
