"""The files that a short Python program writes, found by following its statements in order.

It is never run, so its strings are known only as far as its literals show them.
"""

import ast
import posixpath
import textwrap
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

_MOST_STEPS = 5000
_MODULES = ("os", "os.path", "re", "textwrap", "Path")
_TRANSPARENT_MODULES = ("pathlib", "io", "codecs")

_LONGEST_TEXT = 1_000_000
_SHORTEST_DISTINCTIVE_PIECE = 20
_GAP = "\0"
_KEEP_THE_TEXT = ("strip", "lstrip", "rstrip", "encode", "decode", "splitlines", "split", "resolve", "str")

_Value: TypeAlias = "str | tuple[_Value, ...] | _Unknown | _OpenFile"
"""What is known of an expression. A path is a string, and a list is a tuple."""

Replacement: TypeAlias = tuple[str, str]
"""Old text and new. The old is empty where it is not known, or nothing was replaced."""


class Write(NamedTuple):
    """A file that a program in any language wrote. With neither of the last two, its text is unknown."""

    name: str
    replacements: Sequence[Replacement] = ()
    whole_text: str | None = None


@dataclass(frozen=True)
class _Unknown:
    """A value that is known at most by the literal text that was put into it."""

    replacements: tuple[Replacement, ...] = ()


@dataclass(frozen=True)
class _OpenFile:
    name: str
    mode: str


class _TooLongError(Exception):
    """Following the program would take more steps than it is worth."""


def python_writes(source: str) -> list[Write]:
    """List what a program writes, up to where it cannot be followed."""
    program = _PythonProgram()
    with (
        warnings.catch_warnings(action="ignore"),  # the parser warns of escapes such as `"\d"`
        suppress(SyntaxError, ValueError, RecursionError, MemoryError, _TooLongError),
    ):
        program.follow(ast.parse(source).body)
    return program.writes


class _PythonProgram:
    """The names, functions and writes of a program, as far as it has been followed."""

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self._names: dict[str, _Value] = {}
        self._functions: dict[str, ast.FunctionDef] = {}
        self._folder: _Value = ""
        self._steps = 0

    def follow(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._count_step()
            self._follow(statement)

    def _follow(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(value):
                self._value_of(value)
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, value=ast.expr() as value):
                self._assign(target, self._value_of(value))
            case ast.AugAssign(target, operator, value):
                self._assign(target, self._value_of(ast.BinOp(target, operator, value)))
            case ast.With(items, body):
                for item in items:
                    self._assign(item.optional_vars, self._value_of(item.context_expr))
                self.follow(body)
            case ast.For(target, iterated, body):
                elements = self._value_of(iterated)
                for element in elements if isinstance(elements, tuple) else [_Unknown()]:
                    self._count_step()
                    self._assign(target, element)
                    self.follow(body)
            case ast.If(_, body, otherwise) | ast.While(_, body, otherwise) | ast.Try(body, _, otherwise):
                self.follow(body + otherwise)
            case ast.FunctionDef(name):
                self._functions[name] = statement
            case ast.Return(ast.expr() as value):
                self._names["return"] = self._value_of(value)

    def _assign(self, target: ast.expr | None, value: _Value) -> None:
        match target:
            case ast.Name(name):
                self._names[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                values = value if isinstance(value, tuple) else ()
                for index, inner in enumerate(targets):
                    self._assign(inner, values[index] if index < len(values) else _Unknown())
            case ast.Subscript(ast.Name(name)):  # `lines[3] = "…"`
                self._add_to(name, value)

    def _add_to(self, name: str, value: _Value) -> None:
        current = self._names.get(name, _Unknown())
        self._names[name] = _Unknown(
            tuple(dict.fromkeys(_replacements_in(current) + _replacements_in(value)))
        )

    def _value_of(self, node: ast.expr) -> _Value:
        self._count_step()
        match node:
            case ast.Constant(str(text)):
                return text.encode(errors="replace").decode()  # an escape can spell half a character
            case ast.Name(name):
                return self._names.get(name, _Unknown())
            case ast.Tuple(elements) | ast.List(elements):
                return tuple(map(self._value_of, elements))
            case ast.Dict(keys, values):  # as its `items()`, which is how scripts go through one
                pairs = zip(keys, values, strict=True)
                return tuple((self._value_of(key), self._value_of(value)) for key, value in pairs if key)
            case ast.JoinedStr(parts):
                return _formatted([self._value_of(part) for part in parts])
            case ast.FormattedValue(value, -1, None):
                return self._value_of(value)
            case ast.BinOp(left, ast.Add(), right):
                return _joined([self._value_of(left), self._value_of(right)])
            case ast.BinOp(left, ast.Div(), right):
                return _joined_path([self._value_of(left), self._value_of(right)])
            case ast.Subscript(value, ast.Slice()):
                whole = self._value_of(value)
                return whole if isinstance(whole, _Unknown) else _Unknown()
            case ast.Call():
                return self._call(node)
        return _Unknown()

    def _call(self, call: ast.Call) -> _Value:
        arguments = [self._value_of(argument) for argument in call.args]
        arguments += [self._value_of(keyword.value) for keyword in call.keywords if keyword.arg == "mode"]
        match call.func:
            case ast.Name(name) if name in self._functions:
                return self._call_own(self._functions[name], arguments)
            case ast.Name(name):
                return self._call_known(name, arguments)
            case ast.Attribute(ast.Name(name), "append" | "insert" | "extend") if arguments:
                self._add_to(name, arguments[-1])
            case ast.Attribute(owner, name):
                module = _dotted_name(owner)
                if module in _TRANSPARENT_MODULES:
                    return self._call_known(name, arguments)
                if module in _MODULES:
                    return self._call_known(f"{module}.{name}", arguments)
                return self._call_known(name, [self._value_of(owner), *arguments])
        return _Unknown()

    def _call_own(self, function: ast.FunctionDef, arguments: list[_Value]) -> _Value:
        outer_names = self._names
        parameters = [parameter.arg for parameter in function.args.args]
        self._names = outer_names | dict.fromkeys([*parameters, "return"], _Unknown())
        self._names.update(zip(parameters, arguments, strict=False))
        self.follow(function.body)
        result = self._names["return"]
        for statement in function.body:
            if isinstance(statement, ast.Global):
                outer_names.update({name: self._names.get(name, _Unknown()) for name in statement.names})
        self._names = outer_names
        return result

    def _call_known(self, function: str, arguments: list[_Value]) -> _Value:
        match function, *arguments:
            case ("os.chdir", folder):
                self._folder = _joined_path([self._folder, folder])
            case ("open", str(name), str(mode), *_):
                if mode.startswith(("w", "a", "x")):
                    self._write(name, _Unknown())
                return _OpenFile(name, mode)
            case ("write" | "writelines", _OpenFile(name), text):
                self._write(name, _Unknown(_replacements_in(text)))
            case ("write_text" | "write_bytes", str(name), text, *_):
                self._write(name, text)
            case ("items", tuple(pairs)):
                return pairs
        return _result_of(function, arguments)

    def _write(self, name: str, text: _Value) -> None:
        path = _joined_path([self._folder, name])
        if not isinstance(path, str):
            return
        if isinstance(text, str):
            self.writes.append(Write(path, whole_text=text))
        else:
            self.writes.append(Write(path, _replacements_in(text)))

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _TooLongError


def _dotted_name(node: ast.expr) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(package), name):
            return f"{package}.{name}"
    return ""


def _replacements_in(value: _Value) -> tuple[Replacement, ...]:
    """Give what a file gains and loses when the value is written as part of it."""
    if isinstance(value, str):
        return (("", value),)
    if isinstance(value, _Unknown):
        return value.replacements
    if isinstance(value, tuple):
        return tuple(("", item) for item in value if isinstance(item, str))
    return ()


def _joined(values: Sequence[_Value], separator: str = "") -> _Value:
    """Put values end to end."""
    texts = [value for value in values if isinstance(value, str)]
    if len(texts) == len(values):
        return _bounded(texts, separator)
    # A few characters beside an unknown value are a scrap of a line, which could be anywhere.
    distinctive = [value for value in values if not _is_scrap(value)]
    replacements = (replacement for value in distinctive for replacement in _replacements_in(value))
    return _Unknown(tuple(dict.fromkeys(replacements)))  # `text[:i] + new + text[i:]` has the same ones twice


def _formatted(parts: Sequence[_Value]) -> _Value:
    """Fill in an f-string. A line with an unknown part is left out, since its scraps could be anywhere."""
    text = _joined([part if isinstance(part, str) else _GAP for part in parts])
    if not isinstance(text, str) or _GAP not in text:
        return text
    known = "\n".join(line for line in text.split("\n") if _GAP not in line)
    changes = [change for part in parts if isinstance(part, _Unknown) for change in part.replacements]
    return _Unknown((*changes, ("", known)))


def _joined_path(parts: Sequence[_Value]) -> _Value:
    names = [part for part in parts if isinstance(part, str)]
    if names and len(names) == len(parts) and sum(map(len, names)) < _LONGEST_TEXT:
        return posixpath.join(*names)
    return _Unknown()


def _result_of(function: str, arguments: Sequence[_Value]) -> _Value:
    """Give the result of a call that writes nothing. A method's first argument is its object."""
    match function, *arguments:
        case ("Path" | "joinpath" | "os.path.join", *parts):
            return _joined_path(parts)
        case ("Path.cwd" | "os.getcwd",):
            return "."
        case ("dedent" | "textwrap.dedent", str(text)):
            return textwrap.dedent(text)
        case ("replace", str(text), str(old), str(new)) if old:
            return _bounded(text.split(old), new)
        case ("replace", _Unknown(earlier), old, new, *_):
            return _replaced(earlier, old, new)
        case ("re.sub", _, str(new), _Unknown(earlier), *_) if "\\" not in new:
            return _replaced(earlier, "", new)
        case ("re.sub", _, _, _Unknown() as text, *_):
            return text
        case ("join", str(separator), tuple(items)):
            return _joined(items, separator)
        case ("join", str(), _Unknown() as lines):
            return lines
        case (name, value, *_) if name in _KEEP_THE_TEXT:
            return _text_kept_by(name, value)
    return _Unknown()


def _is_scrap(value: _Value) -> bool:
    return isinstance(value, str) and "\n" not in value and len(value) < _SHORTEST_DISTINCTIVE_PIECE


def _text_kept_by(method: str, value: _Value) -> _Value:
    if isinstance(value, str) and method.startswith("split"):
        return _Unknown()  # one piece may be all that is used
    return value


def _replaced(earlier: tuple[Replacement, ...], old: _Value, new: _Value) -> _Unknown:
    if isinstance(old, str) and isinstance(new, str):
        return _Unknown((*earlier, (old, new)))
    return _Unknown(tuple(dict.fromkeys(earlier + _replacements_in(new))))


def _bounded(texts: Sequence[str], separator: str) -> _Value:
    if sum(map(len, texts)) + len(separator) * len(texts) > _LONGEST_TEXT:
        return _Unknown()
    return separator.join(texts)
