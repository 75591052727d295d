#!/usr/bin/env python3
"""Runs healthy scenarios in the local lab, and keeps the logs of each that does not pass.

Exit 1 if a run fails for any reason but a fault listed in library_faults.json, or if more than one
in ten is inconclusive.
"""

import collections
import sys

import healthy
import trials

OUTCOMES = ["pass", "inconclusive", "library fault", "false alarm"]


class FalseAlarms(trials.Campaign):
    routine = ("pass",)

    def draw(self, number):
        cases = [case for case in healthy.CASES if healthy.label(case) in self.options.case]
        return healthy.draw(f"healthy {self.options.seed}/{number}", self.options.ucx, self.build,
                            cases)

    def assess(self, plan, folder, verdict):
        stopped_in_vain = "a failure that this analysis does not find" in verdict["reason"]
        if verdict["verdict"] in ("pass", "inconclusive") and not stopped_in_vain:
            return {"outcome": verdict["verdict"]}
        known = verdict["verdict"] == "fail" and trials.library_fault(verdict)
        if known and all(finding["check"] in known["brings"] or finding["outcome"] != "fail"
                         for finding in verdict["findings"][1:]):
            return {"outcome": "library fault", "library_fault": known["id"]}
        return {"outcome": "false alarm"}

    def print_table(self):
        rows = collections.defaultdict(collections.Counter)
        for result in self.results:
            for label in result["labels"] + ["full-speed"] * result["full_speed"]:
                rows[label][result["outcome"]] += 1
        print(f"\n{'':18}" + "".join(f"{outcome:>15}" for outcome in OUTCOMES))
        for label, row in sorted(rows.items()):
            print(f"{label:18}" + "".join(f"{row[outcome]:15}" for outcome in OUTCOMES))


def main():
    names = list(dict.fromkeys(map(healthy.label, healthy.CASES)))
    parser = trials.option_parser(__doc__)
    parser.add_argument("--case", nargs="+", choices=names, default=names, metavar="NAME",
                        help=f"only these of: {', '.join(names)}")
    options = parser.parse_args()
    campaign = FalseAlarms("false-alarms", options)
    campaign.run(options.run or range(1, options.count + 1), lambda: sys.maxsize)

    results = campaign.results
    passed, inconclusive, library, alarms = map(campaign.count, OUTCOMES)
    campaign.print_table()
    print(f"{len(results)} runs, {sum(r['faults'] for r in results)} faults, "
          f"{sum(r['full_speed'] for r in results)} runs at full speed: {passed} passed, "
          f"{inconclusive} inconclusive, {library} library faults, {alarms} false alarms")
    print(f"Results, and the logs of each run that did not pass: {campaign.folder}")
    return int(alarms > 0 or inconclusive > len(results) / 10)


if __name__ == "__main__":
    sys.exit(main())
