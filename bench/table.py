"""The rows of docs/reference/performance.md: what they hold, and how they are written there."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

COLUMNS = ("Arguments", "Measure", "Device", "simrun", "Against", "Ratio", "Target", "Of ceiling")


def number(value: float) -> str:
    """Three significant digits, in the style of 0.0123, 123 and 1.23e4."""
    rounded = f"{value:.2e}"
    digits, exponent = rounded.split("e")
    if -3 <= int(exponent) < 3:
        return f"{float(rounded):.{2 - int(exponent)}f}"
    return f"{digits}e{int(exponent)}"


@dataclass
class Figure:
    values: Sequence[float]  # one for each run
    unit: str = ""
    detail: str = ""
    is_derived: bool = False  # from other figures, and so with no runs of its own

    @property
    def median(self) -> float:
        return median(self.values)

    def __str__(self) -> str:
        if self.is_derived:
            return number(self.median)
        runs = "1 run" if len(self.values) == 1 else f"{len(self.values)} runs"
        notes = "; ".join(filter(None, [runs, self.detail]))
        return f"{number(self.median)} {self.unit}".rstrip() + f" ({notes})"


@dataclass
class Peer:
    name: str
    figure: Figure | str  # or why there is none

    def __str__(self) -> str:
        return f"{self.name}: {f'*{self.figure}*' if isinstance(self.figure, str) else self.figure}"


@dataclass
class AtLeast:
    bound: float
    sign = "≥"

    def is_met(self, value: float) -> bool:
        return value >= self.bound


@dataclass
class AtMost:
    bound: float
    sign = "≤"

    def is_met(self, value: float) -> bool:
        return value <= self.bound


@dataclass
class Row:
    measure: str
    device: str
    ours: Figure | str  # or a finding in words
    peers: Sequence[Peer] = ()
    target: AtLeast | AtMost | None = None  # for the ratio if there are peers, else for `ours`
    ceiling_share: float | None = None
    is_provisional: bool = False  # it rests on rows that lack a peer

    @property
    def peer_medians(self) -> list[float]:
        return [peer.figure.median for peer in self.peers if isinstance(peer.figure, Figure)]

    @property
    def ratio(self) -> float | None:
        """To the best peer, which is the one with the largest figure."""
        if isinstance(self.ours, str) or not self.peer_medians:
            return None
        return self.ours.median / max(self.peer_medians)

    def verdict(self) -> str:
        if self.target is None or isinstance(self.ours, str):
            return ""
        value = self.ratio if self.peers else self.ours.median
        if value is not None and not self.target.is_met(value):
            outcome = "**missed**"
        elif self.is_provisional or len(self.peer_medians) < len(self.peers):
            outcome = "open"  # a peer without a figure might have been the best
        else:
            outcome = "met"
        bound = self.target.bound
        return f"{self.target.sign} {number(bound) if bound >= 1e4 else f'{bound:g}'}: {outcome}"

    def markdown(self, arguments: str) -> str:
        return line_of(
            f"`{arguments}`",
            self.measure,
            self.device,
            str(self.ours),
            "<br>".join(map(str, self.peers)),
            "" if self.ratio is None else number(self.ratio),
            self.verdict(),
            "" if self.ceiling_share is None else percentage(self.ceiling_share),
        )


def percentage(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def line_of(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "/") for cell in cells) + " |"


def cells_of(line: str) -> dict[str, str]:
    """Empty unless the line is a benchmark's row."""
    cells = [cell.strip() for cell in line.split("|")[1:-1]]
    is_row = line.startswith("| `") and len(cells) == len(COLUMNS)
    return dict(zip(COLUMNS, cells, strict=True)) if is_row else {}


def has_every_peer(cells: dict[str, str]) -> bool:
    """The reason for a missing figure is in italics."""
    return "*" not in cells["Against"]


HEADING = [line_of(*COLUMNS), "|---" * len(COLUMNS) + "|"]


def with_rows(page: Sequence[str], rows: Sequence[str]) -> list[str]:
    """Put one benchmark's rows in place of those with the same arguments, else after the last."""
    keys = [cells_of(line).get("Arguments") for line in page]
    key = cells_of(rows[0])["Arguments"]
    if not any(keys):
        return [*page, *[""][: len(page)], *HEADING, *rows]
    at = keys.index(key) if key in keys else max(i for i, old in enumerate(keys) if old) + 1
    rest = [line for line, old in zip(page[at:], keys[at:], strict=True) if old != key]
    return [*page[:at], *rows, *rest]
