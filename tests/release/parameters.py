"""Describes the parameters of a release's pipeline templates, as another folder has them.

    parameters.py RELEASED_FOLDER FOLDER
"""
import json
import sys
from pathlib import Path

import yaml


def declarations(path):
    # Every scalar stays a string, as in Azure.
    document = yaml.load(path.read_text(), yaml.BaseLoader)
    return {each.pop("name"): each for each in document.get("parameters", [])}


def describe(released, template):
    new = declarations(template)
    passed = [name for name, each in declarations(released).items() if "default" not in each]
    facts = {"newly required": " ".join(name for name, each in new.items()
                                        if "default" not in each and name not in passed)}
    for name, each in new.items():
        facts[name] = {"type": each["type"], "limited to": each.get("values")}
        if "default" in each:
            # As text, since an object that gains a key is another default.
            facts[name]["default"] = json.dumps(each["default"], sort_keys=True)
    return facts


if __name__ == "__main__":
    old, today = map(Path, sys.argv[1:])
    names = [path.relative_to(old) for path in sorted(old.rglob("*.yml"))]
    print(json.dumps({str(name): describe(old / name, today / name)
                      for name in names if (today / name).exists()}))
