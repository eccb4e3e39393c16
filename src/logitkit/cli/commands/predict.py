"""`logitkit predict`."""

from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from logitkit.cli import options
from logitkit.cli.options import Text, option, split
from logitkit.cli.terminal import held_warnings, progress_bar


@options.reads_tables
def predict(
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[Path | None, option("Write here, not to standard output.", "FILE")] = None,
    keep: Annotated[Text, option("Columns of DATA to copy, such as an id.", "A,B")] = None,
    threshold: options.Threshold = None,
    **reading: Any,
) -> None:
    """Write each row's predicted class and probabilities as CSV."""
    from logitkit.cli.csv_writing import write_csv
    from logitkit.cli.outputs import check_output
    from logitkit.workflow.model import load

    output = None if output == Path("-") else output
    check_output(output, [model, *data])
    with held_warnings(), ExitStack() as waiting:
        waiting.enter_context(progress_bar("Predicting"))
        fitted = load(model)
        if threshold is not None:
            fitted.choose_threshold(threshold)
        frames = fitted.predict_chunks(data, split(keep) or (), **reading)
        first = next(frames)
        if output is None:
            waiting.close()  # The rows may go to the terminal that shows the bar.
        write_csv(chain([first], frames), output)
