"""The one error that users are meant to read."""


class MedVqaError(Exception):
    """Bad input or a missing resource. The message names the cause and the remedy."""


def some_of(names: list[str], most: int = 20) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
