"""How the kernel's functions are compiled, and kept on disk between processes."""

import pickle
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache

njit: Any = numba.njit  # Numba's type hints lack its lower-level options
_BARE: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
inlined = njit(**_BARE, forceinline=True, no_cpython_wrapper=True)


class _Cache(FunctionCache):
    """Numba's own cache fails on every later call once a file of it is damaged. This one compiles again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (EOFError, ValueError, pickle.UnpicklingError):
            self.flush()
            return None


def entry(function: Any) -> Any:
    """A function that Python calls. It frees the GIL."""
    compiled = njit(**_BARE, nogil=True)(function)
    with suppress(RuntimeError):  # no folder for the cache is writable
        compiled._cache = _Cache(function)
    return compiled
