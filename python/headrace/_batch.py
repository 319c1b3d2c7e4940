"""A batch as a function or a loop gets it."""

import json
from collections.abc import Collection, Iterator, MutableMapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from headrace import _native

DLPACK_CUDA = 2
LARGEST_EXACT_FLOAT = 2**53


class Declared(IntEnum):
    """Some of the engine's ColumnType."""

    INTEGER = 1
    NUMBER = 2
    TEXT = 3


class Cell(IntEnum):
    """The engine's Cell::Type."""

    NULL = 0
    FLAG = 1
    INTEGER = 2
    LARGE = 3
    REAL = 4
    TEXT = 5
    DOUBLES = 6
    JSON = 7
    IDS_16 = 8
    IDS_32 = 9
    FLOATS = 10


ITEM_TYPES: dict[int, str] = {
    Cell.DOUBLES: "float64",
    Cell.IDS_16: "uint16",
    Cell.IDS_32: "uint32",
    Cell.FLOATS: "float32",
}


class Buffers(NamedTuple):
    """A column as the engine lays it out: see ColumnBuffers."""

    declared: int
    is_utf8: bool
    validity: NDArray[Any]
    types: NDArray[Any]
    values: NDArray[Any]
    offsets: NDArray[Any]
    data: NDArray[Any]

    def holds_texts(self) -> bool:
        kinds = set(self.types.tobytes()) - {Cell.NULL}
        return self.declared == Declared.TEXT or kinds == {Cell.TEXT}


class ArrowTexts:
    """Texts that Arrow reads with no copy, as in `pyarrow.array(texts)`."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        _, is_utf8, validity, types, _, offsets, data = self._buffers
        if is_utf8:
            return _native.arrow_texts(validity, offsets, data)
        return _copied_for_arrow(_native.texts_in(types, offsets, data, "replace"))


def _copied_for_arrow(texts: list[Any]) -> tuple[object, object]:
    encoded = [b"" if text is None else text.encode(errors="replace") for text in texts]
    return _native.arrow_texts(
        numpy.packbits(numpy.array([text is not None for text in texts], bool), bitorder="little"),
        numpy.cumsum([0, *map(len, encoded)], dtype="uint32"),
        numpy.frombuffer(b"".join(encoded), "uint8"),
    )


class Texts(list[Any]):
    """Strings, with None for a null. Unless the list is changed, Arrow reads it with no copy."""

    def __init__(self, buffers: Buffers, errors: str) -> None:
        self._as_given = _native.texts_in(buffers.types, buffers.offsets, buffers.data, errors)
        self._arrow = ArrowTexts(buffers)
        super().__init__(self._as_given)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        if self != self._as_given:
            return _copied_for_arrow(self)
        return self._arrow.__arrow_c_array__(requested_schema)

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return list, (list(self),)


class DeviceArray:
    """An array on a GPU, for `torch.from_dlpack` or `cupy.from_dlpack`."""

    def __init__(self, array: _native.OnGpu) -> None:
        self._array = array
        self.shape = tuple(array.shape())
        self.dtype: numpy.dtype[Any] = numpy.dtype(array.dtype())

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<DeviceArray of {self.dtype} {self.shape} on GPU {self._array.gpu}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._array.gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The array is complete, so no stream needs to wait for it."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("take the array as it lies on its GPU, and copy it from there")
        return self._array.capsule()


class Batch(MutableMapping[str, Any]):
    """Some records, as a mapping of columns. It stays valid for as long as it is kept."""

    def __init__(self, size: int, columns: dict[str, Any]) -> None:
        self.size = size
        """The number of records. `len` gives the number of columns, as for any mapping."""
        self._given = columns
        self._made: dict[str, Any] = {}
        self._assigned: set[str] = set()
        self._copies: dict[str, Any] = {}
        """The columns as they were made, other than pixels and values."""

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        if name not in self._made:
            given = self._find(name)
            if isinstance(given, tuple):
                given = _values_of(Buffers(*given), is_path=name == "path")
                self._copies[name] = given.copy()
            self._made[name] = DeviceArray(given) if isinstance(given, _native.OnGpu) else given
        return self._made[name]

    def __setitem__(self, name: str, values: object) -> None:
        self._given[name] = None
        self._made[name] = values
        self._assigned.add(name)

    def __delitem__(self, name: str) -> None:
        del self._given[name]
        self._made.pop(name, None)

    def __getstate__(self) -> dict[str, object]:
        made = dict(self)
        own = {"_given": dict.fromkeys(made), "_made": made, "_assigned": set(self._assigned)}
        return {"size": self.size, "_copies": {}, **own}

    def __contains__(self, name: object) -> bool:
        return name in self._given

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)

    def __repr__(self) -> str:
        return f"<Batch of {self.size} records: {', '.join(self)}>"

    def _as_answer(self, adds: Collection[str]) -> dict[str, Any]:
        """What a function means by returning its batch: the columns that it has set or changed.

        Those in `adds` count too, since the function may find nothing to change in some batch.
        """
        edited = {
            name for name, copy in self._copies.items() if _differ(self._made.get(name), copy)
        }
        return {name: self[name] for name in self if name in self._assigned | edited | set(adds)}

    def arrow(self, name: str) -> ArrowTexts:
        """A column of texts as it came, for Arrow alone, which saves making Python's strings."""
        given = self._find(name)
        if not isinstance(given, tuple) or not Buffers(*given).holds_texts():
            raise TypeError(f"{name!r} is no column of texts; give Arrow batch[{name!r}]")
        return ArrowTexts(Buffers(*given))

    def _find(self, name: str) -> Any:  # noqa: ANN401
        if name not in self._given:
            raise KeyError(f"{name!r} is not in the batch, whose `columns` are {list(self)}")
        return self._given[name]


def _differ(values: object, copy: list[Any] | NDArray[Any]) -> bool:
    if isinstance(copy, numpy.ndarray):
        return not isinstance(values, numpy.ndarray) or values.tobytes() != copy.tobytes()
    return not isinstance(values, list) or list(map(id, values)) != list(map(id, copy))


def _values_of(column: Buffers, *, is_path: bool) -> list[Any] | NDArray[Any]:
    declared, _, _, types, values, _, data = column
    if column.holds_texts():
        # A path must still name its file if it is not UTF-8.
        return Texts(column, "surrogateescape" if is_path else "replace")
    kinds = set(types.tobytes())
    if kinds == {Cell.FLAG}:
        return values.astype(bool)
    if kinds == {Cell.REAL}:
        return values.view("float64")
    if kinds == {Cell.INTEGER} and declared != Declared.NUMBER:
        return values
    if _fits_in_floats(column, kinds):
        floats = numpy.where(types == Cell.REAL, values.view("float64"), values)
        return numpy.where(types == Cell.NULL, numpy.nan, floats)
    if kinds in ({Cell.FLOATS}, {Cell.DOUBLES}) and (values == values[0]).all():
        return data.view(ITEM_TYPES[types[0]]).reshape(len(types), values[0])
    return [_value_at(column, index) for index in range(len(types))]


def _fits_in_floats(column: Buffers, kinds: set[int]) -> bool:
    if kinds == {Cell.NULL}:
        return column.declared in (Declared.INTEGER, Declared.NUMBER)
    wholes = column.values[column.types == Cell.INTEGER]
    return kinds <= {Cell.NULL, Cell.INTEGER, Cell.REAL} and bool(
        ((wholes >= -LARGEST_EXACT_FLOAT) & (wholes <= LARGEST_EXACT_FLOAT)).all()
    )


def _value_at(column: Buffers, index: int) -> object:
    bits = column.values[index]
    data = column.data[column.offsets[index] : column.offsets[index + 1]]
    match kind := column.types[index]:
        case Cell.NULL:
            return None
        case Cell.FLAG:
            return bool(bits)
        case Cell.INTEGER:
            return int(bits)
        case Cell.LARGE:
            return int(bits.view("uint64"))
        case Cell.REAL:
            return float(bits.view("float64"))
        case Cell.TEXT:
            return data.tobytes().decode(errors="replace")
        case Cell.JSON:
            return json.loads(data.tobytes().decode(errors="replace"))
        case _:
            return data.view(ITEM_TYPES[kind])
