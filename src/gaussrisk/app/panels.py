"""Keep an answer in step with its form: start, follow and stop the job, and show what comes of it.

All that is shown carries the values that it is for, as ``data-for``. The browser hides it from the
first keystroke that makes them differ from the form's, without waiting for the server.
"""

import time
from collections.abc import Callable

from htmltools import HTML, Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from gaussrisk.app.display import note
from gaussrisk.app.form import Form
from gaussrisk.app.jobs import Answer, Halt, Job, Progress, Refusal, Work, Workers

_TICK = 0.5  # seconds between reports of progress


@module.ui
def panel() -> Tag:
    """Where the progress and then the answer go. One button stops the work, or starts it again."""
    button = tags.button(
        tags.span("Stop", class_="stop"),
        tags.span("Run again", class_="again"),
        id=module.resolve_id("toggle"),
        type="button",
        class_="action-button",
    )
    return tags.div(
        tags.div(
            ui.output_ui("status", role="status"), ui.output_ui("progress"), button, class_="status"
        ),
        ui.output_ui("answer"),
        class_="panel",
    )


@module.ui
def beside_inputs() -> Tag:
    """Where a refusal goes and, while the answer is out of view, its gist."""
    return tags.div(ui.output_ui("refusal", role="alert"), ui.output_ui("gist"), class_="beside")


@module.server
def answer_panel(
    input: Inputs,
    output: Outputs,
    session: Session,
    workers: Workers,
    work: Work,
    form: Callable[[], Form | None],
) -> None:
    """Answer each new `form`. While it is None, nothing is shown."""
    job: reactive.Value[Job | None] = reactive.value(None)
    task = reactive.extended_task(workers.run)

    def start(values: Form | None) -> None:
        task.cancel()
        job.set(new := workers.job(work, values) if values else None)
        if new and isinstance(new.state, Progress):
            task.invoke(new)

    @reactive.effect
    def follow_form() -> None:
        values = form()
        with reactive.isolate():
            if (old := job()) is None or old.form != values:
                start(values)

    @reactive.effect
    @reactive.event(input.toggle)
    def toggle() -> None:
        if (old := job()) and isinstance(old.state, Progress):
            task.cancel()
            job.set(Job(work, old.form, Halt("Stopped.")))
        elif old and isinstance(old.state, Halt):
            start(old.form)

    session.on_ended(task.cancel)

    def shown(draw: Callable[[Job], TagChild]) -> None:
        """Make `draw` the output of its name."""

        @output(id=draw.__name__, suspend_when_hidden=False)
        @render.ui
        def stamped() -> Tag | None:
            task.status()
            return tags.div(draw(now), data_for=now.form.query) if (now := job()) else None

    @shown
    def status(job: Job) -> TagChild:
        match job.state:
            case Answer(gist=gist):
                return tags.span(gist, class_="unseen", data_phase="answered")
            case Refusal():
                return tags.p("No answer: see the message beside the inputs.", data_phase="refused")
            case Halt(message):
                return tags.p(message, data_phase="halted")
        return tags.span("Working", class_="unseen", data_phase="working")

    @shown
    def progress(job: Job) -> TagChild:
        if not isinstance(state := job.state, Progress):
            return None
        reactive.invalidate_later(_TICK)
        seconds = time.monotonic() - job.started
        words = tags.p(state.message, f" ({seconds:.0f} s)" if seconds >= 2 else "…")
        return [words, tags.progress(value=state.share, aria_label="Progress")]

    @shown
    def answer(job: Job) -> TagChild:
        return HTML(job.state.html) if isinstance(job.state, Answer) else None

    @shown
    def refusal(job: Job) -> TagChild:
        return note(job.state.message, "refusal") if isinstance(job.state, Refusal) else None

    @shown
    def gist(job: Job) -> TagChild:
        match job.state:
            case Answer(_, words, preview):
                figures = tags.span(HTML(preview), class_="preview", aria_hidden="true")
                return tags.button(figures, words, type="button", class_="gist")
            case Progress():
                return tags.button("Working…", type="button", class_="gist")
        return None
