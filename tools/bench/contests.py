"""Which cases are run on which libraries, and how the results are summed up."""

import os
import random
from dataclasses import dataclass, replace
from pathlib import Path

import libraries
from libraries import Library

TWELVE = [
    "latency:8",
    "latency:4096",
    "latency:65536",
    "latency:4194304",
    "stream:8",
    "strided:8192",
    "barrier",
    "allreduce:8",
    "allreduce:1048576",
    "iallreduce:8",
    "put-get:8",
    "fetch-add",
]
FIVE = ["latency:8", "latency:65536", "latency:4194304", "stream:8", "allreduce:8"]
FILES = [f"{way}-{layout}:16777216" for layout in ("array", "columns", "whole") for way in ("write", "read")]
HALOS = ["halo", *(f"halo-{form}" for form in ("strided", "subarray", "persistent", "partitioned", "neighbor"))]
WITH_BLOCKS = ["scatter", "gather", "gatherv", "allgather", "allgatherv", "alltoall", "alltoallv", "reduce-scatter"]
WHOLE_FILES = ["write-whole", "read-whole"]
PATTERNS = [
    *("latency", "probed", "stream"),
    *HALOS,
    *("bcast", "reduce", "reduce-first", "scan", "allreduce"),
    *WITH_BLOCKS,
    *("fence", "lock", "fence-alloc", "lock-alloc"),
    *WHOLE_FILES,
]
TCP_PATTERNS = ["latency", "halo", "halo-strided", "bcast", "reduce", "allreduce", "allgather", "alltoall"]
FORTRAN_PATTERNS = ["latency", "halo", "allreduce"]
BANDS = 10  # of sizes, from 16 B to 16 MiB; each ends at four times its start
LARGEST_VECTOR = 32 << 20  # of one rank, where it has a block for each
BULK = 4096  # the sweep is summed up apart below this size and from it on
WITH_FILES = {"Weft, 2 threads", "Weft, 2 processes", "Open MPI", "MPICH"}
NAMES = [
    "node",
    "crowded",
    "tcp",
    "files",
    "sweep-2",
    "sweep-8",
    "sweep-tcp",
    "sweep-interfaces",
    "crowded-64",
    "solver",
]


@dataclass(frozen=True)
class Contest:
    name: str
    cases: list[str]
    libraries: list[Library]
    rounds: int = 6
    samples: int = 10
    sample_milliseconds: int = 4


def pattern_of(case: str) -> str:
    return case.partition(":")[0]


def size_of(case: str) -> int:
    return int(case.partition(":")[2] or 0)


def drawn_sizes(seed: int) -> list[int]:
    """8 bytes, and whole words from each band, so that nothing can be tuned to the sizes."""
    draw = random.Random(seed)
    return [8, *(8 * int(2 * 4 ** (band + draw.random())) for band in range(BANDS))]


def sweep(patterns: list[str], ranks: int, sizes: list[int]) -> list[str]:
    return [
        f"{pattern}:{size}"
        for pattern in patterns
        for size in sizes
        if pattern not in WITH_BLOCKS or size * ranks <= LARGEST_VECTOR
    ]


def on_the_node(build: Path, ranks: int) -> list[Library]:
    has_core_each = ranks <= len(os.sched_getaffinity(0))  # MPICH's threads never yield
    return [
        libraries.weft(build, f"Weft, {ranks} threads", 1, ranks),
        libraries.weft(build, f"Weft, {ranks} processes", ranks),
        *libraries.peers_on_the_node(build, ranks),
        *([libraries.mpich_threads(build, ranks)] if has_core_each else []),
    ]


def on_many_ranks(build: Path, ranks: int) -> list[Library]:
    """Without the peers that never yield, which would take a time slice for each message."""
    yielding = [libraries.open_mpi(build, "Open MPI", ranks), libraries.intel(build, ranks)]
    return [libraries.weft(build, f"Weft, {ranks} threads", 1, ranks), *yielding]


def on_any_number_of_ranks(build: Path) -> list[Library]:
    """Unpinned, as a user would run them, so that each peer can show its best number."""
    cores = len(os.sched_getaffinity(0))
    wefts = [libraries.weft(build, f"Weft, {each * cores} threads", 1, each * cores) for each in (1, 8, 16)]
    peers = [libraries.mpich(build, f"MPICH, {cores}", cores)] + [
        replace(peer, name=f"{peer.name}, {each * cores}")
        for each in (1, 2, 4, 8)
        for peer in on_many_ranks(build, each * cores)[1:]
    ]
    return [replace(library, command=[*library.command, "--unpinned"]) for library in wefts + peers]


def standard_contests(build: Path, sizes: list[int]) -> list[Contest]:
    over_tcp = libraries.weft(build, "Weft, 2 processes over TCP", 2, WEFT_TRANSPORT="ucx")
    tcp = [over_tcp, *libraries.peers_over_tcp(build)]
    interfaces = [*libraries.weft_interfaces(build), *libraries.peers_on_the_node(build, 2)]
    return [
        Contest("node", TWELVE, on_the_node(build, 2)),
        Contest("crowded", ["barrier", "allreduce:8"], on_the_node(build, 8)),
        Contest("tcp", FIVE, tcp),
        Contest("files", FILES, [each for each in on_the_node(build, 2) if each.name in WITH_FILES], 2, 5, 30),
        Contest("sweep-2", sweep(PATTERNS, 2, sizes), [*on_the_node(build, 2), libraries.floor(build)], 2, 5, 1),
        Contest("sweep-8", sweep(PATTERNS, 8, sizes), on_the_node(build, 8), 2, 5, 2),
        Contest("sweep-tcp", sweep(TCP_PATTERNS, 2, sizes), [*tcp, libraries.tcp_floor(build)], 3, 5, 1),
        Contest("sweep-interfaces", sweep(FORTRAN_PATTERNS, 2, sizes), interfaces, 2, 5, 1),
        Contest("crowded-64", ["barrier", "allreduce:8"], on_many_ranks(build, 64), 2),
        Contest("solver", ["solver-uneven", "solver-even"], on_any_number_of_ranks(build), 2, 5, 20),
    ]
