"""A second-order cone program, written in affine expressions and solved by Clarabel.

An expression is an array whose last axis holds a constant and then a factor for each variable.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from flybridge.jit.records import Floats

_ACCURACY = 1e-5
_NOISE = 1e-7  # a factor below it is rounding, and would only make the matrix dense


class ConeProgram:
    def __init__(self, variables: int) -> None:
        self._width = 1 + variables
        self._rows: list[Floats] = []
        self._cones: list[Floats] = []

    def not_negative(self, *expressions: Floats) -> None:
        self._rows += [each.reshape(-1, self._width) for each in expressions]

    def no_longer(self, vectors: Floats, lengths: Floats) -> None:
        """Each of the `vectors` is at most as long as its own of the `lengths`."""
        vectors = vectors.reshape(-1, *vectors.shape[-2:])
        lengths = np.broadcast_to(lengths, vectors[:, 0].shape)
        self._cones.append(np.concatenate([lengths[:, None], vectors], axis=1))

    def minimise(self, cost: Floats, squares: Floats) -> Floats | None:
        """The variables with the least `cost` plus sum of `squares`, or None if it finds none.

        Other threads run meanwhile.
        """
        import clarabel

        settings = clarabel.DefaultSettings()
        settings.verbose = settings.iterative_refinement_enable = False
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = _ACCURACY
        settings.max_iter, settings.direct_solve_method = 40, "qdldl"
        cones: list[Any] = [clarabel.NonnegativeConeT(sum(map(len, self._rows)))]
        for each in self._cones:
            cones += [clarabel.SecondOrderConeT(each.shape[1])] * len(each)
        rows = np.concatenate([*self._rows, *(c.reshape(-1, self._width) for c in self._cones)])
        products = 2 * np.einsum("ki,kj->ij", squares, squares)
        solution = clarabel.DefaultSolver(
            _sparse(np.triu(products[1:, 1:])),
            (cost + products[0])[1:].tolist(),
            _sparse(-rows[:, 1:]),
            rows[:, 0].tolist(),
            cones,
            settings,
        ).solve()
        solved = (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved)
        return np.array(solution.x) if solution.status in solved else None


def _sparse(matrix: Floats) -> SimpleNamespace:
    """What Clarabel reads of SciPy's `csc_matrix`, whose import takes longer than all the plans."""
    columns, rows = np.nonzero(np.abs(matrix.T) > _NOISE)
    return SimpleNamespace(
        shape=matrix.shape,
        data=matrix[rows, columns].tolist(),
        indices=rows.tolist(),
        indptr=np.searchsorted(columns, np.arange(matrix.shape[1] + 1)).tolist(),
        has_canonical_format=True,
    )
