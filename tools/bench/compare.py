"""Runs weft-bench on Weft and its peers in turn, and judges each case against whichever peer is best at it.
The latest samples of each case are kept, so a slice or one library can be run again by itself."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import libraries
import reports
from contests import BARE_WAYS, NAMES, PATTERNS, QUICK_SIZES, SIZES, Contest, pattern_of, standard_contests
from libraries import Library
from verdicts import LIKE, Result, Sample, Samples, commonest_line, judge, samples_of

LOOPBACK = {"UCX_NET_DEVICES": "lo", "OMPI_MCA_btl_tcp_if_include": "lo", "FI_TCP_IFACE": "lo"}
TIME_OUT_SECONDS = 600
HOPELESS = 20  # a peer that is this many times slower than another at a pattern's smallest size skips the rest

Collected = dict[str, Samples]  # by library, and then by case


def run(library: Library, cases: list[str], contest: Contest) -> Samples:
    chosen = [
        case
        for case in cases
        if pattern_of(case) not in library.lacks and (pattern_of(case) in BARE_WAYS) == library.is_bare
    ]
    if not chosen:
        return {}
    time_limit = ["timeout", "--kill-after=5", str(TIME_OUT_SECONDS)]
    options = ["--raw", "--samples", str(contest.samples), "--brief", str(contest.sample_milliseconds)]
    job = subprocess.run(
        [*time_limit, *library.command, *options, *chosen],
        env=os.environ | LOOPBACK | library.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    found: dict[tuple[str, str], list[Sample]] = {}
    for _, name, size, *figures in (
        line.split("\t") for line in job.stdout.splitlines() if line.startswith("sample\t")
    ):
        nanoseconds, before, after = map(float, figures)
        stayed = max(before, after) <= LIKE * min(before, after)
        found.setdefault((name, size), []).append(Sample(nanoseconds, (before + after) / 2 if stayed else 0))
    if len(found) != len(chosen):
        sys.exit(
            f"compare: {library.name} ran {len(found)} of {len(chosen)} cases "
            f"and gave the status {job.returncode}:\n{job.stderr[-2000:]}"
        )
    return dict(zip(chosen, found.values(), strict=True))


def is_hopeless(library: Library, case: str, collected: Collected) -> bool:
    """On shared cores, a peer that never yields takes a time slice for each message, and minutes for a sweep."""
    quickest = {
        name: min(samples).nanoseconds
        for name, samples in samples_of(f"{pattern_of(case)}:8", collected).items()
        if not name.startswith("Weft")
    }
    return library.name in quickest and quickest[library.name] > HOPELESS * min(quickest.values())


def collect(contest: Contest, chosen: list[Library], collected: Collected, extra_rounds: int) -> None:
    """Extra rounds are for the cases in which a library has yet to see the cores as far apart as the others did."""

    def take_turns(title: str, wanted: dict[str, list[str]]) -> None:
        for library in random.sample(chosen, len(chosen)):
            print(
                f"{f'{contest.name}: {title}: {library.name}':70}",
                end="\r" if sys.stderr.isatty() else "\n",
                file=sys.stderr,
            )
            cases = [case for case in wanted[library.name] if not is_hopeless(library, case, collected)]
            for case, found in run(library, cases, contest).items():
                collected[library.name].setdefault(case, []).extend(found)

    for library in chosen:
        collected[library.name] = {
            case: found for case, found in collected.get(library.name, {}).items() if case not in contest.cases
        }
    if contest.name == "sweep-8":
        smallest = list(dict.fromkeys(f"{pattern_of(case)}:8" for case in contest.cases))
        take_turns(
            "heats",
            {
                each.name: [
                    case for case in smallest if case not in collected[each.name] and not each.name.startswith("Weft")
                ]
                for each in chosen
            },
        )
    for number in range(1, contest.rounds + 1):
        take_turns(f"round {number} of {contest.rounds}", {library.name: contest.cases for library in chosen})
    for _ in range(extra_rounds):
        lacking = {case: commonest_line(samples_of(case, collected))[1] for case in contest.cases}
        take_turns(
            "extra round",
            {each.name: [case for case in contest.cases if each.name in lacking[case]] for each in chosen},
        )


def load(path: Path) -> dict[str, Collected]:
    kept = json.loads(path.read_text()) if path.exists() else {}
    return {
        contest: {
            name: {case: [Sample(*sample) for sample in samples] for case, samples in cases.items()}
            for name, cases in collected.items()
        }
        for contest, collected in kept.items()
    }


def byte_count(text: str) -> int:
    if not (match := re.fullmatch(r"\s*(\d+)\s*([km]?)(i?b)?\s*", text.lower())):
        raise argparse.ArgumentTypeError(f"{text!r} is no size, such as 8, 64K or 4M")
    return int(match[1]) << {"": 0, "k": 10, "m": 20}[match[2]]


def case_name(text: str) -> str:
    pattern, _, size = text.lower().partition(":")
    return f"{pattern}:{byte_count(size)}" if size else pattern


def read_command_line() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/compare", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--quick", action="store_true", help="one round, and four sizes in the sweeps")
    parser.add_argument("--contest", action="append", type=str.lower, choices=NAMES, help="run only this one")
    parser.add_argument(
        "--pattern",
        action="append",
        type=str.lower,
        choices=PATTERNS + BARE_WAYS,
        metavar="NAME",
        help=f"run only this one: {', '.join(PATTERNS + BARE_WAYS)}",
    )
    parser.add_argument(
        "--sizes",
        type=lambda text: [byte_count(each) for each in text.split(",")],
        metavar="BYTES,...",
        help="of the sweeps",
    )
    parser.add_argument(
        "--library",
        action="append",
        type=str.lower,
        metavar="TEXT",
        help="run only those with this in their name, against the kept samples of the others",
    )
    parser.add_argument(
        "--rounds",
        type=int,
        choices=range(101),
        metavar="N",
        help="launches of each library (6; 2 in a sweep); 0 only reports",
    )
    parser.add_argument(
        "--extra-rounds",
        type=int,
        choices=range(101),
        metavar="N",
        default=4,
        help="at most, for cases in which the libraries saw the cores at different distances (4)",
    )
    parser.add_argument(
        "--samples",
        type=int,
        choices=range(2, 1001),
        metavar="N",
        help="of each case in each launch (10; 5 in a sweep)",
    )
    parser.add_argument("--times", action="store_true", help="list the times of a sweep, and not just its ratios")
    parser.add_argument("--no-charts", action="store_true", help="leave out the pictures")
    parser.add_argument(
        "cases",
        nargs="*",
        type=case_name,
        metavar="CASE[:BYTES]",
        help="cases of weft-bench, one size each, in place of the standard ones",
    )
    return parser.parse_args()


def write_reports(results: list[Result], build: Path, with_charts: bool) -> None:
    processors = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    report = {"processors": processors, "results": [asdict(result) for result in results]}
    (build / "comparison.json").write_text(json.dumps(report, indent=2) + "\n")
    print(f"\nWrote {build / 'comparison.json'}")
    for draw, name, is_sweep in [
        (reports.draw_chart, "comparison.svg", False),
        (reports.draw_heat_map, "sweep.svg", True),
    ]:
        if with_charts and (rows := [result for result in results if reports.is_sweep(result) == is_sweep]):
            draw(rows, build / name)
            print(f"Wrote {build / name}")


def main() -> None:
    arguments = read_command_line()
    build: Path = arguments.build.resolve()
    libraries.build_for_peers(build)
    kept = load(build / "samples.json")
    results: list[Result] = []
    for standard in standard_contests(build, arguments.sizes or (QUICK_SIZES if arguments.quick else SIZES)):
        if standard.name not in (arguments.contest or (NAMES[:3] if arguments.cases else NAMES)):
            continue
        cases = [
            case
            for case in dict.fromkeys(arguments.cases or standard.cases)
            if not arguments.pattern or pattern_of(case) in arguments.pattern
        ]
        rounds = 1 if arguments.quick else standard.rounds
        if arguments.rounds is not None:
            rounds = arguments.rounds
        contest = replace(standard, cases=cases, rounds=rounds, samples=arguments.samples or standard.samples)
        chosen = [
            each for each in contest.libraries if any(text in each.name.lower() for text in arguments.library or [""])
        ]
        if not chosen:
            sys.exit(f"compare: --library fits none of {'; '.join(each.name for each in contest.libraries)}")
        collected = kept.setdefault(contest.name, {})
        if rounds:
            collect(contest, chosen, collected, arguments.extra_rounds)
            (build / "samples.json").write_text(json.dumps(kept))
        results += [result for case in cases for result in judge(contest.name, case, collected)]
    reports.print_tables(results, arguments.times)
    write_reports(results, build, not arguments.no_charts)


if __name__ == "__main__":
    main()
