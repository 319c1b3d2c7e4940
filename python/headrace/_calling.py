"""Runs the user's code, in whichever process, and turns what it raises into a Failure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from headrace._answers import Column, Function, WrongAnswer, columns_from
from headrace._functions import Failure, NoFunction, ready_to_call


@dataclass(frozen=True)
class Caller:
    function: Function
    adds: list[str]

    def __call__(self, size: int, given: dict[str, Any]) -> dict[str, Column] | Failure:
        try:
            return columns_from(self.function, size, given, self.adds)
        except WrongAnswer as fault:
            return Failure(str(fault))
        except (Exception, SystemExit) as error:
            return Failure.of(error)


def loaded(find: Callable[[], object], adds: list[str]) -> Caller | Failure:
    """`find` gives a callable, or `FILE:NAME`."""
    try:
        return Caller(ready_to_call(find()), adds)
    except NoFunction as fault:
        return Failure(str(fault))
    except (Exception, SystemExit) as error:
        return Failure.of(error)
