"""Writes the sources of the Fortran bindings, and of the library for MPICH's ABI, into a folder."""
import argparse
from pathlib import Path

import modules
import wrappers
from table import read_calls

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NOTICE = "Generated from tools/bindings/calls.table."


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    calls = read_calls(HERE / "calls.table")
    header = (ROOT / "include/mpi.h").read_text() + (ROOT / "include/mpix.h").read_text()
    constants = modules.read_constants(header)
    for_mpich = [call for call in calls if not call.is_extension and "callback" not in call.flags]
    targets = [call.full_name for call in for_mpich if "removed" not in call.flags]
    targets += [f"MPI_Comm_{way}int" for way in ("to", "from")] + ["MPI_Request_toint"]

    c_head = f'/* {NOTICE} */\n#include "bindings/adapted.h"\n#include "bindings/fortran.h"\n'
    files = {
        "fortran_calls.c": c_head + '#include "bindings/sections.h"\n' + "".join(wrappers.write_fortran(call, True) for call in calls if call.has_fortran),
        "mpich_calls.c": c_head + "".join(wrappers.write_for_mpich(call) for call in for_mpich),
        "targets.h": f"/* {NOTICE} */\n#define FOR_EACH_TARGET(X) {' '.join(f'X(P{name})' for name in targets)}\n"
                     + "".join(f"#define {name} (*targets.P{name})\n" for name in targets),
        "mpif.h": f"! {NOTICE}\n" + modules.write_header([each for each in constants if each.name.startswith("MPI_")], header, calls),
        "modules.f90": f"! {NOTICE}\n" + modules.write_modules(constants, header, calls, (ROOT / "lib/bindings/language.f90").read_text()),
    }
    for name, text in files.items():
        write_if_changed(folder / name, text)


if __name__ == "__main__":
    main()
