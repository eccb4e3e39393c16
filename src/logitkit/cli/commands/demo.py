"""`logitkit demo`."""

import shlex
from pathlib import Path

import typer


def demo(context: typer.Context) -> None:
    """Fit the breast-cancer table that ships with scikit-learn."""
    from contextlib import chdir
    from tempfile import TemporaryDirectory

    from logitkit.cli.demo import CREDIT, write_breast_cancer

    arguments = ["fit", "breast_cancer.csv", "--target", "diagnosis"]
    print(f"{CREDIT}\n\n$ logitkit {shlex.join(arguments)}\n", flush=True)
    with TemporaryDirectory() as folder, chdir(folder):
        write_breast_cancer(Path(arguments[1]))
        context.find_root().command.main(arguments, standalone_mode=False)
