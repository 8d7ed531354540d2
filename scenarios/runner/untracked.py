"""Whether a user's code could read something that `inputs` does not see.

The code is searched, not run. A library counts as untracked unless it is known to open its files
through Python, so a mistake costs a replay and never gives a stale row.
"""

from collections.abc import Iterable, Iterator
from types import CodeType

from scenarios.runner import provenance
from scenarios.user_code.pickling import PACKAGES

_TRACKED_LIBRARIES = {
    *(path.name for path in PACKAGES),
    *("annotated_types", "cloudpickle", "matplotlib", "mesa", "networkx", "numba", "numpy"),
    *("pandas", "pydantic", "scipy", "sklearn"),
    *("__future__", "__main__", "abc", "argparse", "array", "bisect", "builtins", "cmath"),
    *("collections", "contextlib", "copy", "copyreg", "csv", "dataclasses", "datetime", "decimal"),
    *("enum", "fractions", "functools", "gzip", "hashlib", "heapq", "io", "itertools", "json"),
    *("logging", "math", "numbers", "operator", "os", "pathlib", "pickle", "pprint", "random"),
    *("re", "reprlib", "statistics", "string", "struct", "sys", "textwrap", "time", "tomllib"),
    *("types", "typing", "warnings"),
    *("_abc", "_bisect", "_functools", "_heapq", "_operator", "_random", "_thread"),
}
# The ways in which even those libraries read unseen.
_UNTRACKED_NAMES = {
    *("glob", "rglob", "iterdir", "listdir", "scandir", "walk", "fwalk", "readlink"),
    *("exists", "lexists", "access", "is_file", "is_dir", "isfile", "isdir", "is_symlink"),
    *("islink", "stat", "lstat", "getsize", "getmtime", "getctime"),
    *("read_parquet", "read_feather", "read_orc", "read_hdf", "HDFStore", "read_spss"),
    *("read_sql", "read_sql_query", "read_sql_table", "read_xml", "mmread"),
    *("read_log", "open_results", "environ", "getenv", "expandvars", "stdin"),
    *("system", "popen", "start_new_thread", "__import__", "exec", "eval"),
}


def first_in(sources: Iterable[str]) -> str | None:
    """A library or function that reads unseen, in these sources or the user's modules they use."""
    pending: list[str | bytes] = list(sources)
    seen = set(_TRACKED_LIBRARIES)
    for source in pending:
        for name in sorted(set(provenance.imports(source)) - seen):
            seen.add(name)
            paths = provenance.own_files(name)
            if paths is None or any(path.suffix != ".py" for path in paths):
                return name
            pending += [path.read_bytes() for path in paths]
        try:
            code = compile(source, "<source>", "exec", dont_inherit=True)
        except SyntaxError:
            continue  # it cannot run either
        if names := _UNTRACKED_NAMES.intersection(_names(code)):
            return min(names)
    return None


def explained(name: str) -> str:
    return f"code that uses `{name}`, whose inputs Emptor cannot track"


def _names(code: CodeType) -> Iterator[str]:
    """The global names and the attributes that code uses."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
