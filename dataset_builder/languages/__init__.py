"""The table of languages: one folder each, beside this file or in the user's own folder."""

from dataset_builder.errors import MedVqaError
from dataset_builder.files import LANGUAGE_FILE, OUR_LANGUAGES, user_language_files, user_languages
from dataset_builder.items import as_code
from dataset_builder.languages.definition import Language, read_language
from dataset_builder.scenarios import RESTRICTED

__all__ = [
    "BUNDLED",
    "ENGLISH",
    "LANGUAGES",
    "Language",
    "find_language",
    "get_language",
    "required_languages",
]

ENGLISH = "en"


def _table(languages: list[Language]) -> dict[str, Language]:
    return {each.code: each for each in sorted(languages, key=lambda each: each.position)}


BUNDLED = _table(list(map(read_language, OUR_LANGUAGES.glob(f"*/{LANGUAGE_FILE}"))))
LANGUAGES = BUNDLED | _table(list(map(read_language, user_language_files())))


def required_languages(scenario: str) -> list[str]:
    """The project can hold no translation of a restricted text."""
    return [ENGLISH] if scenario in RESTRICTED else list(BUNDLED)


def find_language(typed: str) -> Language | None:
    """By code or English name, as a person may type it."""
    name = as_code(typed)
    return LANGUAGES.get(name) or next(
        (each for each in LANGUAGES.values() if each.name.lower() == name), None
    )


def get_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise MedVqaError(
            f"Unknown language {code!r}. Choose from: {', '.join(LANGUAGES)}. To add it, write "
            f"{user_languages() / code / LANGUAGE_FILE} as docs/languages.md shows, or point "
            "MEDVQA_XL_LANGUAGES at the folder that has it."
        )
    return LANGUAGES[code]
