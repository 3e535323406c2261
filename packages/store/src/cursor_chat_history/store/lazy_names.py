"""Loading a package's public names when they are first used.

Reads and writes lie side by side in each folder, and only writes need SQLModel, which takes half a second
to import. So an `__init__.py` lists its imports under `if TYPE_CHECKING:`, and they are carried out here.
"""

import sys

_modules_by_name: dict[str, dict[str, str]] = {}


def load_name(package: str, name: str) -> object:
    """Import a name from the module that the package's `__init__.py` gives for it."""
    from importlib import import_module

    if name not in sys.modules[package].__all__:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    if package not in _modules_by_name:
        _modules_by_name[package] = _listed_imports(package)
    value = getattr(import_module(_modules_by_name[package][name]), name)
    setattr(sys.modules[package], name, value)
    return value


def _listed_imports(package: str) -> dict[str, str]:
    import ast

    module = sys.modules[package]
    source = module.__loader__.get_source(package)  # type: ignore[union-attr]
    (listing,) = (statement for statement in ast.parse(source).body if isinstance(statement, ast.If))
    return {
        alias.name: statement.module or package
        for statement in listing.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }
