"""The tables of docs/performance.md. Each is what one group gave on one kind of machine."""

import re
from collections.abc import Iterable

from rows import Row

TABLE = re.compile(r"<!-- (\S+) on (\S+) -->\n.*?<!-- end -->\n", re.DOTALL)
HEADING = "| Job | Headrace | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|\n"


def format_row(row: Row) -> str:
    met = {None: "", True: "yes", False: "**no**"}[row.met]
    return "| " + " | ".join([row.job, row.ours, row.beside, row.ratio, row.target, met]) + " |\n"


def format_table(group: str, kind: str, machine: str, rows: Iterable[Row]) -> str:
    caption = f"`scripts/bench {group}`, on {machine}:"
    body = "".join(map(format_row, rows))
    return f"<!-- {group} on {kind} -->\n{caption}\n\n{HEADING}{body}<!-- end -->\n"


def groups_in(page: str, kind: str) -> list[str]:
    return [group for group, where in TABLE.findall(page) if where == kind]


def row_in(page: str, group: str, kind: str, job: str) -> list[str]:
    """The cells of the table's first row that has the text `job`."""
    table = next(found[0] for found in TABLE.finditer(page) if found.groups() == (group, kind))
    return next(line for line in table.splitlines() if job in line).strip("| ").split(" | ")


def merged(page: str, output: str) -> str:
    """Each table of the output replaces the page's for its group and kind, if it has one."""
    new = {table.groups(): table[0] for table in TABLE.finditer(output)}
    return TABLE.sub(lambda old: new.get(old.groups(), old[0]), page)
