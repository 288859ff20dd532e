"""Judges each case against whichever peer is best at it, by samples that were taken with the cores alike far apart."""

from dataclasses import dataclass
from statistics import median, quantiles
from typing import NamedTuple

from libraries import FLOOR

LIKE = 1.3  # two bare lines are alike if neither is this many times the other
FEWEST_SAMPLES = 2
CONTENDER = 4  # a peer that is this many times slower than the best would not win at another distance either


class Sample(NamedTuple):
    nanoseconds: float
    line: float  # 0 if the cores moved meanwhile, or there is but one


Samples = dict[str, list[Sample]]  # by library, or by case


@dataclass(frozen=True)
class Result:
    contest: str
    weft: str
    case: str
    line: float  # 0 if the libraries had no distance in common, and all samples count
    nanoseconds: float
    best_peer: str
    peers: dict[str, float]
    ratio: float
    least_ratio: float  # these two set one's lower quartile against the other's upper
    most_ratio: float
    floor: float | None


def is_weft(name: str) -> bool:
    return name.startswith("Weft")


def times_beside(line: float, samples: list[Sample]) -> list[float]:
    return [sample.nanoseconds for sample in samples if not line or line / LIKE <= sample.line <= line * LIKE]


def contenders(by_library: Samples) -> Samples:
    times = {name: median(times_beside(0, samples)) for name, samples in by_library.items() if not is_weft(name)}
    return {
        name: samples
        for name, samples in by_library.items()
        if is_weft(name) or times[name] <= CONTENDER * min(times.values())
    }


def commonest_line(by_library: Samples) -> tuple[float, list[str]]:
    """The distance between the cores at which most contenders have samples, and those that have too few there."""
    rivals = contenders(by_library)
    lines = sorted({round(sample.line) for samples in rivals.values() for sample in samples if sample.line})

    def short_of(line: float) -> list[str]:
        return [name for name, samples in rivals.items() if len(times_beside(line, samples)) < FEWEST_SAMPLES]

    line = max(
        lines,
        default=0,
        key=lambda line: (-len(short_of(line)), sum(len(times_beside(line, each)) for each in rivals.values())),
    )
    return line, short_of(line)


def samples_of(case: str, collected: dict[str, Samples]) -> Samples:
    return {name: cases[case] for name, cases in collected.items() if cases.get(case) and name != FLOOR}


def floor_time(case: str, line: float, collected: dict[str, Samples]) -> float | None:
    times = times_beside(line, collected.get(FLOOR, {}).get(case, []))
    return median(times) if times else None


def judge(contest: str, case: str, collected: dict[str, Samples]) -> list[Result]:
    everyone = samples_of(case, collected)
    rivals = {name: samples for name, samples in everyone.items() if not is_weft(name)}
    results = []
    for name in (name for name in everyone if is_weft(name) and rivals):
        by_library = rivals | {name: everyone[name]}
        line, lacking = commonest_line(by_library)
        line = 0 if lacking else line
        times = {each: times_beside(line, samples) or times_beside(0, samples) for each, samples in by_library.items()}
        peers = {peer: median(times[peer]) for peer in rivals}
        best = min(peers, key=lambda peer: peers[peer])
        theirs, ours = (quantiles(2 * times[each], method="inclusive") for each in (best, name))
        results.append(
            Result(
                contest,
                name,
                case,
                line,
                ours[1],
                best,
                peers,
                theirs[1] / ours[1],
                theirs[0] / ours[2],
                theirs[2] / ours[0],
                floor_time(case, line, collected),
            )
        )
    return results
