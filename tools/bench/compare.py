"""Runs weft-bench on Weft and its peers in turn, and judges each case against whichever peer is best at it.
The latest samples of each case are kept, so a slice or one library can be run again by itself."""

import argparse
import json
import random
import re
import signal
import sys
from dataclasses import asdict, replace
from pathlib import Path

import libraries
import reports
from contests import NAMES, PATTERNS, Contest, drawn_sizes, pattern_of, size_of, standard_contests
from job import CASE_SECONDS, Job, JobError
from libraries import FLOOR, Library
from verdicts import Result, Sample, Samples, commonest_line, is_weft, judge, samples_of

HOPELESS = 20  # a peer that is this many times slower than another at a pattern's smallest size skips the rest

Collected = dict[str, Samples]  # by library, and then by case


def can_run(library: Library, case: str) -> bool:
    pattern = pattern_of(case)
    is_known = not library.only or pattern in library.only
    return is_known and size_of(case) < library.fails_from.get(pattern, sys.maxsize)


def is_hopeless(library: Library, case: str, contest: Contest, collected: Collected) -> bool:
    """On shared cores, a peer that never yields takes a time slice for each message, and minutes for a sweep."""
    quickest = {
        name: min(samples).nanoseconds
        for name, samples in samples_of(f"{pattern_of(case)}:8", collected).items()
        if not is_weft(name)
    }
    is_far_behind = library.name in quickest and quickest[library.name] > HOPELESS * min(quickest.values())
    return contest.name == "sweep-8" and is_far_behind


def start(library: Library, contest: Contest) -> Job:
    return Job(library, contest, [case for case in contest.cases if can_run(library, case)])


def take_turn(library: Library, jobs: dict[str, Job], case: str, contest: Contest) -> list[Sample]:
    """A peer that fails is started again, and left out of that pattern's larger sizes."""
    try:
        return jobs[library.name].run(case)
    except JobError as error:
        if is_weft(library.name) or library.name == FLOOR:
            raise JobError(f"{library.name} failed in {case}:\n{error}") from error
    print(f"{library.name} fails or takes over {CASE_SECONDS} s in {case}, and is left out from there", file=sys.stderr)
    library.fails_from[pattern_of(case)] = size_of(case)
    jobs.pop(library.name).end(is_sound=False)
    if any(can_run(library, each) for each in contest.cases):
        jobs[library.name] = start(library, contest)
        jobs[library.name].await_start()
    return []


def run_round(contest: Contest, chosen: list[Library], collected: Collected, retries: int) -> None:
    """A case is tried again while a library has yet to see the cores as far apart as the others did."""
    jobs = {each.name: start(each, contest) for each in chosen if any(can_run(each, case) for case in contest.cases)}
    try:
        for job in jobs.values():
            job.await_start()
        for case in contest.cases:
            for _ in range(1 + retries):
                for library in random.sample(chosen, len(chosen)):
                    if can_run(library, case) and not is_hopeless(library, case, contest, collected):
                        collected[library.name].setdefault(case, []).extend(take_turn(library, jobs, case, contest))
                if not any(sample.line for found in samples_of(case, collected).values() for sample in found):
                    break
                if not commonest_line(samples_of(case, collected))[1]:
                    break
    finally:
        for job in jobs.values():
            job.end()


def collect(contest: Contest, chosen: list[Library], collected: Collected, retries: int) -> None:
    for library in chosen:
        collected[library.name] = {
            case: found for case, found in collected.get(library.name, {}).items() if case not in contest.cases
        }
    for number in range(1, contest.rounds + 1):
        print(f"{contest.name}: round {number} of {contest.rounds}", file=sys.stderr)
        try:
            run_round(contest, chosen, collected, retries)
        except JobError as error:
            sys.exit(f"compare: {error}")


def load(path: Path) -> dict[str, Collected]:
    kept = json.loads(path.read_text()) if path.exists() else {}
    return {
        contest: {
            name: {case: [Sample(*sample) for sample in samples] for case, samples in cases.items()}
            for name, cases in collected.items()
        }
        for contest, collected in kept.items()
    }


def choose_sizes(arguments: argparse.Namespace, last_seed: Path) -> list[int]:
    if arguments.sizes:
        return list(arguments.sizes)
    seed = arguments.seed
    if seed is None:
        uses_kept = (arguments.library or arguments.rounds == 0) and last_seed.exists()
        seed = int(last_seed.read_text()) if uses_kept else random.randrange(10000)
    last_seed.write_text(f"{seed}\n")
    print(f"The sizes are those of --seed {seed}")
    return drawn_sizes(seed)[:: 3 if arguments.quick else 1]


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
        choices=PATTERNS,
        metavar="NAME",
        help=f"run only this one: {', '.join(PATTERNS)}",
    )
    parser.add_argument(
        "--sizes",
        type=lambda text: [byte_count(each) for each in text.split(",")],
        metavar="BYTES,...",
        help="of the sweeps",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="draws the sizes (new, unless kept samples are used)")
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
        "--retries",
        type=int,
        choices=range(101),
        metavar="N",
        default=2,
        help="of a case in which the libraries saw the cores at different distances (2)",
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
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the jobs are ended
    build: Path = arguments.build.resolve()
    libraries.build_for_peers(build)
    kept = load(build / "samples.json")
    results: list[Result] = []
    for standard in standard_contests(build, choose_sizes(arguments, build / "samples.seed")):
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
            collect(contest, chosen, collected, arguments.retries)
            (build / "samples.json").write_text(json.dumps(kept))
        results += [result for case in cases for result in judge(contest.name, case, collected)]
    reports.print_tables(results, arguments.times)
    write_reports(results, build, not arguments.no_charts)


if __name__ == "__main__":
    main()
