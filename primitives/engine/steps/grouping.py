"""What the steps share that make one row of all the rows with the same key."""

from abc import abstractmethod

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import Combinations, Stack, combinations, encode, has_key
from harmolog.primitives.engine.steps.step import RowStep
from harmolog.primitives.tables.buffers import from_numpy


class GroupingStep(RowStep):
    """It is right on any batch that holds, in their order, all the rows of each of its keys."""

    needs_all_rows = True

    @abstractmethod
    def key(self, index: int, stack: Stack, layout: Layout) -> list[pa.ChunkedArray]:
        """The cells that say which rows belong together."""

    def groups(self, index: int, stack: Stack, layout: Layout) -> Combinations:
        """A row with a blank in its key stays alone."""
        key = self.key(index, stack, layout)
        found = combinations(key, stack.rows)
        whole = has_key(key)
        if whole.all():
            return found
        codes, distinct = encode(
            pa.chunked_array([from_numpy(np.where(whole, found.codes, -1 - np.arange(stack.rows)))])
        )
        return Combinations(codes, len(distinct))
