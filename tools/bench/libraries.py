"""How to build and launch weft-bench for each MPI. Each runs with its defaults; the benchmark pins itself."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft"
SOURCES = sorted(str(path) for path in Path(__file__).parent.glob("*.c"))

FLOOR = "Floor"


@dataclass(frozen=True)
class Library:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    only: frozenset[str] = frozenset()  # the patterns that it can run, unless that is all
    fails_from: dict[str, int] = field(default_factory=dict)  # by pattern, the size at which it crashes or hangs


def build_for_peers(build: Path) -> None:
    """Intel's runtime package has no header, and takes MPICH's."""
    (build / "peers").mkdir(exist_ok=True)
    for peer, header, flags in [
        ("openmpi", "openmpi", []),
        ("mpich", "mpich", ["-DBENCH_THREADCOMM"]),
        ("intel", "mpich", []),
    ]:
        library = PEERS / peer / "lib"
        program = build / "peers" / peer
        if program.exists() and all(
            path.stat().st_mtime < program.stat().st_mtime for path in Path(__file__).parent.glob("*.[ch]")
        ):
            continue
        soname = "libmpi.so.40" if peer == "openmpi" else "libmpi.so.12"
        subprocess.run(
            [
                "gcc",
                "-O2",
                "-w",
                "-D_GNU_SOURCE",
                "-fopenmp",
                *flags,
                f"-I{PEERS / header / 'include'}",
                *SOURCES,
                str(library / soname),
                f"-Wl,-rpath,{library}",
                "-Wl,--allow-shlib-undefined",
                "-o",
                str(program),
            ],
            check=True,
        )


def on_weft(build: Path, processes: int, program: str, *options: str) -> list[str]:
    return [str(build / "bin/mpiexec"), "--bind-to", "none", "-n", str(processes), *options, str(build / program)]


def weft(build: Path, name: str, processes: int, threads: int = 1, **environment: str) -> Library:
    return Library(name, [*on_weft(build, processes, "bin/weft-bench"), "--threads", str(threads)], environment)


def weft_interfaces(build: Path) -> list[Library]:
    return [
        Library("Weft, C", on_weft(build, 2, "bin/weft-bench")),
        Library("Weft, mpi_f08", on_weft(build, 2, "bin/weft-bench-f08")),
        Library("Weft, MPICH's ABI", on_weft(build, 2, "peers/mpich")),
        Library("Weft, Open MPI's ABI", on_weft(build, 2, "peers/openmpi")),
        Library("Weft, the loader", on_weft(build, 2, "bin/weft-bench", "-ranks-per-process", "2")),
    ]


def floor(build: Path) -> Library:
    return Library(FLOOR, [*weft(build, "", 1, 2).command, "--floor"])


def tcp_floor(build: Path) -> Library:
    return Library(FLOOR, [*weft(build, "", 2).command, "--tcp-floor"])


def open_mpi(build: Path, name: str, processes: int, **environment: str) -> Library:
    crowding = ["--map-by", ":OVERSUBSCRIBE"] if processes > len(os.sched_getaffinity(0)) else []
    return Library(
        name,
        [
            str(PEERS / "openmpi/bin/mpirun"),
            "--allow-run-as-root",
            "--bind-to",
            "none",
            *crowding,
            "-n",
            str(processes),
            str(build / "peers/openmpi"),
        ],
        environment,
        fails_from={"halo-partitioned": 0},
    )


def mpich(build: Path, name: str, processes: int, **environment: str) -> Library:
    return Library(
        name, [str(PEERS / "mpich/bin/mpiexec"), "-n", str(processes), str(build / "peers/mpich")], environment
    )


def mpich_threads(build: Path, threads: int) -> Library:
    command = [*mpich(build, "", 1).command, "--threads", str(threads)]
    messages = ["latency", "stream", "strided", "halo", "halo-strided", "halo-subarray"]
    collectives = ["barrier", "allreduce", "allgather", "allgatherv", "alltoall", "alltoallv", "reduce-scatter"]
    return Library("MPICH threads", command, only=frozenset(messages + collectives))


def intel(build: Path, processes: int) -> Library:
    root = PEERS / "intel"
    return Library(
        "Intel MPI",
        [
            str(root / "bin/mpiexec.hydra"),
            "-bootstrap",
            "fork",
            "-localhost",
            "127.0.0.1",
            "-n",
            str(processes),
            str(build / "peers/intel"),
        ],
        {"I_MPI_ROOT": str(root), "I_MPI_PIN": "off", "PATH": f"{root / 'bin'}:{os.environ['PATH']}"},
    )


ON_UCX = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_osc": "ucx",
    "OMPI_MCA_opal_common_ucx_tls": "any",
    "OMPI_MCA_opal_common_ucx_devices": "any",
}


def peers_on_the_node(build: Path, ranks: int) -> list[Library]:
    return [
        open_mpi(build, "Open MPI", ranks),
        open_mpi(build, "Open MPI on UCX", ranks, **ON_UCX),
        mpich(build, "MPICH", ranks),
        intel(build, ranks),
    ]


def peers_over_tcp(build: Path) -> list[Library]:
    return [
        open_mpi(build, "Open MPI", 2, OMPI_MCA_pml="ob1", OMPI_MCA_btl="tcp,self"),
        open_mpi(build, "Open MPI on UCX", 2, UCX_TLS="tcp,self", **ON_UCX),
        mpich(build, "MPICH", 2, MPIR_CVAR_NOLOCAL="1", UCX_TLS="tcp,self", FI_PROVIDER="tcp"),
    ]
