"""The files that a shell command changed."""

import posixpath
import re

from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.invocations import VIEWERS, Invocation
from cursor_chat_history.store import Edit, EditAction, Touch

_NOT_A_FILE = re.compile(r"[\s]{2}|[$*?{}`\n]|^[-+&]|^/dev/|^\.+$")
_IN_PLACE_FLAG = re.compile(r"-[a-zA-Z]*i|--in-place")
_SUBSTITUTION = re.compile(r"s\W")
_FORMATTER_FLAGS = frozenset({"-w", "--write", "--fix"})
_SCRIPT_WRITES = re.compile(r"\.write|writeFile")
_QUOTED_FILE = re.compile(r"""["']([\w./@\[\]-]{1,200}\.\w{1,8})["']""")


def edits_by(invocation: Invocation) -> list[Edit]:
    """The changes whose text the command shows, as `cat > FILE <<EOF` does."""
    document = _copied_document(invocation)
    if document is None:
        return []
    appends = invocation.command.appends or "-a" in invocation.arguments
    action: EditAction = "update" if appends else "create"
    paths = _paths(_outputs(invocation), invocation.folder)
    return [Edit(path, lines_of(document), action=action) for path in paths]


def touches_by(invocation: Invocation) -> list[Touch]:
    """The files that the command changed without showing how."""
    if _copied_document(invocation) is not None:
        return []
    names = _outputs(invocation) + _changed_names(invocation)
    return [Touch(path, "shell") for path in _paths(names, invocation.folder)]


def _copied_document(invocation: Invocation) -> str | None:
    if invocation.name in ("cat", "tee"):
        return invocation.command.document
    return None


def _outputs(invocation: Invocation) -> list[str]:
    if invocation.name == "tee":
        return invocation.command.outputs + invocation.arguments
    return invocation.command.outputs


def _paths(names: list[str], folder: str | None) -> list[str]:
    paths = (absolute_path(name, folder) for name in names if not _NOT_A_FILE.search(name))
    return [path for path in paths if path]


def _changed_names(invocation: Invocation) -> list[str]:
    program = invocation.name
    arguments = invocation.arguments
    names = [word for word in arguments if not word.startswith("-")]
    if program in ("rm", "touch", "git rm", "git add"):
        return names
    if program in ("mv", "git mv") and len(names) > 1:
        return names + _names_in_target_folder(names)
    if program == "cp" and len(names) > 1:
        return names[-1:] + _names_in_target_folder(names)
    if program in ("sed", "perl") and any(map(_IN_PLACE_FLAG.match, arguments)):
        after_script = [name for name in names if name][1:]  # macOS wants an empty word after `-i`
        return [name for name in after_script if not _SUBSTITUTION.match(name)]
    if _FORMATTER_FLAGS.intersection(arguments) and program not in VIEWERS:
        return [name for name in names if "." in name[1:]]
    document = invocation.command.document
    if document and _SCRIPT_WRITES.search(document):
        return _QUOTED_FILE.findall(document)
    return []


def _names_in_target_folder(names: list[str]) -> list[str]:
    """Where moved or copied files end up if the last name is a folder, as one with no dot may be."""
    *sources, target = names
    if "." in posixpath.basename(target):
        return []
    return [posixpath.join(target, posixpath.basename(source)) for source in sources]
