"""Costs at several sizes, as sweeps: series along straight lines through them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from leastwise.measuring.measurements import Measurements, Provenance, save_series
from leastwise.sizes import plain
from leastwise.storage import PathLike

Point = tuple[float, ...]


@dataclass(frozen=True)
class Sweeps:
    """Every raw repeat of one piece of code, whose input has two or three sizes."""

    sweeps: tuple[Measurements, ...]

    @property
    def name(self) -> str:
        return self.sweeps[0].name

    @property
    def size_names(self) -> tuple[str, ...]:
        return self.sweeps[0].method.size_names

    @property
    def metric(self) -> str:
        return self.sweeps[0].metric

    @property
    def unit(self) -> str | None:
        return self.sweeps[0].unit

    @property
    def sizes(self) -> tuple[Point, ...]:
        """The sizes of each input, in the order of `size_names`."""
        return tuple(one.method.point(n) for one in self.sweeps for n in one.sizes)

    @property
    def values(self) -> tuple[tuple[float, ...], ...]:
        return tuple(repeats for one in self.sweeps for repeats in one.values)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for one in self.sweeps for note in one.notes))

    @property
    def method(self) -> Provenance:
        """How the sweeps were taken, with whatever befell any of them."""
        methods = [one.method for one in self.sweeps]
        return replace(
            methods[0],
            interrupted=any(one.interrupted for one in methods),
            lower_bound=any(one.lower_bound for one in methods),
            slows_with_use=any(one.slows_with_use for one in methods),
            unseen=tuple(dict.fromkeys(gap for one in methods for gap in one.unseen)),
        )

    def save(self, path: PathLike) -> None:
        """Write every raw value as JSON, which `lw.load` reads back."""
        save_series(self.sweeps, path)


def joined(series: Iterable[Measurements]) -> list[Measurements | Sweeps]:
    """Put together the sweeps that belong to one piece of code."""
    groups: dict[object, list[Measurements]] = defaultdict(list)
    for place, one in enumerate(series):
        names = one.method.size_names
        groups[(one.name, one.method.id, one.metric, names) if names else place].append(
            one
        )
    return [
        Sweeps(tuple(group)) if group[0].method.size_names else group[0]
        for group in groups.values()
    ]


def apart(series: Iterable[Measurements | Sweeps]) -> Iterator[Measurements]:
    """Undo `joined`."""
    for one in series:
        yield from one.sweeps if isinstance(one, Sweeps) else [one]


def along_first(
    method: Provenance, names: Sequence[str], held: Sequence[float]
) -> Provenance:
    """Mark a series as a sweep of the first of several sizes, if there are several."""
    if len(names) < 2:
        return method
    plain_names = tuple(f"n{name}" if name.isdigit() else name for name in names)
    sizes, scales = (0, *map(plain, held)), (1, *[0] * len(held))
    return replace(
        method, size_names=plain_names, held=sizes, scales=scales, x=", ".join(names)
    )
