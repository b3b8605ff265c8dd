"""Section 4.2: different priors."""

import numpy as np
import pandas as pd

from gaussrisk.papers.claim import Experiments, Finding, Printed, claim, verdict
from gaussrisk.papers.perello2013.claims.criteria import (
    SHARE_CRITERION,
    SIGNIFICANT,
    USUALLY,
    fits_of,
    in_every_case,
    problem,
    share,
    share_finding,
    tally,
    variants_of,
)

_SQUARE = 5  # degrees
_IGNORED = 0.5  # the error on the small class


def _positions(fits: pd.DataFrame) -> str:
    means = fits.groupby("case", sort=False)["position"].mean()
    return " and ".join(f"{position:.3f} ({case})" for case, position in means.items())


@claim(
    "table2-priors",
    where="Table 2",
    claim="The priors are the classes' shares of the sample.",
    printed="0.0019 and 0.9981",
    criterion="Both shares round to the printed priors.",
    uses=("priors",),
)
def table2_priors(results: Experiments, printed: Printed) -> Finding:
    ours = problem(results["priors"], "table2", "along")
    gap = max(abs(ours[name, "prior"] - row["prior"]) for name, row in printed["table2"].items())
    measured = f"{ours['small', 'prior']:.6f} and {ours['large', 'prior']:.6f}"
    return Finding(measured, verdict(holds=gap <= 5e-5), gap, 0)


@claim(
    "priors-separable",
    where="Section 4.2.2",
    claim="The small and the large class are linearly separable.",
    printed="Separable",
    criterion=SHARE_CRITERION,
    uses=("priors",),
)
def separable(results: Experiments, printed: Printed) -> Finding:
    samples = results["priors"].table("samples")
    both = in_every_case(samples, samples["separable"])
    return share_finding(both, f"{tally(both)} samples are separable in both placements")


@claim(
    "lda-orthogonal",
    where="Section 4.2.2",
    claim="LDA's boundary is orthogonal to the line between the sample means.",
    printed="Orthogonal",
    criterion=f"Within {_SQUARE}° of orthogonal, in both placements. {SHARE_CRITERION}",
    uses=("priors",),
)
def lda_orthogonal(results: Experiments, printed: Printed) -> Finding:
    fits = fits_of(results["priors"], "lda")
    square = in_every_case(fits, fits["tilt"] <= _SQUARE)
    measured = f"{fits['tilt'].mean():.1f}° off on average; within {_SQUARE}° in {tally(square)}"
    return share_finding(square, f"{measured} samples")


@claim(
    "lda-nearer-small",
    where="Section 4.2.2",
    claim="LDA's boundary is not far from the centre, and a little nearer the small class.",
    printed="A little closer to the smaller class",
    criterion="It lies from a third to half of the way from the small class's mean to the "
    f"other's, in both placements. {SHARE_CRITERION}",
    uses=("priors",),
)
def lda_nearer_small(results: Experiments, printed: Printed) -> Finding:
    fits = fits_of(results["priors"], "lda")
    near = in_every_case(fits, fits["position"].between(1 / 3, 1 / 2))
    measured = f"{_positions(fits)} of the way on average; in range in {tally(near)} samples"
    return share_finding(near, measured)


@claim(
    "slp-ignores-small",
    where="Section 4.2.2",
    claim="The two points of the small class are almost invisible to the perceptron.",
    printed="A boundary that ignores the small class",
    criterion=f"The converged perceptron misses both points in both placements, in {USUALLY:.0%} "
    "of samples or more; partly, if one that is stopped early or penalised does.",
    uses=("priors",),
)
def slp_ignores_small(results: Experiments, printed: Printed) -> Finding:
    priors = results["priors"]

    def ignores(title: str) -> pd.Series:
        fits = fits_of(priors, title)
        return in_every_case(fits, fits["class_0_missed"] == priors.parameters.small.count)

    worst = max(variants_of(priors, "slp"), key=lambda title: ignores(title).mean())
    return Finding(
        f"Converged, it misses both in {tally(ignores('slp'))} samples; “{worst}” does in "
        f"{tally(ignores(worst))}",
        verdict(holds=ignores("slp").mean() >= USUALLY, partly=ignores(worst).mean() >= USUALLY),
        *share(ignores("slp")),
    )


@claim(
    "slp-varies",
    where="Section 4.2.2",
    claim="The perceptron's boundary varies a lot from sample to sample.",
    printed="A lot of variance",
    criterion="In some placement, the sd of the converged perceptron's position is twice both "
    "LDA's and the SVM's, or more; partly, if that of one stopped early or penalised is.",
    uses=("priors",),
)
def slp_varies(results: Experiments, printed: Printed) -> Finding:
    means = results["priors"].table().set_index(["classifier", "case"])
    sd = means["position_sd"]
    rival = np.maximum(sd["lda"], sd["svm-linear"])
    case = (sd["slp"] / rival).idxmax()
    ratio = sd["slp", case] / rival[case]
    others = max((sd[title] / rival).max() for title in variants_of(results["priors"], "slp"))
    relative = (means["position_sd_uncertainty"] / sd).xs(case, level="case")
    return Finding(
        f"An sd of {sd['slp', case]:.4f} of the distance between the means ({case}), against the "
        f"SVM's {sd['svm-linear', case]:.4f} and LDA's {sd['lda', case]:.4f}; stopped or "
        f"penalised, at most {others:.2f} times the larger of those",
        verdict(holds=ratio >= 2, partly=others >= 2),
        ratio,
        ratio * np.hypot(relative["slp"], relative["svm-linear"]),
    )


@claim(
    "slp-as-large-grows",
    where="Section 4.2.2",
    claim="The perceptron comes to ignore the small class as the large one grows.",
    printed="Argued, not run",
    criterion=f"The converged perceptron's error on the small class is below {_IGNORED} at the "
    "smallest count, and above it at the largest; partly, if that of one stopped early is.",
    uses=("growing",),
)
def slp_as_large_grows(results: Experiments, printed: Printed) -> Finding:
    means = results["growing"].table().sort_values("large_count")
    first, last = (means.groupby("classifier").nth(k).set_index("classifier") for k in (0, -1))
    start, end = first["class_0_error"], last["class_0_error"]
    fades = (start < _IGNORED) & (end.reindex(start.index) > _IGNORED)
    (stopped,) = variants_of(results["growing"], "slp")
    return Finding(
        f"From {means['large_count'].min():,} to {means['large_count'].max():,} points, the error "
        f"on the small class goes from {start['slp']:.1%} to {end['slp']:.1%} if converged, and "
        f"from {start[stopped]:.1%} to {end[stopped]:.1%} for “{stopped}”",
        verdict(holds=fades["slp"], partly=fades[stopped]),
        end["slp"],
        last.loc["slp", "class_0_uncertainty"],
    )


@claim(
    "svm-nearer-small",
    where="Section 4.2.2",
    claim="The SVM's boundary is nearer the small class.",
    printed="Closer to the smaller class",
    criterion="It lies less than half of the way from the small class's mean to the other's, in "
    f"both placements. {SHARE_CRITERION}",
    uses=("priors",),
)
def svm_nearer_small(results: Experiments, printed: Printed) -> Finding:
    fits = fits_of(results["priors"], "svm-linear")
    near = in_every_case(fits, fits["position"] < 1 / 2)
    measured = f"{_positions(fits)} of the way on average; nearer in {tally(near)} samples"
    return share_finding(near, measured)


@claim(
    "svm-varies",
    where="Section 4.2.2",
    claim="The SVM's boundary varies more as the small class shrinks.",
    printed="Argued, not run",
    criterion=f"The sd of its position is {SIGNIFICANT} standard errors greater at the smallest "
    "count than at the largest, and at no step falls by as many; partly, if only the first holds.",
    uses=("shrinking",),
)
def svm_varies(results: Experiments, printed: Printed) -> Finding:
    means = results["shrinking"].table().sort_values("small_count", ascending=False)
    own = means[means["classifier"] == "svm-linear"]
    sd, noise = own["position_sd"].to_numpy(), own["position_sd_uncertainty"].to_numpy()
    rise, uncertainty = sd[-1] - sd[0], np.hypot(noise[-1], noise[0])
    rises = rise > SIGNIFICANT * uncertainty
    steadily = (np.diff(sd) > -SIGNIFICANT * np.hypot(noise[1:], noise[:-1])).all()
    return Finding(
        f"An sd of {', '.join(f'{value:.3f}' for value in sd)} of the distance between the means, "
        f"at counts of {', '.join(map(str, own['small_count']))}",
        verdict(holds=rises and steadily, partly=rises),
        rise,
        uncertainty,
    )
