"""How to build and launch weft-bench for each MPI. Each runs with its defaults; the benchmark pins itself."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft"
SOURCES = sorted(str(path) for path in Path(__file__).parent.glob("*.c"))


@dataclass(frozen=True)
class Library:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    lacks: frozenset[str] = frozenset()  # cases that it cannot run
    is_bare: bool = False  # it runs the copies that use no MPI, and nothing else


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


def weft(build: Path, name: str, processes: int, threads: int = 1, **environment: str) -> Library:
    return Library(
        name,
        [
            str(build / "bin/mpiexec"),
            "--bind-to",
            "none",
            "-n",
            str(processes),
            str(build / "bin/weft-bench"),
            "--threads",
            str(threads),
        ],
        environment,
    )


def bare(build: Path) -> Library:
    return Library("Bare copy", weft(build, "", 1, 2).command, is_bare=True)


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
    )


def mpich(build: Path, name: str, processes: int, **environment: str) -> Library:
    return Library(
        name, [str(PEERS / "mpich/bin/mpiexec"), "-n", str(processes), str(build / "peers/mpich")], environment
    )


def mpich_threads(build: Path, threads: int) -> Library:
    command = [*mpich(build, "", 1).command, "--threads", str(threads)]
    return Library(
        "MPICH threads",
        command,
        lacks=frozenset({"bcast", "reduce", "reduce-first", "scan", "iallreduce", "put-get", "fetch-add"}),
    )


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
