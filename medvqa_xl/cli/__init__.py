"""The `medvqa-xl` command. Heavy libraries are imported by the commands that need them."""

import io
import sys

from dataset_builder.errors import MedVqaError


def main() -> None:
    # A console that lacks a script must not fail the command after its work is done.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from medvqa_xl.cli.app import app  # A fault in a user's language file shows on import.

        app()
    except MedVqaError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Check the path, its permissions and the free space.")
