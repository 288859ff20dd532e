"""Writes the C functions that convert a caller's arguments, make the call, and convert its results."""
from dataclasses import dataclass, field
from enum import Enum

from table import Call, Parameter


class Language(Enum):
    C = 1  # with MPICH's ABI
    FORTRAN = 2
    F08 = 3


# The lengths of arrays that no parameter gives.
LENGTHS = {
    "peers": "count_peers(comm_)",
    "sent_blocks": "sendbuf_ == MPI_IN_PLACE ? 0 : count_peers(comm_)",
    "sources": "count_neighbours(comm_, false)",
    "destinations": "count_neighbours(comm_, true)",
    "programs": "is_root(comm_, root_) ? count_ : 0",
    "fields": "num_elements ? *num_elements : 0",
}
WORD_LISTS = {"words": "is_root(comm_, root_)", "commands": LENGTHS["programs"], "word_rows": LENGTHS["programs"]}


@dataclass
class Wrapper:
    call: Call
    language: Language
    declared: list[str] = field(default_factory=list)
    text_lengths: list[str] = field(default_factory=list)  # Fortran passes them behind all else
    first: list[str] = field(default_factory=list)  # scalars, on which the next may depend
    before: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def add(self, declaration: str, argument: str) -> None:
        self.declared.append(declaration)
        self.arguments.append(argument)

    def add_number(self, parameter: Parameter) -> None:
        kind, name, is_c = parameter.kind, parameter.name, self.language is Language.C
        own = kind.large if self.call.is_large and kind.large else kind.type
        converts = bool(kind.foreign) and not (is_c and kind.only_fortran_converts)
        foreign = own if not converts else "intptr_t" if is_c and kind.name == "File" else kind.foreign

        def inward(value: str) -> str:
            return f"{kind.name}_in({value})" if converts else value

        if parameter.direction == "in" and not parameter.is_array:
            self.add(f"{foreign} {name}" if is_c else f"const {foreign} *{name}", f"{name}_")
            self.first.append(f"{own} {name}_ = {inward(f'({kind.foreign}){name}' if foreign == 'intptr_t' else '*' * (not is_c) + name)};")
        elif not converts:
            self.add(f"{foreign} *{name}", name)
        elif parameter.length:
            length = LENGTHS.get(parameter.length, f"{parameter.length}_")
            each = f"for (size_t i = 0; i < {name}_scratch.count; i++)"
            self.add(f"{foreign} *{name}", f"{name} ? {name}_ : NULL")
            self.before += [f"SCRATCH({own}, {name}_, {name} ? ({length}) : 0);",
                            f"{each} {name}_[i] = {f'({own})UNSET' if parameter.direction == 'out' else inward(f'{name}[i]')};"]
            if parameter.direction != "in":
                self.after.append(f"{each} if ({name}_[i] != ({own})UNSET) {name}[i] = ({foreign}){kind.name}_out({name}_[i]);")
        else:
            initial = f"{name} ? {inward(f'({kind.foreign})*{name}')} : 0" if parameter.direction == "inout" else f"({own})UNSET"
            self.add(f"{foreign} *{name}", f"{name} ? &{name}_ : NULL")
            self.first += [f"{own} {name}_was = {initial};", f"{own} {name}_ = {name}_was;"]
            self.after.append(f"if ({name}_ != {name}_was) *{name} = ({foreign}){kind.name}_out({name}_);")

    def add_data(self, parameter: Parameter, following: list[Parameter]) -> None:
        name, writes = parameter.name, str(parameter.direction != "in").lower()
        if self.language is not Language.F08:
            self.add(f"void *{name}", f"{name}_")
            self.first.append(f"void *{name}_ = {self.language.name.lower()}_buffer_in({name});")
            return
        self.add(f"const struct descriptor *{name}", f"{name}_")
        self.first.append(f"void *{name}_ = fortran_buffer_in({name}->base);")
        if parameter.kind.name == "buffer":
            count, datatype = following[0].name, following[1].name
            self.before.append(f"if (has_gaps({name}) && section_retype(&sections, {name}, {writes}, {count}_, &{datatype}_, &{name}_)) {count}_ = 1;")
        elif parameter.kind.name == "blocks":
            self.before.append(f"if (has_gaps({name})) {name}_ = section_stage(&sections, {name}, {writes});")

    def add_status(self, parameter: Parameter) -> None:
        name, count = parameter.name, f"{parameter.length}_" if parameter.length else "1"
        self.add(f"void *{name}", f"{name}_")
        self.before.append(f"STATUSES_IN({name}_, {name}, {count}, {str(parameter.direction != 'out').lower()});")
        if parameter.direction != "in":
            self.after.append(f"STATUSES_OUT({name}_, {name});")

    def add_fortran_text(self, parameter: Parameter) -> None:
        name, kind = parameter.name, parameter.kind.name
        self.add(f"char *{name}", f"{name}_")
        self.text_lengths.append(f"size_t {name}_length")
        if kind in WORD_LISTS:
            self.before.append(f"FREED void *{name}_ = {kind}_in({name}, {name}_length, {WORD_LISTS[kind]});")
        elif parameter.direction == "in":
            self.before.append(f"FREED char *{name}_ = {kind}_in({name}, {name}_length);")
        else:
            self.before.append(f"char {name}_[LONGEST_TEXT]; *{name}_ = UNWRITTEN;")
            self.after.append(f"text_out({name}, {name}_length, {name}_);")

    def add_parameter(self, parameter: Parameter, following: list[Parameter]) -> None:
        name, kind, is_c = parameter.name, parameter.kind.name, self.language is Language.C
        if parameter.kind.type:
            self.add_number(parameter)
        elif kind in ("buffer", "blocks", "place"):
            self.add_data(parameter, following)
        elif kind == "Status":
            self.add_status(parameter)
        elif kind in ("text", "word", *WORD_LISTS) and not is_c:
            self.add_fortran_text(parameter)
        elif kind in ("c_pointer", "c_int") and not is_c:
            self.arguments.append("0")
        elif kind == "c_int":
            self.add(f"int {name}", name)
        elif kind == "detached":
            self.add(f"void **{name}", f"{name} ? &{name}_ : NULL")
            self.first.append(f"void *{name}_ = NULL;")
            if self.language is not Language.FORTRAN:  # where it is a buffer of any size
                self.after.append(f"if (!code) *{name} = {'c' if is_c else 'fortran'}_buffer_out({name}_);")
        elif kind in ("weights", "errcodes", "reduction", "error_callback", "event_callback"):
            self.add(f"void *{name}", f"{kind}_in({name})")
        else:
            self.add(f"void *{name}", name)

    def lifetime(self) -> str:
        """How long the call may use a buffer; see sections.h."""
        if self.call.name.endswith(("_init", "_begin")) or self.call.has("Schedule") or (self.call.has("Win") and not self.call.has("Request")):
            return "UNTIL_WHO_KNOWS"
        return "UNTIL_COMPLETE" if self.call.has("Request") else "UNTIL_RETURN"

    def invocation(self) -> str:
        call = self.call
        if call.flags & {"adapted", "removed"}:
            language = "IN_C" if self.language is Language.C else "IN_FORTRAN"
            return f"adapted_{call.full_name.partition('_')[2]}({', '.join([language, *self.arguments])})"
        return f"{call.full_name}({', '.join(self.arguments)})"

    def write(self, names: list[str]) -> str:
        """The first name gets the body, and the others are aliases that a tool may replace."""
        call, is_c = self.call, self.language is Language.C
        for place, parameter in enumerate(call.parameters):
            self.add_parameter(parameter, call.parameters[place + 1:])
        body = [*self.first, *self.before, f"{call.result.type if call.result else 'int'} code = {self.invocation()};"]
        if self.language is Language.F08 and call.has("buffer", "blocks"):
            body = [f"struct sections sections; sections_begin(&sections, {self.lifetime()});", *body[:-1],
                    f"int code = sections.error ? sections.error : {self.invocation()};",
                    f"if (sections.count) code = sections_end(&sections, code, {'&request_' if call.has('Request') else 'NULL'});"]
        body += self.after
        if is_c or call.result:
            body.append("return code;" if call.result else "return error_out(code);")
        elif call.has_ierror:
            self.declared.append("int *ierror")
            body.append("if (ierror) *ierror = error_out(code);")
        else:
            body.append("(void)code;")
        head = f"{call.result.type if call.result else 'int' if is_c else 'void'} wrap_{names[0]}({', '.join(self.declared + self.text_lengths) or 'void'})"
        return "\n".join([f"static {head}", "{", *(f"    {line}" for line in body), "}", *(f"EXPORT(wrap_{names[0]}, {name});" for name in names), ""])


def fortran_symbols(name: str) -> list[str]:
    return [f"{name.lower()}_", f"p{name.lower()}_"]


def write_fortran(call: Call, with_f08: bool) -> str:
    with_f08 = with_f08 and "removed" not in call.flags and not call.result
    is_apart = call.takes_sections or call.has("detached")
    names = [] if call.full_name.endswith("_c") else fortran_symbols(call.name) + (fortran_symbols(call.name + "_cptr") if call.has("address") else [])
    names += fortran_symbols(call.f08_name) if with_f08 and not is_apart else []
    text = Wrapper(call, Language.FORTRAN).write(names) if names else ""
    return text + (Wrapper(call, Language.F08).write(fortran_symbols(call.f08_name)) if with_f08 and is_apart else "")


def write_for_mpich(call: Call) -> str:
    text = Wrapper(call, Language.C).write([call.full_name, f"P{call.full_name}"])
    return text + (write_fortran(call, with_f08=False) if call.has_fortran else "")
