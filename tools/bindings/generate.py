"""Writes the sources of the Fortran bindings, and of the libraries for other ABIs, into a folder."""

import argparse
from pathlib import Path

import module_symbols
import modules
import targets
import wrappers
from constants import read_constants, read_predefined_callbacks
from dialects import DIALECTS, Dialect
from table import Call, read_calls

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
NOTICE = "Generated from tools/bindings/calls.table."

# What the wrappers call, in lib/bindings/.
HEADERS = [
    "arguments",
    "attributes",
    "datatypes",
    "fortran",
    "fortran_texts",
    "generalized",
    "lengths",
    "relays",
    "representations",
]


def write(path: Path, lines: list[str]) -> None:
    """An unchanged file keeps its date, so that it is not compiled again."""
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def write_c(path: Path, headers: list[str], lines: list[str]) -> None:
    write(path, [f"/* {NOTICE} */", *(f'#include "{header}.h"' for header in headers), *lines])


def write_fortran(path: Path, lines: list[str]) -> None:
    write(path, [f"! {NOTICE}", *lines])


def contents_with_prefix(prefix: str, header: str, calls: list[Call], dialect: Dialect) -> modules.Contents:
    return modules.Contents(
        integer_bytes=8 if dialect.has_wide_integers else 4,
        constants=[constant for constant in read_constants(header) if constant.name.startswith(prefix)],
        callbacks=[name for name in read_predefined_callbacks(header) if name.startswith(prefix)],
        calls=[call for call in calls if call.name.startswith(prefix) and (call.is_callback or dialect.serves(call))],
    )


def generate_declarations(folder: Path, calls: list[Call], dialect: Dialect) -> None:
    """Fortran's, on the standard ABI. Programs for another bring their own."""
    header = (ROOT / "include/mpi.h").read_text() + (ROOT / "include/mpix.h").read_text()
    standard = contents_with_prefix("MPI_", header, calls, dialect)
    extensions = contents_with_prefix("MPIX_", header, calls, dialect)
    by_hand = (ROOT / "lib/bindings/language.f90").read_text()
    for name, binds_to_c in [("modules.f90", True), ("modules_before_12.f90", False)]:
        write_fortran(folder / name, modules.write_modules(standard, extensions, by_hand, binds_to_c))
    write_fortran(folder / "mpif.h", modules.write_header(standard, modules.sizeof_for_each_type()))
    write_fortran(folder / "wide-real/mpif.h", modules.write_header(standard, modules.SIZEOF_FOR_ANY_TYPE))
    exports = [wrappers.export(function, symbol) for symbol, function in modules.sizeof_symbols().items()]
    write_c(folder / "sizes.c", ["bindings/sizes"], exports)


def generate_library(folder: Path, calls: list[Call], dialect: Dialect) -> None:
    headers = [f"bindings/{header}" for header in HEADERS]
    if dialect.has_descriptors:
        headers += ["base/error", "bindings/sections"]
    if dialect.is_stand_in:
        write_c(folder / "modules.c", ["bindings/module_procedures"], module_symbols.BY_DIALECT[dialect.name]())
    else:
        generate_declarations(folder, calls, dialect)
        headers += ["bindings/c_descriptor", "bindings/extensions"]
    if dialect.has_wide_integers:
        headers.append("bindings/narrowing")
    write_c(folder / "calls.c", headers, wrappers.write_wrappers(calls, dialect))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    calls = read_calls(HERE / "calls.table")
    write_c(folder / "targets.h", [], targets.write_header(calls))
    write_c(folder / "targets.c", ["bindings/dialect"], targets.write_source(calls))
    for dialect in DIALECTS:
        generate_library(folder / dialect.name, calls, dialect)


if __name__ == "__main__":
    main()
