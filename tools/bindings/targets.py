"""Writes the pointers through which a stand-in, which exports C's names, reaches the main library."""

from table import Call

# The calls that only the conversions use, and so have no row.
HANDLE_NUMBERING = ["MPI_Comm_toint", "MPI_Comm_fromint", "MPI_Request_toint"]


def names_of(calls: list[Call]) -> list[str]:
    return [call.full_name for call in calls if not call.is_removed and not call.is_callback] + HANDLE_NUMBERING


def write_header(calls: list[Call]) -> list[str]:
    names = names_of(calls)
    return [
        "extern struct targets {",
        *(f"    __typeof__(P{name}) *to_{name};" for name in names),
        "} targets;",
        "void find_targets(void *library);",
        *(f"#define {twin}{name} targets.to_{name}" for name in names for twin in ("", "P")),
    ]


def write_source(calls: list[Call]) -> list[str]:
    return [
        "#include <dlfcn.h>",
        "struct targets targets;",
        "void find_targets(void *library)",
        "{",
        *(f'    targets.to_{name} = dlsym(library, "P{name}");' for name in names_of(calls)),
        "}",
    ]
