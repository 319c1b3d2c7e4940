"""Checks what a function returns, and brings each column into a form that the engine reads."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy
from numpy.typing import NDArray

from headrace._batch import Batch

Function = Callable[[Batch], object]
Column = NDArray[Any] | list[Any]

PLAIN_TYPES = {type(None), bool, int, float, str}
WHAT_FITS = "a column holds numbers, flags, texts or a vector of numbers for each record"


class WrongAnswer(Exception):
    """What the function has returned is no set of columns. A traceback would not show why."""


def columns_from(
    function: Function, size: int, given: dict[str, Any], adds: list[str]
) -> dict[str, Column]:
    batch = Batch(size, given)
    returned = function(batch)
    if returned is batch:
        returned = batch._as_answer(adds)
    if returned is None:
        return {}
    if not isinstance(returned, Mapping):
        raise WrongAnswer(
            f"it returned {_type_of(returned)}, and not a mapping of names to columns such as "
            "{'score': scores}"
        )
    columns = {}
    for name, values in returned.items():
        if not isinstance(name, str) or not name or name.startswith("."):
            raise WrongAnswer(f"it returned a column under {name!r}, which is no name")
        try:
            columns[name] = _as_column(values, size)
        except WrongAnswer as fault:
            raise WrongAnswer(f"the column {name!r} that it returned {fault}") from None
    return columns


def _as_column(values: object, size: int) -> Column:
    column = _on_the_host(values)
    if not isinstance(column, list | numpy.ndarray) or getattr(column, "ndim", 1) == 0:
        raise WrongAnswer(f"is {_type_of(values)}, and not a list or an array of {size} values")
    if len(column) != size:
        raise WrongAnswer(f"has {len(column)} values for {size} records")
    if isinstance(column, numpy.ndarray):
        if column.ndim > 2:
            raise WrongAnswer(f"has the shape {column.shape}, but {WHAT_FITS}; flatten it")
        if column.ndim == 2:
            return _as_floats(column)
        if column.dtype.kind in "bif":
            wide = {"b": "bool", "i": "int64", "f": "float64"}[column.dtype.kind]
            return numpy.ascontiguousarray(column, wide)
        if column.dtype.kind in "mM":
            raise WrongAnswer(f"holds {column.dtype}, but {WHAT_FITS}")
        column = column.tolist()
    if set(map(type, column)) <= PLAIN_TYPES:
        return list(column)
    return [_as_item(item) for item in column]


def _as_item(item: object) -> object:
    if isinstance(item, str):
        return str.__str__(item)
    plain = _on_the_host(item)
    if isinstance(plain, numpy.ndarray) and plain.ndim == 0:
        plain = plain.item()
    if plain is None or isinstance(plain, int | float):
        return plain
    if isinstance(plain, list):
        for each in plain:
            if not isinstance(each, int | float | numpy.number):
                raise WrongAnswer(f"has a list with {_type_of(each)} for a record, but {WHAT_FITS}")
        plain = numpy.array(plain)
    if not isinstance(plain, numpy.ndarray) or plain.ndim != 1:
        raise WrongAnswer(f"has {_type_of(item)} for a record, but {WHAT_FITS}")
    return _as_floats(plain)


def _as_floats(numbers: NDArray[Any]) -> NDArray[Any]:
    if numbers.dtype.kind not in "biuf":
        raise WrongAnswer(f"has vectors of {numbers.dtype}, but {WHAT_FITS}")
    is_narrow = numbers.dtype.kind == "f" and numbers.dtype.itemsize <= 4
    floats = numpy.ascontiguousarray(numbers, "float32" if is_narrow else "float64")
    if numbers.dtype.kind in "iu" and (abs(floats) >= 2**53).any():
        raise WrongAnswer("has vectors of whole numbers that are too large for floats")
    return floats


def _on_the_host(values: Any) -> object:  # noqa: ANN401
    """Gives a list or a NumPy array for the arrays of any library, and anything else as it is."""
    if hasattr(values, "detach"):  # PyTorch
        values = values.detach().cpu()
        is_short = values.is_floating_point() and values.element_size() < 4
        return (values.float() if is_short else values).numpy()
    if hasattr(values, "__cuda_array_interface__") and hasattr(values, "get"):  # CuPy
        return values.get()
    if hasattr(values, "to_pylist"):  # Arrow, whose nulls NumPy would lose.
        return values.to_pylist()
    if hasattr(values, "notna") and not isinstance(getattr(values, "dtype", 0), numpy.dtype):
        return values.astype(object).where(values.notna(), None).to_numpy()  # pandas
    if isinstance(values, numpy.ma.MaskedArray):
        return values.tolist()
    if isinstance(values, tuple | range):
        return list(values)
    return numpy.asarray(values) if hasattr(values, "__array__") else values


def _type_of(value: object) -> str:
    return f"an object of the type {type(value).__name__}"
