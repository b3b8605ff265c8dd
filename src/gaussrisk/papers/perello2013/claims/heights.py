"""Section 4.1: adult heights."""

from gaussrisk.papers.claim import Claim, Experiments, Finding, Printed, all_or_some, claim, joint
from gaussrisk.papers.perello2013.claims.criteria import (
    SHARE_CRITERION,
    fits_of,
    share_finding,
    tally,
    variants_of,
)

_CLOSE = 0.1  # cm


def _threshold_claim(classifier: str, subject: str) -> Claim:
    @claim(
        f"heights-{classifier}",
        where="Section 4.1.2",
        claim=f"{subject} is expected to divide the heights midway between the means.",
        printed="168.5",
        criterion=f"The mean threshold is within {_CLOSE} cm of the printed one at every setting "
        "that is tried, unless its descent raises the loss; partly, at some.",
        uses=("heights",),
        role="check",
    )
    def judge(results: Experiments, printed: Printed) -> Finding:
        heights = results["heights"]
        start, end = heights.parameters.male.mean, heights.parameters.female.mean
        fits = [
            fits_of(heights, title) for title in (classifier, *variants_of(heights, classifier))
        ]
        usual, *others = (start + (end - start) * own["position"] for own in fits)
        sound = [
            own for own, fit in zip(others, fits[1:], strict=True) if not fit["unconverged"].all()
        ]
        return Finding(
            f"The mean threshold is {usual.mean():.3f} ± {usual.sem():.3f} cm, with a standard "
            f"deviation of {usual.std():.2f} cm between samples.",
            all_or_some(
                [abs(own.mean() - printed["threshold"]) <= _CLOSE for own in (usual, *sound)]
            ),
            usual.mean(),
            usual.sem(),
        )

    return judge


lda_threshold = _threshold_claim("lda", "LDA")
slp_threshold = _threshold_claim("slp", "The perceptron")
svm_threshold = _threshold_claim("svm-linear", "The linear SVM")
thresholds = joint(
    "heights",
    [lda_threshold, slp_threshold, svm_threshold],
    where="Section 4.1.2",
    claim="LDA, the perceptron and the linear SVM all divide the heights midway between the means.",
    printed="168.5",
    measured=lambda means: "Their mean thresholds are {:.2f}, {:.2f} and {:.2f} cm.".format(*means),
)


@claim(
    "heights-inseparable",
    where="Section 4.1.2",
    claim="No threshold separates the sexes, so the SVM needs a soft margin.",
    printed="Not linearly separable",
    criterion=SHARE_CRITERION,
    uses=("heights",),
    role="check",
)
def inseparable(results: Experiments, printed: Printed) -> Finding:
    overlapping = ~results["heights"].table("samples")["separable"]
    return share_finding(overlapping, f"{tally(overlapping)} samples are inseparable.")
