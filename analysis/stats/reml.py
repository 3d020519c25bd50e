"""A linear mixed model with random intercepts, by REML, with Satterthwaite degrees of freedom.

The criterion is that of Bates et al. (2015, lme4) and the degrees of freedom those of Kuznetsova
et al. (2017, lmerTest). statsmodels has neither crossed effects at this size nor these tests.

Rating data has many cases and few raters. The terms nested in the case are therefore removed in
closed form, one level at a time, which leaves one small dense system for the raters' terms and
the fixed effects. The gradient is exact, so a fit takes about twenty such solves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse

from analysis.stats.base import TINY, Array, Codes, Undefined, f_p, need

STEP = 1e-4  # For the Hessian, by central differences of the gradient.
LARGEST = 20.0  # Past e**20 times the residual variance, cross-products lose their digits.
NO_RESIDUAL = "the scores have no variation left once systems, cases and raters are allowed for"


@dataclass(frozen=True)
class Contrast:
    value: float
    se: float
    df: float


@dataclass(frozen=True)
class FTest:
    f: float
    df1: float
    df2: float
    p: float


@dataclass(frozen=True)
class Fit:
    coefficients: Array
    covariance: Array
    variances: dict[str, float]
    criterion: float
    n: int
    _slopes: Array  # Of `covariance`, along each free variance parameter.
    _uncertainty: Array  # The covariance of those parameters.

    def contrast(self, weights: Array) -> Contrast:
        variance = float(weights @ self.covariance @ weights)
        slope = self._slopes @ weights @ weights
        df = 2 * variance**2 / float(slope @ self._uncertainty @ slope)
        df = min(max(df, 1.0), self.n - len(self.coefficients))
        return Contrast(float(weights @ self.coefficients), variance**0.5, df)

    def f_test(self, rows: Array) -> FTest:
        """Fai and Cornelius (1996): pool the degrees of freedom of independent contrasts."""
        directions = np.linalg.eigh(rows @ self.covariance @ rows.T)[1].T @ rows
        parts = [self.contrast(direction) for direction in directions]
        f = float(np.mean([(part.value / part.se) ** 2 for part in parts]))
        each = np.array([part.df for part in parts])
        if each.min() <= 2:
            df = float(each.min())
        else:
            expected = float((each / (each - 2)).sum())
            df = 2 * expected / (expected - len(parts))
        return FTest(f, len(parts), df, f_p(f, len(parts), df))


class _Point(NamedTuple):
    log_det: float
    squares: float
    log_det_slope: Array
    squares_slope: Array
    coefficients: Array
    unscaled: Array


def indicators(codes: Codes) -> Any:
    """A sparse matrix with a row per observation and a 1 in the column of its group."""
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


class _Nesting:
    """The cross-products of `columns`, weighted by the inverse covariance within cases.

    Removing a level subtracts, for each of its groups, gain x the outer product of the group's
    weighted total. Weight and gain depend only on how many scores lie where in a case, so few
    kinds occur. Their products are summed once here, and a fit then never touches the data.
    """

    def __init__(self, columns: Any, nested: list[Codes]) -> None:
        self.plain = (columns.T @ columns).toarray()
        if not nested:
            return
        first = np.unique(nested[0], return_index=True)[1]
        self.groups = [codes[first] for codes in nested]  # Of each of the finest groups.
        self.counts = np.bincount(nested[0])
        totals = (indicators(nested[0]).T @ columns).tocoo()
        # Groups whose weights agree at these arbitrary ratios agree at all ratios.
        probe = self._weights(np.sqrt([0.2, 0.3, 0.7][: len(nested)]))[0]
        self.sums = [
            self._sums(totals, groups, np.round(weight + 1j * gain, 13))
            for groups, (weight, gain) in zip(self.groups, probe, strict=True)
        ]

    def _weights(self, ratios: Any) -> tuple[list[tuple[Any, Any]], Any]:
        weight, levels, log_det = np.ones(len(self.counts)), [], 0.0
        for groups, ratio in zip(self.groups, ratios, strict=True):
            counts = np.zeros(groups.max() + 1, dtype=ratios.dtype)
            np.add.at(counts, groups, self.counts * weight)
            log_det = log_det + np.log(1 + ratio * counts).sum()
            shrink = (1 / (1 + ratio * counts))[groups]
            levels.append((weight, ratio * shrink))
            weight = weight * shrink
        return levels, log_det

    def _sums(self, totals: Any, groups: Codes, kinds: Any) -> tuple[Any, Codes, Codes]:
        """A column of summed products for each pair of kinds, and an example of either kind."""
        size, (_, example, kind) = len(self.plain), np.unique(kinds, True, True)
        used, column = np.unique(kind[totals.row] * size + totals.col, return_inverse=True)
        apart = sparse.csr_array((totals.data, (groups[totals.row], column)))
        products = (apart.T @ apart).tocoo()
        (a, row), (b, col) = (
            np.divmod(used[products.row], size),
            np.divmod(used[products.col], size),
        )
        pairs, pair = np.unique(a * len(example) + b, return_inverse=True)
        sums = sparse.csc_array((products.data, (row * size + col, pair)), (size**2, len(pairs)))
        return sums, example[pairs // len(example)], example[pairs % len(example)]

    def products(self, ratios: Any) -> tuple[Any, Any]:
        """With the log determinant of that covariance. The ratios are complex."""
        levels, log_det = self._weights(ratios)
        left = self.plain.astype(complex)
        for (sums, a, b), (weight, gain) in zip(self.sums, levels, strict=True):
            # As two real columns, or SciPy would make a complex copy of `sums` each time.
            parts = (gain[a] * weight[a] * weight[b]).view(float).reshape(-1, 2)
            left -= (sums @ parts).view(complex).reshape(left.shape)
        return left, log_det


class _Problem:
    def __init__(self, y: Array, fixed: Array, nested: list[Codes], crossed: list[Codes]) -> None:
        blocks = [*map(indicators, crossed), sparse.csr_array(np.column_stack([fixed, y]))]
        self.nesting = _Nesting(sparse.hstack(blocks, format="csr"), nested)
        self.df = len(y) - fixed.shape[1]
        self.levels = np.array([codes.max() + 1 for codes in nested + crossed], dtype=int)
        self.group_size = len(y) / self.levels
        self.term = np.repeat(np.arange(len(crossed)), self.levels[len(nested) :])
        self.depth = len(nested)

    def ratios(self, x: Array) -> Array:
        """Variances over the residual's. In x, the log of an expected F, the surface is a bowl."""
        return np.expm1(x) / self.group_size

    def at(self, x: Array) -> _Point:
        ratios = self.ratios(x)
        # A complex step gives the value and its exact derivative in one pass (Squire, Trapp 1998).
        steps = ratios[: self.depth] + 1e-30j * np.eye(self.depth)
        passes = [self.nesting.products(step) for step in steps]
        products = passes[0][0].real.copy() if passes else self.nesting.plain
        log_det = passes[0][1].real if passes else 0.0
        random = len(self.term)
        scale = np.ones(len(products) - 1)
        scale[:random] = np.sqrt(ratios[self.depth :])[self.term]
        system = products[:-1, :-1] * np.outer(scale, scale)
        system[np.arange(random), np.arange(random)] += 1
        factor = linalg.cholesky(system, lower=True, overwrite_a=True, check_finite=False)
        # Everything follows from this triangle, in half the work of solving for the inverse.
        root = linalg.lapack.dtrtri(factor, lower=True)[0] * scale
        inverse = root.T @ root
        effects = inverse @ products[:-1, -1]
        residual = np.append(-effects, 1)
        leftover = products @ residual
        need(leftover[-1] > TINY, NO_RESIDUAL)

        rows = linalg.blas.dtrmm(1.0, root, products[:random, :-1].T, lower=True)
        traces = products.diagonal()[:random] - np.einsum("ij,ij->j", rows, rows)
        log_det_slope = [
            (d.imag + np.einsum("ij,ij", inverse, k.imag[:-1, :-1])) * 1e30 for k, d in passes
        ]
        squares_slope = [(k @ residual).imag @ residual * 1e30 for k, _ in passes]
        chain = np.exp(x) / self.group_size
        return _Point(
            float(log_det + 2 * np.log(factor.diagonal()).sum()),
            float(leftover[-1]),
            np.append(log_det_slope, np.bincount(self.term, traces)) * chain,
            np.append(squares_slope, -np.bincount(self.term, leftover[:random] ** 2)) * chain,
            effects[random:],
            inverse[random:, random:].copy(),
        )

    def criterion(self, point: _Point) -> float:
        return float(point.log_det + self.df * (1 + np.log(2 * np.pi * point.squares / self.df)))

    def minimise(self) -> Array:
        if not len(self.levels):
            return np.empty(0)
        unit = np.sqrt(self.levels)  # Makes the curvature about 1 in every direction.

        def objective(scaled: Array) -> tuple[float, Array]:
            point = self.at(scaled / unit)
            slope = point.log_det_slope + self.df * point.squares_slope / point.squares
            return self.criterion(point), slope / unit

        result = optimize.minimize(
            objective,
            np.log1p(0.2 * self.group_size) * unit,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, LARGEST * u) for u in unit],
            options={"ftol": 1e-14, "gtol": 1e-5, "maxiter": 200},
        )
        x = result.x / unit
        need(x.max() < LARGEST - 1, NO_RESIDUAL)
        free_slope = np.where(x > STEP, np.abs(result.jac), -result.jac)
        need(free_slope.max() < 0.05, "the mixed model did not converge")
        return np.asarray(x)


def fit(y: Array, fixed: Array, nested: Mapping[str, Codes], crossed: Mapping[str, Codes]) -> Fit:
    """Fit y on the columns of `fixed`, which must have full rank and span a constant.

    Each term gives every observation's group, coded from 0. The `nested` terms run from the
    finest to the coarsest, and each lies within the next.
    """
    need(len(y) > fixed.shape[1], "there are too few scores to estimate their variation")
    centre = y.mean()
    problem = _Problem(y - centre, fixed, list(nested.values()), list(crossed.values()))
    try:
        x = problem.minimise()
        point = problem.at(x)
        slopes, uncertainty = _curvature(problem, x, point)
    except linalg.LinAlgError as error:
        raise Undefined(NO_RESIDUAL) from error
    residual = point.squares / problem.df
    variances = dict(
        zip([*nested, *crossed], map(float, problem.ratios(x) * residual), strict=True)
    )
    constant = np.linalg.solve(fixed.T @ fixed, fixed.sum(axis=0))
    return Fit(
        point.coefficients + centre * constant,
        point.unscaled * residual,
        variances | {"residual": residual},
        problem.criterion(point),
        len(y),
        slopes * residual,
        uncertainty,
    )


def _curvature(problem: _Problem, x: Array, point: _Point) -> tuple[Array, Array]:
    """Slopes and covariance in the free parameters, the log residual variance coming last.

    A variance estimated at zero adds nothing to either, as in lmerTest.
    """
    free = np.flatnonzero(x > STEP)
    residual = point.squares / problem.df
    hessian = np.full((len(free) + 1, len(free) + 1), float(problem.df))
    hessian[-1, :-1] = hessian[:-1, -1] = -point.squares_slope[free] / residual
    slopes = []
    for row, step in enumerate(np.eye(len(x))[free] * STEP):
        up, down = problem.at(x + step), problem.at(x - step)
        change = up.log_det_slope - down.log_det_slope
        change = change + (up.squares_slope - down.squares_slope) / residual
        hessian[row, :-1] = change[free] / (2 * STEP)
        slopes.append((up.unscaled - down.unscaled) / (2 * STEP))
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
    values, vectors = values[values > 1e-6], vectors[:, values > 1e-6]
    return np.array([*slopes, point.unscaled]), 2 * (vectors / values) @ vectors.T
