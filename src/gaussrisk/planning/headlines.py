"""A plan's answer in a line, and its main figures by name, for the command line and the app."""

from gaussrisk.planning.answer import SampleSize
from gaussrisk.planning.summary import estimated_percent, share_met, size_range, writer_for
from gaussrisk.text import counted


def headline(plan: SampleSize) -> str:
    """The size, in words that follow "needs"."""
    (controls, cases), (low, high) = plan.counts, plan.interval
    if plan.cohort:
        return f"{plan.total:,} subjects, with about {counted(cases, 'event')}"
    size = f"{cases} points per class"
    if controls != cases:
        size = f"{counted(cases, 'case')} and {counted(controls, 'control')}"
    return f"n = {size} (interval {low} to {high})"


def figures(plan: SampleSize) -> dict[str, str]:
    """What the plan achieves. From a pilot, no figure has more digits than the pilot supports."""
    goal, write = plan.goal, writer_for(plan, 2 if plan.pilot_interval else 4)
    expected, spread = f"Expected {goal.noun} there", " to ".join(map(write, plan.spread))
    if not plan.pilot_interval:
        best = "Bayes error" if goal.metric == "error" else f"Best {goal.noun} under this model"
        return {
            f"{expected}{plan.average and f', {plan.average} average'}": str(plan.achieved),
            "5th to 95th percentile over studies": spread,
            "Studies that meet the target": share_met(plan),
            best: write(goal.best),
        }
    needed = f"{'Events' if plan.cohort else 'Cases'} needed, over the pilot's 95% interval"
    shown = {
        needed: size_range(plan.pilot_interval),
        expected: write(plan.achieved.value),
        "90% prediction range": spread,
    }
    if goal.follows_plateau:
        shown[f"Chance of being within {goal.tolerance:g} of the plateau"] = share_met(plan)
    else:
        shown["Chance of meeting the target"] = share_met(plan)
        shown["That chance with unlimited data"] = estimated_percent(plan.chance_at_best or 0)
    return shown | {f"Best {goal.noun} under this model, at the pilot's estimate": write(goal.best)}
