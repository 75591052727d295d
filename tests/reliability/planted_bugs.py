#!/usr/bin/env python3
"""Plants each bug in turn in a random healthy scenario, until it has acted in --count runs.

A hit is a FAIL whose first finding is right for the bug. Exit 1 with fewer than 99% hits, or if
the bugs do not act.
"""

import collections
import sys

import bugs
import exposure
import trials

OUTCOMES = ["hit", "miss", "did not act", "library fault", "false alarm"]
LEAST_PERCENT = 99
MOST_TRIES = 5  # of a bug that never acts


class PlantedBugs(trials.Campaign):
    routine = ("hit", "did not act")

    def draw(self, number):
        chosen = [bug for bug in bugs.BUGS if bug.name in self.options.bug]
        return bugs.draw(chosen[(number - 1) % len(chosen)],
                         f"planted {self.options.seed}/{number}", self.options.ucx, self.build)

    def more_arguments(self, folder):
        """Not in scenario.json, so that repeating it leaves this run's proof alone."""
        return ["--set-string", f"env.SHIM_PROOF={folder.resolve()}/proof"]

    def assess(self, plan, folder, verdict):
        result = {"bug": plan.bug.name, "side": plan.side, "onset": plan.shim["AFTER"]}
        failed = verdict["verdict"] == "fail"
        if verdict["verdict"] == "none":
            return {**result, "outcome": "miss", "right": []}

        evidence = exposure.Evidence(plan, folder)
        right = evidence.proofs and plan.bug.rule(evidence)
        hit = failed and right and verdict["findings"][0]["check"] in right
        if failed and not hit and (known := trials.library_fault(verdict)):
            return {**result, "outcome": "library fault", "library_fault": known["id"]}
        if failed and not evidence.proofs:
            return {**result, "outcome": "false alarm"}
        if not right:
            return {**result, "outcome": "did not act"}
        struck = evidence.proofs[0]["t"]
        return {**result, "outcome": "hit" if hit else "miss", "right": sorted(right),
                "struck": round(struck - evidence.started, 3),
                "under_fault": bool(evidence.during(struck, struck))}

    def by_bug(self):
        rows = collections.defaultdict(collections.Counter)
        for result in sorted(self.results, key=lambda result: result["number"]):
            rows[result["bug"]][result["outcome"]] += 1
        return rows

    def print_table(self):
        print(f"\n{'':27}" + "".join(f"{outcome:>14}" for outcome in OUTCOMES) + "  found as")
        for bug, row in self.by_bug().items():
            checks = {r["check"] for r in self.results if (r["bug"], r["outcome"]) == (bug, "hit")}
            print(f"{bug:27}" + "".join(f"{row[outcome]:14}" for outcome in OUTCOMES),
                  "", ", ".join(sorted(checks)))
        for result in self.results:
            if result["outcome"] == "miss":
                print(f"Miss {result['number']}, {result['bug']}: {self.describe(result)}; "
                      f"right: {', '.join(result['right']) or 'a verdict'}")


def main():
    names = [bug.name for bug in bugs.BUGS]
    parser = trials.option_parser(__doc__)
    parser.add_argument("--bug", nargs="+", choices=names, default=names, metavar="NAME",
                        help=f"only these of: {', '.join(names)}")
    options = parser.parse_args()
    campaign = PlantedBugs("planted-bugs", options)
    wanted = len(options.run) if options.run else options.count
    campaign.run(options.run or range(1, 2 * wanted + MOST_TRIES),
                 lambda: wanted - campaign.count("hit", "miss"))

    hits, misses, idle, library, alarms = map(campaign.count, OUTCOMES)
    never = [bug for bug, row in campaign.by_bug().items()
             if row["did not act"] >= MOST_TRIES and not row["hit"] + row["miss"]]
    campaign.print_table()
    if never:
        print(f"Never acted: {', '.join(never)}")
    print(f"The bug acted in {hits + misses} of {len(campaign.results)} runs: {hits} hits, "
          f"{misses} misses. In the others: {idle} did not act, {library} library faults, "
          f"{alarms} false alarms")
    print(f"Results, and the logs of each miss: {campaign.folder}")
    return int(100 * hits < LEAST_PERCENT * wanted or bool(never))


if __name__ == "__main__":
    sys.exit(main())
