"""Writes the C functions that convert a caller's arguments, make the call, and convert its results.

Each is a flat list of declarations and calls. What those calls do is in lib/bindings/, beginning at arguments.h.
The caller's argument has the table's name, and its converted value that name with an underscore behind it.
"""

from dataclasses import dataclass, field, replace

from dialects import Dialect, Language
from kinds import KINDS, Kind, Passing
from table import Call, Parameter, c_bound_symbol

# The lengths of arrays that no parameter gives: a function of lib/bindings/lengths.h, and its arguments.
LENGTHS = {
    "peers": ("count_peers", "comm_"),
    "sent_blocks": ("count_sent_blocks", "comm_", "sendbuf_"),
    "sources": ("count_sources", "comm_"),
    "destinations": ("count_destinations", "comm_"),
    "programs": ("count_at_root", "comm_", "root_", "count_"),
    "one_program": ("count_at_root", "comm_", "root_", "1"),
    "fields": ("count_if_given", "num_elements"),
    "dimensions": ("count_dimensions", "comm_"),
    "all_edges": ("count_edges", "nnodes_", "index"),
    "all_degrees": ("sum_of", "n_", "degrees"),
}
WORD_LIST_LENGTHS = {"words": "one_program", "commands": "programs", "word_rows": "programs"}


def c_call(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(arguments)})"


def c_function(head: str, parameters: list[str], body: list[str]) -> list[str]:
    return [c_call(head, *(parameters or ["void"])), "{", *(f"    {statement};" for statement in body), "}"]


def length_of(name: str) -> str:
    if name in LENGTHS:
        return c_call(*LENGTHS[name])
    return f"{name}_"


@dataclass
class Wrapper:
    call: Call
    dialect: Dialect
    language: Language
    declared: dict[str, str] = field(default_factory=dict)  # the type of each of its parameters
    text_lengths: list[str] = field(default_factory=list)  # Fortran passes them behind all else
    arguments: dict[str, str] = field(default_factory=dict)  # of the library's call, by parameter
    converted_kinds: set[Kind] = field(default_factory=set)  # those whose functions of arguments.h it calls

    # Its statements, in the order in which they run.
    scalars: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)
    arrays: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        methods = {
            Passing.NUMBER: self.add_number,
            Passing.DATA: self.add_data,
            Passing.DETACHED: self.add_detached,
            Passing.STATUS: self.add_status,
            Passing.TEXT: self.add_text,
            Passing.WORD_LIST: self.add_word_list,
            Passing.SENTINEL: self.add_sentinel,
            Passing.UNTOUCHED: self.add_untouched,
            Passing.ONLY_IN_C: self.add_only_in_c,
        }
        for parameter in self.call.parameters:
            methods[parameter.kind.passing](parameter)

    @property
    def is_c(self) -> bool:
        return self.language is Language.C

    def add(self, name: str, declared_type: str, argument: str) -> None:
        self.declared[name] = declared_type
        self.arguments.setdefault(name, argument)  # a section has set those of its count and its datatype

    def following(self, parameter: Parameter) -> list[Parameter]:
        return self.call.parameters[self.call.parameters.index(parameter) + 1 :]

    def add_untouched(self, parameter: Parameter) -> None:
        self.add(parameter.name, "void *", parameter.name)

    def add_sentinel(self, parameter: Parameter) -> None:
        language = "c_" if self.is_c else ""
        self.add(parameter.name, "void *", c_call(f"{language}{parameter.kind.name}_in", parameter.name))

    def add_only_in_c(self, parameter: Parameter) -> None:
        if self.is_c:
            self.add(parameter.name, parameter.kind.type, parameter.name)
        else:
            self.arguments[parameter.name] = "0"

    def kind_of(self, parameter: Parameter) -> Kind:
        if self.is_c:
            return self.dialect.c_kinds.get(parameter.kind.name, parameter.kind)
        return parameter.kind

    def add_number(self, parameter: Parameter) -> None:
        kind = self.kind_of(parameter)
        is_converted = bool(kind.foreign) and not (self.is_c and kind.only_fortran_converts)
        if parameter.direction == "in" and not parameter.is_array:
            self.add_value(parameter.name, kind, is_converted)
        elif not is_converted:
            self.add(parameter.name, f"{self.call.type_of(kind)} *", parameter.name)
        elif parameter.is_array:
            self.add_array(parameter, kind)
        else:
            self.add_result(parameter, kind)

    def add_value(self, name: str, kind: Kind, is_converted: bool) -> None:
        own = self.call.type_of(kind)
        foreign = kind.foreign if is_converted else own
        if self.is_c:
            self.add(name, foreign, f"{name}_")
            value = name
        else:
            self.add(name, f"const {foreign} *", f"{name}_")
            value = f"*{name}"
        if is_converted:
            value = c_call(f"{kind.name}_in", value)
        self.scalars.append(f"{own} {name}_ = {value}")

    def place_of_result(self, name: str) -> str:
        if self.is_c:
            return c_call("if_given", name, f"&{name}_")
        return f"&{name}_"

    def add_result(self, parameter: Parameter, kind: Kind) -> None:
        name = parameter.name
        if parameter.direction == "inout":
            before = c_call(f"{kind.name}_given", name)
        else:
            before = c_call(f"{kind.name}_unset")
        self.converted_kinds.add(kind)
        self.add(name, f"{kind.foreign} *", self.place_of_result(name))
        self.scalars.append(f"{kind.type} {name}_before = {before}")
        self.scalars.append(f"{kind.type} {name}_ = {name}_before")
        self.results.append(c_call(f"{kind.name}_store", name, f"{name}_", f"{name}_before"))

    def add_converted_array(self, parameter: Parameter, kind: Kind, length: str) -> None:
        name = parameter.name
        scratch = f"&{name}_scratch"
        opener = "results" if parameter.direction == "out" else "array"
        self.arrays.append(f"struct scratch {name}_scratch")
        self.arrays.append(f"void *{name}_ = {c_call(f'{kind.name}_{opener}', scratch, name, length)}")
        if parameter.direction != "in":
            self.results.append(c_call(f"{kind.name}_store_array", name, f"{name}_", scratch))
        self.results.append(c_call("scratch_close", scratch))

    def add_array(self, parameter: Parameter, kind: Kind) -> None:
        if not parameter.length:
            raise SystemExit(f"{self.call.name}: {parameter.name} is converted, so it needs a length")
        self.converted_kinds.add(kind)
        self.add(parameter.name, f"{kind.foreign} *", f"{parameter.name}_")
        self.add_converted_array(parameter, kind, length_of(parameter.length))

    def add_status(self, parameter: Parameter) -> None:
        self.add(parameter.name, "void *", f"{parameter.name}_")
        self.add_converted_array(parameter, parameter.kind, length_of(parameter.length) if parameter.length else "1")

    def add_data(self, parameter: Parameter) -> None:
        name = parameter.name
        if self.is_c and parameter.kind.name == "place":  # even a sentinel's address is the caller's own
            self.add(name, "void *", name)
        elif self.language is not Language.F08 or not self.dialect.has_descriptors:
            self.add(name, "void *", f"{name}_")
            in_fortran = "fortran_memory_in" if parameter.kind.name == "memory" else "fortran_buffer_in"
            converter = "c_buffer_in" if self.is_c else in_fortran
            self.scalars.append(f"void *{name}_ = {c_call(converter, name)}")
        elif parameter.kind.name == "buffer":
            self.add_section_with_type(parameter)
        elif parameter.kind.name == "blocks":
            self.add_section_of_blocks(parameter)
        elif parameter.kind.name == "memory":
            self.sections.append(f"void *{name}_ = {c_call('section_memory', '&sections', name)}")
            self.add(name, "const struct descriptor *", f"{name}_")
        else:
            self.add(name, "const struct descriptor *", c_call("section_address", name))

    def add_section_with_type(self, parameter: Parameter) -> None:
        name = parameter.name
        count, datatype = self.following(parameter)[:2]
        converted = c_call("section_data", "&sections", name, use_of(parameter), f"{count.name}_", f"{datatype.name}_")
        self.sections.append(f"struct data {name}_ = {converted}")
        self.add(name, "const struct descriptor *", f"{name}_.base")
        self.arguments[count.name] = f"({self.call.type_of(count.kind)}){name}_.count"
        self.arguments[datatype.name] = f"{name}_.type"

    def add_section_of_blocks(self, parameter: Parameter) -> None:
        name = parameter.name
        datatypes = [each for each in self.following(parameter) if each.kind.name == "Datatype"]
        datatype = "MPI_DATATYPE_NULL"
        if datatypes and not datatypes[0].is_array:
            datatype = f"{datatypes[0].name}_"
        converted = c_call("section_blocks", "&sections", name, use_of(parameter), datatype)
        self.sections.append(f"void *{name}_ = {converted}")
        self.add(name, "const struct descriptor *", f"{name}_")

    def add_detached(self, parameter: Parameter) -> None:
        name = parameter.name
        self.add(name, "void *", self.place_of_result(name))
        self.scalars.append(f"void *{name}_ = NULL")
        if self.language is Language.FORTRAN:
            self.results.append(f"(void){name}")  # it is a buffer of any size, which must not get the address
        else:
            converter = "c_buffer_out" if self.is_c else "fortran_buffer_out"
            self.results.append(c_call("store_on_success", "code", name, c_call(converter, f"{name}_")))

    def add_characters(self, name: str) -> str:
        """Returns the name of their length."""
        self.add(name, "char *", f"{name}_")
        self.text_lengths.append(f"size_t {name}_length")
        return f"{name}_length"

    def add_text(self, parameter: Parameter) -> None:
        name = parameter.name
        if self.is_c:
            self.add_untouched(parameter)
            return
        length = self.add_characters(name)
        if parameter.direction == "in":
            self.arrays.append(f"char *{name}_ = {c_call(f'{parameter.kind.name}_in', name, length)}")
            self.results.append(c_call("free", f"{name}_"))
        else:
            self.arrays.append(f"char {name}_[LONGEST_TEXT]")
            self.arrays.append(c_call("text_unset", f"{name}_"))
            self.results.append(c_call("text_store", name, length, f"{name}_"))

    def add_word_list(self, parameter: Parameter) -> None:
        name, kind = parameter.name, parameter.kind.name
        if self.is_c:
            self.add_untouched(parameter)
            return
        length = self.add_characters(name)
        programs = length_of(WORD_LIST_LENGTHS[kind])
        self.arrays.append(f"void *{name}_ = {c_call(f'{kind}_in', name, length, programs)}")
        self.results.append(c_call("free", f"{name}_"))

    def invocation(self) -> str:
        arguments = [self.arguments[parameter.name] for parameter in self.call.parameters]
        if "language" in self.call.flags:
            arguments.insert(0, "IN_C" if self.is_c else "IN_FORTRAN")
        adapter = self.dialect.adapters.get(self.call.name, self.call.adapter)
        return c_call(adapter or self.call.full_name, *arguments)

    def parameters(self) -> list[str]:
        return [f"{declared_type} {name}" for name, declared_type in self.declared.items()]

    def statements(self) -> list[str]:
        """They leave the library's result in `code`."""
        result_type = self.call.result.type if self.call.result else "int"
        making_the_call = [*self.arrays, f"{result_type} code = {self.invocation()}"]
        if not self.sections:
            return [*self.scalars, *self.checks, *making_the_call, *self.results]
        owner = owner_of(self.call)
        request = "&request_" if self.call.has("Request") else "NULL"
        return [
            *self.scalars,
            *self.checks,
            "struct sections sections",
            c_call("sections_begin", "&sections", lifetime_of(self.call)),
            *self.sections,
            c_call("TRY", c_call("sections_check", "&sections", f'"{self.call.name}"', owner)),
            *making_the_call,
            f"code = {c_call('sections_end', '&sections', 'code', request, owner)}",
            *self.results,
        ]

    def define(self, name: str) -> list[str]:
        parameters = self.parameters()
        body = self.statements()
        if self.dialect.is_stand_in:
            body.insert(0, c_call("require_main_library"))
        if self.call.result:
            return c_function(f"static {self.call.result.type} {name}", parameters, [*body, "return code"])
        if self.is_c:
            return c_function(f"static int {name}", parameters, [*body, "return error_out(code)"])
        if not self.call.has_ierror:
            return c_function(f"static void {name}", parameters, [*body, "(void)code"])
        with_ierror = [*parameters, "fortran_integer *ierror", *self.text_lengths]
        if not self.sections and not self.checks:
            return c_function(f"static void {name}", with_ierror, [*body, "ierror_store(ierror, code)"])

        # An argument may be refused, so the statements get a function that can return early.
        head = f"static ALWAYS_INLINE int try_{name}"
        inner = c_function(head, parameters + self.text_lengths, [*body, "return code"])
        lengths = [declaration.removeprefix("size_t ") for declaration in self.text_lengths]
        outcome = c_call(f"try_{name}", *self.declared, *lengths)
        return inner + c_function(f"static void {name}", with_ierror, [c_call("ierror_store", "ierror", outcome)])

    def define_c_bound(self, own: str, symbol: str) -> list[str]:
        """The BIND(C) form of the function `own`, which calls whatever has that symbol by then."""
        callee = f"exported_{symbol}"
        parameters, body, arguments = [], [], []
        for parameter in self.call.parameters:
            name = parameter.name
            if parameter.kind.passing is Passing.DATA:
                parameters.append(f"const struct c_descriptor *{name}")
                body += [f"struct descriptor {name}_", c_call("descriptor_from_c", f"&{name}_", name, callee, own)]
                arguments.append(f"&{name}_")
            else:
                parameters.append(f"{self.declared[name]} {name}")
                arguments.append(name)
        body.append(c_call(callee, *arguments, "ierror"))
        function = f"c_bound_{symbol}"
        definition = c_function(f"static void {function}", [*parameters, "fortran_integer *ierror"], body)
        return [*definition, export(function, c_bound_symbol(symbol.removesuffix("_")))]


class NarrowingWrapper(Wrapper):
    """For a caller whose integers have 8 bytes; see lib/bindings/narrowing.h."""

    INTEGER = Kind("integer", type="int", foreign="fortran_integer")
    UNCHECKED = ("errorcode", "maxprocs", "remote_leader")  # an abort must happen, and most ranks need give no others

    def kind_of(self, parameter: Parameter) -> Kind:
        kind = parameter.kind
        if kind.foreign == "int":
            return replace(kind, foreign=self.INTEGER.foreign)
        if not kind.foreign and self.call.type_of(kind) == "int":
            return self.INTEGER
        return kind

    def check(self, parameter: Parameter, length: str) -> None:
        if parameter.direction != "out" and parameter.name not in self.UNCHECKED and self.call.has_ierror:
            names = f'"{self.call.name}"', f'"{parameter.name}"'
            checking = c_call("check_integers", *names, parameter.name, length, owner_of(self.call))
            self.checks.append(c_call("TRY", checking))

    def add_number(self, parameter: Parameter) -> None:
        super().add_number(parameter)
        if self.call.type_of(self.kind_of(parameter)) == "int" and parameter.kind is not KINDS["logical"]:
            self.check(parameter, length_of(parameter.length) if parameter.length else "1")
        self.converted_kinds.discard(self.INTEGER)  # the header has it

    def add_integers(self, parameter: Parameter, length: str, argument: str) -> None:
        self.check(parameter, length)
        self.add(parameter.name, "fortran_integer *", argument)
        self.add_converted_array(parameter, self.INTEGER, length)

    def add_untouched(self, parameter: Parameter) -> None:
        if parameter.kind.name == "ranges":
            self.add_integers(parameter, "3 * (MPI_Count)n_", f"{parameter.name}_")
        else:
            super().add_untouched(parameter)

    def add_sentinel(self, parameter: Parameter) -> None:
        name = parameter.name
        if parameter.kind.name == "weights":
            neighbors = self.call.parameters[self.call.parameters.index(parameter) - 1]
            length = c_call("count_weights", name, length_of(neighbors.length or ""))
            self.add_integers(parameter, length, c_call("weights_or_sentinel", name, f"{name}_"))
            return
        super().add_sentinel(parameter)
        if self.call.has("commands"):
            asked = c_call("sum_of", length_of("programs"), "array_of_maxprocs")
        else:
            asked = c_call("count_at_root", "comm_", "root_", "maxprocs_")
        self.results.append(c_call("widen_errcodes", name, asked, "intercomm_"))


def use_of(parameter: Parameter) -> str:
    return "IS_READ" if parameter.direction == "in" else "IS_WRITTEN"


def lifetime_of(call: Call) -> str:
    """How long the call may use a buffer."""
    if call.name.endswith(("_init", "_begin")) or call.has("Schedule"):
        return "UNTIL_LATER"
    if call.has("Request"):
        return "UNTIL_COMPLETE"
    if call.has("Win"):
        return "UNTIL_LATER"
    return "UNTIL_RETURN"


def owner_of(call: Call) -> str:
    """The object on which the call raises its errors."""
    for parameter in call.parameters:
        if parameter.kind.name in ("Comm", "File", "Win", "Session"):
            return c_call(f"{parameter.kind.name}_owner", f"{parameter.name}_")
    return c_call("no_owner")


def symbols_by_language(call: Call, dialect: Dialect) -> dict[Language, list[str]]:
    """There is one function for each. The symbols are aliases of it, which a tool may replace."""
    every = {Language.C: dialect.c_symbols(call), Language.FORTRAN: dialect.older_symbols(call)}
    if call.has_fortran and not call.is_removed:
        every[Language.F08] = dialect.f08_symbols(call)
    served = {language: symbols for language, symbols in every.items() if symbols}
    passes_alike = not (call.takes_sections and dialect.has_descriptors) and not call.has("detached")
    if passes_alike and Language.FORTRAN in served and Language.F08 in served:
        served[Language.FORTRAN] += served.pop(Language.F08)
    return served


def export(function: str, symbol: str) -> str:
    return f"{c_call('EXPORT', function, symbol)};"


def write_wrappers(calls: list[Call], dialect: Dialect) -> list[str]:
    lines = []
    kinds: set[Kind] = set()
    make_wrapper = NarrowingWrapper if dialect.has_wide_integers else Wrapper
    for call in filter(dialect.serves, calls):
        for language, symbols in symbols_by_language(call, dialect).items():
            wrapper = make_wrapper(dialect.form_to_call(call), dialect, language)
            name = f"wrap_{symbols[0]}"
            lines += ["", *wrapper.define(name), *(export(name, symbol) for symbol in symbols)]
            if language is Language.F08 and call.keeps_buffers and not dialect.is_stand_in:
                for symbol in symbols:
                    lines += wrapper.define_c_bound(name, symbol)
            kinds |= wrapper.converted_kinds
    return sorted(c_call("DEFINE_ARGUMENTS", kind.name, kind.type, kind.foreign) for kind in kinds) + lines
