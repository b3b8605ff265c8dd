"""The blocks, tables and figures of a comparison on Gaussian classes."""

from gaussrisk.experiments.comparison.costs import (
    curve_seconds,
    job_memory_mb,
    replication_seconds,
    split_replications,
)
from gaussrisk.experiments.comparison.schema import Parameters
from gaussrisk.experiments.kind import MAIN, Block, FigureInfo

KEPT_SAMPLES = 200
"""How many replications' own errors, and in one dimension thresholds, are kept for figures."""
KEPT_BOUNDARIES = 30
KEPT_POINTS = 10_000
"""Of each class."""

_BLOCK_OVERHEAD = 0.02


def traced_samples(parameters: Parameters) -> int:
    """How many replications' boundaries are kept."""
    return min(parameters.replications, KEPT_SAMPLES if parameters.p == 1 else KEPT_BOUNDARIES)


def memory_mb(parameters: Parameters) -> int:
    """The memory for the largest sample."""
    points = max(sum(parameters.counts), 2 * max(parameters.n or [0]))
    return job_memory_mb(parameters.classifiers, points, parameters.p)


def blocks(parameters: Parameters) -> list[Block]:
    """The replications at the classes' counts, then those at each n."""
    specs, p, points = parameters.classifiers, parameters.p, sum(parameters.counts)
    each = replication_seconds(specs, points, p)
    planned = []
    for part in split_replications(parameters.replications, points):
        traced = len(range(traced_samples(parameters))[part.start : part.stop])  # at twice the cost
        seconds = _BLOCK_OVERHEAD + each * (len(part) + traced)
        planned.append(Block(seconds, {"start": part.start, "stop": part.stop}))
    for n in parameters.n or ():
        each = curve_seconds(specs, n, p)
        planned += [
            Block(_BLOCK_OVERHEAD + each * len(part), {"n": n, "block": index, "size": len(part)})
            for index, part in enumerate(split_replications(parameters.replications, 2 * n))
        ]
    return planned


def tables(parameters: Parameters) -> dict[str, str]:
    """The public tables' captions."""
    captions = {
        MAIN: f"Expected true error over {parameters.replications:,} training samples of "
        f"{_sample(parameters)}, with its standard error, beside the exact error of the Bayes "
        f"rule. {_priors(parameters)}{parameters.rlzee_remark}"
    }
    if parameters.n:
        captions["curves"] = _curves(parameters) + parameters.rlzee_remark
    return captions


def figures(parameters: Parameters, name: str) -> list[FigureInfo]:
    """The boundaries on one sample, their variation, the true errors, and perhaps curves."""
    kept = min(parameters.replications, KEPT_SAMPLES)
    listed = [
        _one_sample(parameters, name),
        _variation(parameters, f"{name}-variation"),
        FigureInfo(
            f"{name}-errors",
            f"True errors after training on {_sample(parameters)}. Each dot is one of the first "
            f"{kept} samples. A diamond is the mean of all {parameters.replications:,}, with a "
            "bar of two standard errors each way. The dashed line is the Bayes rule, which has "
            "the least total error, though not always the least on one class. "
            f"{_priors(parameters)}{parameters.rlzee_remark}",
            "Dot plots of each classifier's true error: in total, on each class, and balanced.",
        ),
    ]
    if parameters.n:
        listed.append(
            FigureInfo(
                f"{name}-curves",
                f"{_curves(parameters)} Bands reach two standard errors each way. A hollow marker "
                "averages only the fits that could be made, and a gap means that none could."
                f"{parameters.rlzee_remark}",
                "Learning curves: each classifier's expected error against the sample size.",
                table="curves",
            )
        )
    return listed


def _one_sample(parameters: Parameters, name: str) -> FigureInfo:
    if parameters.p == 1:
        caption = (
            "Above, the classes' densities, each times its prior, and one training sample of "
            f"{_sample(parameters)}. Below, the thresholds fitted to it, and the Bayes rule's."
        )
        alt = "Two bell curves, above a row of marks for each classifier's thresholds."
    else:
        caption = (
            f"Boundaries fitted to one training sample of {_sample(parameters)}, and the Bayes "
            "boundary. Ellipses lie one and two standard deviations from the true means."
            f"{_projection(parameters)}"
        )
        alt = "Points of two classes, with their ellipses and each classifier's boundary."
    if max(parameters.counts) > KEPT_POINTS:
        caption += f" At most {KEPT_POINTS:,} points of a class are drawn."
    return FigureInfo(name, caption, alt, table="boundaries")


def _variation(parameters: Parameters, name: str) -> FigureInfo:
    samples = f"{traced_samples(parameters)} training samples of {_sample(parameters)}"
    if parameters.p == 1:
        caption = (
            f"Each classifier's thresholds on {samples}, against the Bayes rule's (dashed). Those "
            "far outside both classes are left out."
        )
        alt = "A row of dots for each classifier, at its thresholds on many samples."
    else:
        caption = (
            f"Each classifier's boundaries on {samples}, against the Bayes boundary (dashed) and "
            f"the classes' ellipses.{_projection(parameters)}"
        )
        alt = "A panel for each classifier, with its boundaries on many samples overlaid."
    return FigureInfo(name, caption, alt, table="boundaries")


def _sample(parameters: Parameters) -> str:
    (first, second), counts = parameters.class_names, parameters.counts
    return (
        f"{counts[0]:,} point{'s' * (counts[0] > 1)} of “{first}” and {counts[1]:,} of “{second}”"
    )


def _priors(parameters: Parameters) -> str:
    first, second = parameters.priors
    if first == second:
        return "The priors are equal."
    return f"The total weighs the classes by their priors, {first:.4g} and {second:.4g}."


def _curves(parameters: Parameters) -> str:
    caption = (
        "Expected true error after training on n points of each class, over "
        f"{parameters.replications:,} samples for each n. {_priors(parameters)}"
    )
    if parameters.priors[0] != parameters.priors[1]:
        caption += " Only LDA and QDA are told them; other classifiers learn as if they were equal."
    return caption


def _projection(parameters: Parameters) -> str:
    if parameters.p <= 2:
        return ""
    return (
        f" The classes are a projection from {parameters.p} dimensions on a plane through both "
        "means, spanned by Fisher's discriminant and the remaining direction in which the "
        "covariances differ most. Each boundary is its slice by that plane, so a projected point "
        "need not lie on the side that it is assigned to. Most points lie far from the plane, "
        "where a curved boundary can be quite different."
    )
