"""Runs weft-bench on Weft and its peers in turn, and judges each case against whichever peer is best at it."""
import argparse
import json
import os
import random
import re
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median, quantiles

import libraries
from libraries import Library

LOOPBACK = {"UCX_NET_DEVICES": "lo", "OMPI_MCA_btl_tcp_if_include": "lo", "FI_TCP_IFACE": "lo"}
TWELVE = ["latency:8", "latency:4096", "latency:65536", "latency:4194304", "stream:8", "strided:8192", "barrier",
          "allreduce:8", "allreduce:1048576", "iallreduce:8", "put-get:8", "fetch-add"]
LIKE = 1.3  # two bare lines are alike if neither is this many times the other
FEWEST_SAMPLES = 5
TIME_OUT_SECONDS = 120


@dataclass(frozen=True)
class Contest:
    name: str
    cases: list[str]
    libraries: list[Library]


@dataclass(frozen=True)
class Sample:
    nanoseconds: float
    line: float  # 0 where ranks outnumber cores


@dataclass(frozen=True)
class Result:
    contest: str
    weft: str
    case: str
    line: float
    nanoseconds: float
    best_peer: str
    peers: dict[str, float]
    ratio: float
    least_ratio: float  # these two set one's lower quartile against the other's upper
    most_ratio: float


Samples = dict[str, list[Sample]]


def contests(build: Path) -> list[Contest]:
    return [
        Contest("node", TWELVE, [libraries.weft(build, "Weft, 2 threads", 1, 2), libraries.weft(build, "Weft, 2 processes", 2),
                                 *libraries.peers_on_the_node(build, 2), libraries.mpich_threads(build, 2)]),
        Contest("crowded", ["barrier", "allreduce:8"],
                [libraries.weft(build, "Weft, 8 threads", 1, 8), *libraries.peers_on_the_node(build, 8)]),
        Contest("tcp", ["latency:8", "latency:65536", "latency:4194304", "stream:8", "allreduce:8"],
                [libraries.weft(build, "Weft, 2 processes over TCP", 2, WEFT_TRANSPORT="ucx"), *libraries.peers_over_tcp(build)]),
    ]


def run(library: Library, cases: list[str], samples: int) -> Samples:
    """Keeps the samples during which the cores stayed as far apart as they were."""
    chosen = [case for case in cases if case.partition(":")[0] not in library.lacks]
    found: Samples = {case: [] for case in chosen}
    if not chosen:
        return found
    job = subprocess.run(["timeout", "--kill-after=5", str(TIME_OUT_SECONDS), *library.command, "--raw", "--samples", str(samples), *chosen],
                         env=os.environ | LOOPBACK | library.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    rows = [line.split("\t")[3:] for line in job.stdout.splitlines() if line.startswith("sample\t")]
    if len(rows) != samples * len(chosen):
        sys.exit(f"compare: {library.name} gave {len(rows)} of {samples * len(chosen)} samples "
                 f"and the status {job.returncode}:\n{job.stderr[-2000:]}")
    for index, row in enumerate(rows):
        nanoseconds, before, after = map(float, row)
        if max(before, after) <= LIKE * min(before, after):
            found[chosen[index // samples]].append(Sample(nanoseconds, (before + after) / 2))
    return found


def collect(contest: Contest, rounds: int, samples: int) -> dict[str, Samples]:
    collected: dict[str, Samples] = {library.name: {} for library in contest.libraries}
    for round_number in range(1, 3 * rounds + 1):
        if round_number > rounds and all(has_like_samples(case, collected) for case in contest.cases):
            break
        for library in random.Random(round_number).sample(contest.libraries, len(contest.libraries)):
            progress = f"{contest.name}: round {round_number} of {rounds}: {library.name}"
            print(f"{progress:70}", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr)
            for case, found in run(library, contest.cases, samples).items():
                collected[library.name].setdefault(case, []).extend(found)
    return collected


def times_beside(line: float, samples: list[Sample]) -> list[float]:
    return [sample.nanoseconds for sample in samples if line / LIKE <= sample.line <= line * LIKE]


def commonest_line(by_library: Samples) -> float:
    """The distance between the cores at which the library with the fewest samples has the most."""
    lines = {round(sample.line) for samples in by_library.values() for sample in samples}
    return max(sorted(lines), default=0, key=lambda line: min(len(times_beside(line, samples)) for samples in by_library.values()))


def samples_of(case: str, collected: dict[str, Samples]) -> Samples:
    return {name: cases[case] for name, cases in collected.items() if case in cases}


def has_like_samples(case: str, collected: dict[str, Samples]) -> bool:
    by_library = samples_of(case, collected)
    line = commonest_line(by_library)
    return all(len(times_beside(line, samples)) >= FEWEST_SAMPLES for samples in by_library.values())


def judge(contest: Contest, case: str, collected: dict[str, Samples]) -> list[Result]:
    if not has_like_samples(case, collected):
        sys.exit(f"compare: too few samples of {case} at one distance between the cores; give more --rounds")
    by_library = samples_of(case, collected)
    line = commonest_line(by_library)
    times = {name: times_beside(line, samples) for name, samples in by_library.items()}
    peers = {library.name: median(times[library.name]) for library in contest.libraries if not library.is_weft and library.name in times}
    best = min(peers, key=lambda name: peers[name])
    theirs = quantiles(times[best])
    results = []
    for name in (library.name for library in contest.libraries if library.is_weft):
        ours = quantiles(times[name])
        lines = [sample.line for sample in by_library[name] if line / LIKE <= sample.line <= line * LIKE]
        results.append(Result(contest.name, name, case, median(lines), ours[1], best, peers, theirs[1] / ours[1],
                              theirs[0] / ours[2], theirs[2] / ours[0]))
    return results


def by_weft(results: list[Result]) -> dict[str, list[Result]]:
    return {name: [result for result in results if result.weft == name] for name in dict.fromkeys(result.weft for result in results)}


def print_tables(results: list[Result]) -> None:
    for name, rows in by_weft(results).items():
        print(f"\n{name:28}{'line':>6}{'Weft ns':>12}{'best ns':>12}  {'best peer':18}{'ratio':>6}  spread")
        for row in rows:
            print(f"  {row.case:26}{row.line:6.0f}{row.nanoseconds:12,.1f}{row.peers[row.best_peer]:12,.1f}  {row.best_peer:18}"
                  f"{row.ratio:6.2f}  {row.least_ratio:.2f} to {row.most_ratio:.2f}")
        ratios = [row.ratio for row in rows]
        print(f"  geometric mean {geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}")


def draw_chart(results: list[Result], path: Path) -> None:
    import matplotlib  # slow to load, and --help has no need of it
    matplotlib.use("svg")
    from matplotlib import pyplot
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "weft"})
    groups = by_weft(results)
    figure, panels = pyplot.subplots(len(groups), sharex=True, squeeze=False, figsize=(8, 0.24 * len(results) + 0.6 * len(groups) + 0.6),
                                     height_ratios=[len(rows) for rows in groups.values()], layout="constrained")
    for panel, (name, rows) in zip(panels[:, 0], groups.items()):
        spread = [[row.ratio - row.least_ratio for row in rows], [row.most_ratio - row.ratio for row in rows]]
        panel.barh([row.case for row in rows], [row.ratio for row in rows], xerr=spread,
                   color=["tab:blue" if row.ratio >= 1 else "tab:red" for row in rows])
        panel.axvline(1, color="black", linewidth=0.8)
        panel.invert_yaxis()
        panel.set_title(name, loc="left")
    panels[-1, 0].set_xscale("log", base=2)
    panels[-1, 0].xaxis.set_major_formatter("{x:g}")
    panels[-1, 0].set_xlim(left=0.5)
    panels[-1, 0].set_xlabel("The best peer's time over Weft's (above 1, Weft is faster)")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/compare", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--contest", action="append", type=str.lower, choices=["node", "crowded", "tcp"], help="run only this one")
    parser.add_argument("--rounds", type=int, choices=range(1, 101), metavar="N", default=6, help="launches of each library (6)")
    parser.add_argument("--samples", type=int, choices=range(1, 1001), metavar="N", default=10, help="of each case in each launch (10)")
    parser.add_argument("cases", nargs="*", metavar="CASE[:BYTES]", help="cases of weft-bench, one size each, in place of the standard ones")
    arguments = parser.parse_args()
    build: Path = arguments.build.resolve()
    libraries.build_for_peers(build)
    results: list[Result] = []
    for standard in contests(build):
        if arguments.contest and standard.name not in arguments.contest:
            continue
        contest = Contest(standard.name, arguments.cases or standard.cases, standard.libraries)
        collected = collect(contest, arguments.rounds, arguments.samples)
        results += [result for case in contest.cases for result in judge(contest, case, collected)]
    print_tables(results)
    processors = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    report = {"processors": processors, "results": [asdict(result) for result in results]}
    (build / "comparison.json").write_text(json.dumps(report, indent=2) + "\n")
    draw_chart(results, build / "comparison.svg")
    print(f"\nWrote {build / 'comparison.json'} and {build / 'comparison.svg'}")


if __name__ == "__main__":
    main()
