"""`logitkit demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from logitkit.cli.options import option

_REPORT = Path("logitkit-demo.html")


def demo(
    context: typer.Context,
    report: Annotated[Path, option(f"Write the report here, not to {_REPORT}.", "FILE")] = _REPORT,
) -> None:
    """Fit the breast-cancer table that ships with scikit-learn, and write a report."""
    from contextlib import chdir
    from tempfile import TemporaryDirectory

    from logitkit.cli.demo import CREDIT, write_breast_cancer
    from logitkit.cli.outputs import check_output

    check_output(report, [])
    report = report.absolute()
    arguments = ["fit", "breast_cancer.csv", "--target", "diagnosis", "--report", str(report)]
    print(f"{CREDIT}\n\n$ logitkit {shlex.join(arguments)}\n", flush=True)
    with TemporaryDirectory() as folder, chdir(folder):
        write_breast_cancer(Path(arguments[1]))
        # Run in this way, a command that is interrupted returns its exit status.
        if status := context.find_root().command.main(arguments, standalone_mode=False):
            raise typer.Exit(status)
    print(f"\nOpen {report.as_uri()} in a browser.")
