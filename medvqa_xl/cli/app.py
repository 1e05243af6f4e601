"""Every command, in the order that `--help` lists them."""

import typer

from medvqa_xl.cli import dataset, models, pipeline, replies

app = typer.Typer(
    help="Build the MedVQA-XL benchmark, study a model and report on it. See also lm_eval.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (dataset, models, replies, pipeline):
    app.add_typer(commands.app)
