"""Loading a package's public names when they are first used.

Reads and writes lie side by side in each folder, and only writes need SQLModel, which takes half a second
to import. So an `__init__.py` lists its imports under `if TYPE_CHECKING:`, and they are carried out here.
"""

import sys


def load_name(package: str, name: str) -> object:
    """Import a name from the module that the package's `__init__.py` gives for it."""
    import ast
    from importlib import import_module
    from inspect import getsource

    module = sys.modules[package]
    if name in module.__all__:
        for node in ast.walk(ast.parse(getsource(module))):
            if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
                value = getattr(import_module(node.module or package), name)
                setattr(module, name, value)
                return value
    raise AttributeError(f"module {package!r} has no attribute {name!r}")
