"""Section 2 and Table 1: the exact formula, and what it is the error of."""

import math

import numpy as np
import pandas as pd
from scipy.stats import chi2

from gaussrisk.gaussian.geometry import geometry
from gaussrisk.papers.claim import Experiments, Finding, Printed, claim, joint, verdict
from gaussrisk.papers.diciunas2001 import facts
from gaussrisk.papers.diciunas2001.claims.criteria import (
    LAST_DIGIT,
    LEVEL,
    STANDARD_ERRORS,
)
from gaussrisk.papers.display import up

_ROUNDING = 1e-9
_AGREE = (
    f"Every point is within {STANDARD_ERRORS} standard errors, and together they pass a "
    f"chi-square test at level {LEVEL:g}."
)


def _agreement(simulated: pd.DataFrame, exact: np.ndarray) -> Finding:
    z = (simulated["error"].to_numpy() - exact) / simulated["uncertainty"].to_numpy()
    worst, p_value = abs(z).max(), chi2.sf(z @ z, len(z))
    return Finding(
        f"The {len(z)} simulated points lie within {up(worst, 1):.1f} standard errors of eq. 19.",
        verdict(holds=worst <= STANDARD_ERRORS and p_value > LEVEL),
        worst,
        1,
    )


@claim(
    "per-set",
    where="Sections 1-2, eq. 19",
    claim="Eq. 19 is the expected error of drawing hyperplanes until one separates a given "
    "training set.",
    printed="one expected error for both procedures",
    criterion=f"Eq. 19 is within {STANDARD_ERRORS} standard errors of the simulated per-set error "
    "at every whole offset of Fig. 2.",
    uses=("per-set",),
)
def per_set(results: Experiments, printed: Printed) -> Finding:
    rows = facts.two_averages(results["per-set"])
    agrees = (rows["pooled_exact"] - rows["error"]).abs() <= STANDARD_ERRORS * rows["uncertainty"]
    worst = rows.iloc[0]
    return Finding(
        f"For offsets from 0 to 20, eq. 19 is {rows['ratio'].min():.2f} to {worst['ratio']:.2f} "
        f"times the per-set error. It is within {STANDARD_ERRORS} standard errors of that at "
        f"{agrees.sum()} of {len(rows)} points.",
        verdict(holds=agrees.all()),
        worst["ratio"],
        worst["ratio"] * worst["uncertainty"] / worst["error"],
    )


@claim(
    "centred-density",
    where="Eq. 17 and 18",
    claim="For centred data, eq. 17 and 18 reduce to the density that was already known.",
    printed="they coincide with that of Basalykas et al. (1996)",
    criterion="For p from 2 to 50 they are within a relative 10⁻⁹ of the centred "
    "density, which we derive as a product of a Beta and a Student density.",
    uses=("plane",),
    role="check",
)
def centred_density(results: Experiments, printed: Printed) -> Finding:
    rows = results["plane"].table("centred")
    gap = (rows["printed_density"] / rows["centred_density"] - 1).abs().max()
    measured = (
        f"At {len(rows)} points, they agree to {-math.log10(gap + math.ulp(1)) // 1:.0f} digits."
    )
    return Finding(measured, verdict(holds=gap <= _ROUNDING), gap, math.ulp(1))


@claim(
    "offsets",
    where="Fig. 1, eq. 9",
    claim="T is orthogonal, and takes the means to (m₁ ± δ/2, m₂), with m₁ and m₂ from eq. 9.",
    printed="the rows of T, and eq. 9",
    criterion="The printed rows of T and eq. 9 agree within 10⁻⁹ for Fig. 1's means.",
    uses=("plane",),
    role="check",
)
def offsets(results: Experiments, printed: Printed) -> Finding:
    points = results["plane"].table("rotation").set_index("point").loc[["c1", "c2"]]
    before, after = points[["x1", "x2"]].to_numpy(), points[["new_x1", "new_x2"]].to_numpy()
    delta, m1, m2 = geometry(*before)
    # These two images have the lengths and the angle of the means, so T is orthogonal too.
    gap = abs(after - [[m1 + delta / 2, m2], [m1 - delta / 2, m2]]).max()
    holds = gap <= _ROUNDING
    measured = "They agree to rounding error." if holds else f"They differ by {gap:.1e}."
    return Finding(measured, verdict(holds=holds), gap, math.ulp(abs(before).max()))


@claim(
    "table1",
    where="Table 1",
    claim="Eq. 19 has the tabulated values for p = 2, n = 10 and δ = 4.",
    printed="49 values, to four decimals",
    criterion="Every value is within one unit of the last printed digit; partly, if most are.",
    uses=("table1",),
)
def table1(results: Experiments, printed: Printed) -> Finding:
    cells = facts.table1_cells(results["table1"], printed)
    gaps = (cells["error"] - cells["printed"]).abs()
    close = gaps <= LAST_DIGIT
    return Finding(
        f"Of the {len(cells)} values, {(~cells['differs']).sum()} match after rounding, and the "
        f"largest difference is {gaps.max():.5f}.",
        verdict(holds=close.all(), partly=close.mean() > 0.5),
        gaps.max(),
        cells["uncertainty"].max(),
    )


@claim(
    "formula-plane",
    where="Eq. 18-19",
    claim="For p = 2, eq. 19 is the mean error of the (training set, hyperplane) pairs that make "
    "no training error.",
    printed="derived",
    criterion=f"Table 1's cells are simulated. {_AGREE}",
    uses=("table1-check",),
    role="check",
)
def formula_plane(results: Experiments, printed: Printed) -> Finding:
    rows = results["table1-check"].table()
    return _agreement(rows, rows["pooled_exact"].to_numpy())


@claim(
    "formula-general",
    where="Eq. 17 and 19",
    claim="For p ≥ 3, eq. 19 with the density of eq. 17 is the mean error of the pairs that "
    "make no training error.",
    printed="derived, and never evaluated",
    criterion=f"Points with p = 3, 10 and 50 are simulated. {_AGREE}",
    uses=("general-check",),
    role="check",
)
def formula_general(results: Experiments, printed: Printed) -> Finding:
    rows = results["general-check"].table().query("p >= 3")
    return _agreement(rows, rows["pooled_exact"].to_numpy())


formula = joint(
    "formula",
    [formula_plane, formula_general],
    where="Eq. 17-19",
    claim="Eq. 19 is the mean error of the pairs of a training set and a hyperplane that make no "
    "training error.",
    printed="derived",
    measured=lambda worst: (
        f"Simulations at p = 2, 3, 10 and 50 lie within {up(max(worst), 1):.1f} standard errors."
    ),
)


@claim(
    "symmetry",
    where="Section 3",
    claim="The error does not depend on the sign of m₁.",
    printed="E(m₁, m₂) = E(−m₁, m₂)",
    criterion=f"The error simulated at m₁ < 0 is compared with eq. 19 at −m₁. {_AGREE}",
    uses=("general-check",),
    role="check",
)
def symmetry(results: Experiments, printed: Printed) -> Finding:
    # Our integral assumes the symmetry, so only a simulation can test it.
    rows = results["general-check"].table().set_index(["p", "m1", "m2"])
    negative = rows.query("m1 < 0")
    mirrored = rows.loc[[(p, -m1, m2) for p, m1, m2 in negative.index], "pooled_exact"]
    return _agreement(negative, mirrored.to_numpy())


@claim(
    "acceptance",
    where="Eq. 3 and 19",
    claim="The denominator of eq. 19 is the chance that a random line separates a random "
    "training set.",
    printed="derived",
    criterion=f"In each case of Example 1 the simulated chance is within {STANDARD_ERRORS} "
    "standard errors of it.",
    uses=("example1",),
    role="check",
)
def acceptance(results: Experiments, printed: Printed) -> Finding:
    cases = results["example1"].table("experiment")
    z = (cases["acceptance"] - cases["exact_acceptance"]) / cases["acceptance_uncertainty"]
    simulated, exact = (
        facts.listed(cases[key], ".2g") for key in ("acceptance", "exact_acceptance")
    )
    return Finding(
        f"The simulated chances are {simulated}, and the exact ones {exact}.",
        verdict(holds=(z.abs() <= STANDARD_ERRORS).all()),
        z.abs().max(),
        1,
    )


CLAIMS = (
    offsets,
    centred_density,
    formula,
    formula_plane,
    formula_general,
    acceptance,
    per_set,
    table1,
    symmetry,
)
