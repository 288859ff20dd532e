"""Results as tables, a bar chart and a heat map."""

from math import log2, nan
from pathlib import Path
from statistics import geometric_mean
from types import ModuleType

from contests import BULK, pattern_of, size_of
from verdicts import Result

NEAR_FLOOR = 1.1


def is_sweep(result: Result) -> bool:
    return result.contest.startswith("sweep")


def by_weft(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: "processes" in result.weft):
        groups.setdefault(result.weft, []).append(result)
    return groups


def size_name(size: int) -> str:
    unit = max(unit for unit in range(3) if size >= 1024**unit) if size else 0
    return f"{size / 1024**unit:.{4 if size / 1024**unit >= 1000 else 3}g}{['', 'K', 'M'][unit]}"


def is_at_floor(result: Result) -> bool:
    return result.floor is not None and result.nanoseconds <= NEAR_FLOOR * result.floor


def summary(rows: list[Result]) -> str:
    lowest = min(rows, key=lambda row: row.ratio)
    return f"geometric mean {geometric_mean(row.ratio for row in rows):.2f}, lowest {lowest.ratio:.2f} ({lowest.case})"


def floor_summary(rows: list[Result]) -> str:
    """Empty where no floors were timed."""
    limits = [row.peers[row.best_peer] / min(row.floor, row.nanoseconds) for row in rows if row.floor]
    if not limits:
        return ""
    at_floor = sum(map(is_at_floor, rows))
    return f"; {at_floor} of {len(limits)} at their floors, where all would give {geometric_mean(limits):.2f}"


def surface(rows: list[Result]) -> tuple[list[int], dict[str, dict[int, Result]]]:
    """The sizes, and each pattern's results by size."""
    patterns: dict[str, dict[int, Result]] = {}
    for row in rows:
        patterns.setdefault(pattern_of(row.case), {})[size_of(row.case)] = row
    return sorted({size_of(row.case) for row in rows}), patterns


def cell(result: Result) -> str:
    return f"{result.ratio:.{2 if result.ratio < 99 else 0}f}{'*' if is_at_floor(result) else ' '}"


def print_list(name: str, rows: list[Result]) -> None:
    print(
        f"\n{name:28}{'line':>6}{'Weft ns':>14}{'best ns':>14}  {'best peer':18}"
        f"{'ratio':>6}  {'spread':14}{'floor ns':>12}"
    )
    for row in rows:
        print(
            f"  {row.case:26}{row.line:6.0f}{row.nanoseconds:14,.1f}{row.peers[row.best_peer]:14,.1f}"
            f"  {row.best_peer:18}"
            f"{row.ratio:6.2f}  {row.least_ratio:.2f} to {row.most_ratio:.2f}"
            + (f"{row.floor:14,.1f}" if row.floor else "")
        )
    print(f"  {summary(rows)}")


def print_surface(name: str, rows: list[Result]) -> None:
    sizes, patterns = surface(rows)
    print(f"\n{name:26}" + "".join(f"{size_name(size):>6} " for size in sizes))
    for pattern, results in patterns.items():
        print(f"  {pattern:24}" + "".join(f"{cell(results[size]) if size in results else '':>7}" for size in sizes))
    for title, is_bulk in [("below", False), ("from", True)]:
        if part := [row for row in rows if (size_of(row.case) >= BULK) == is_bulk]:
            print(f"  {title} {size_name(BULK)}: {summary(part)}{floor_summary(part)}")
    print(f"  all: {summary(rows)}{floor_summary(rows)}")
    if any(map(is_at_floor, rows)):
        print("  * within a tenth of its floor, or faster")
    if unlike := sum(not row.line for row in rows):
        print(f"  in {unlike} of {len(rows)} cases the libraries had no distance between the cores in common")


def print_tables(results: list[Result], with_times: bool) -> None:
    for contest in dict.fromkeys(result.contest for result in results):
        for name, rows in by_weft([result for result in results if result.contest == contest]).items():
            (print_surface if is_sweep(rows[0]) and not with_times else print_list)(name, rows)


def plotter() -> ModuleType:
    import matplotlib  # slow to load, and --help has no need of it

    matplotlib.use("svg")
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "weft"})
    module: ModuleType = pyplot  # mypy sees no type where Matplotlib is not installed
    return module


def draw_chart(results: list[Result], path: Path) -> None:
    groups = by_weft(results)
    figure, panels = plotter().subplots(
        len(groups),
        sharex=True,
        squeeze=False,
        figsize=(8, 0.24 * len(results) + 0.6 * len(groups) + 0.6),
        height_ratios=[len(rows) for rows in groups.values()],
        layout="constrained",
    )
    for panel, (name, rows) in zip(panels[:, 0], groups.items(), strict=True):
        spread = [[row.ratio - row.least_ratio for row in rows], [row.most_ratio - row.ratio for row in rows]]
        panel.barh(
            [row.case for row in rows],
            [row.ratio for row in rows],
            xerr=spread,
            color=["tab:blue" if row.ratio >= 1 else "tab:red" for row in rows],
        )
        panel.axvline(1, color="black", linewidth=0.8)
        panel.invert_yaxis()
        panel.set_title(name, loc="left")
    panels[-1, 0].set_xscale("log", base=2)
    panels[-1, 0].xaxis.set_major_formatter("{x:g}")
    panels[-1, 0].set_xlim(left=0.5)
    panels[-1, 0].set_xlabel("The best peer's time over Weft's (above 1, Weft is faster)")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_heat_map(results: list[Result], path: Path) -> None:
    groups = dict(sorted(by_weft(results).items()))
    heights = [len(surface(rows)[1]) + 3 for rows in groups.values()]
    figure, panels = plotter().subplots(
        len(groups), squeeze=False, figsize=(8, 0.2 * sum(heights)), height_ratios=heights, layout="constrained"
    )
    for panel, (name, rows) in zip(panels[:, 0], groups.items(), strict=True):
        sizes, patterns = surface(rows)
        panel.pcolormesh(
            [[log2(row[size].ratio) if size in row else nan for size in sizes] for row in patterns.values()],
            cmap="RdBu",
            vmin=-3,
            vmax=3,
        )
        for y, row in enumerate(patterns.values()):
            for size, result in row.items():
                panel.text(
                    sizes.index(size) + 0.5,
                    y + 0.5,
                    cell(result).strip(),
                    ha="center",
                    va="center",
                    size=8,
                    color="white" if abs(log2(result.ratio)) > 1.8 else "black",
                )
        panel.set_xticks([x + 0.5 for x in range(len(sizes))], [size_name(size) for size in sizes])
        panel.set_yticks([y + 0.5 for y in range(len(patterns))], list(patterns))
        panel.invert_yaxis()
        panel.set_title(name, loc="left")
    panels[-1, 0].set_xlabel(
        "Bytes. Each cell is the best peer's time over Weft's: blue where Weft is faster. * is at its floor."
    )
    figure.savefig(path, metadata={"Date": None, "Creator": None})
