"""The allocator, on sized intervals."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from snugc import _core
from snugc._errors import InvalidInput

MOST = 1 << 40  # of times and sizes, so that their sums cannot overflow


class Buffer(NamedTuple):
    """Takes `size` bytes from the time `lower` until just before `upper`."""

    lower: int
    upper: int
    size: int
    alignment: int = 1
    offset: int | None = None  # if it is fixed


@dataclass(frozen=True)
class Allocation:
    offsets: list[int]
    height_bytes: int
    lower_bound_bytes: int  # proved: no placement is lower

    @property
    def proved_optimal(self) -> bool:
        return self.height_bytes == self.lower_bound_bytes


def allocate(
    buffers: Iterable[Buffer | tuple[int, int, int]],
    *,
    capacity: int | None = None,
    effort_steps: int = 10**9,
) -> Allocation:
    """Places buffers as low as it can, or just within `capacity` bytes. A step is roughly 10 ns of search."""
    checked = [Buffer(*buffer) for buffer in buffers]
    for index, buffer in enumerate(checked):
        lower, upper, size, alignment, offset = buffer
        if not (0 <= lower < upper <= MOST and 0 <= size <= MOST and 0 < alignment <= MOST):
            raise InvalidInput(
                f"buffer {index} needs 0 <= lower < upper, size >= 0 and alignment > 0, "
                f"all within 2**40: {buffer}"
            )
        if offset is not None and not (0 <= offset <= MOST and offset % alignment == 0):
            raise InvalidInput(f"buffer {index} needs an aligned offset from 0 to 2**40: {buffer}")
    return Allocation(*_core.allocate(checked, capacity, effort_steps))
