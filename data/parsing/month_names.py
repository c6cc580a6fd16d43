"""Translation of month names to English, with the names that Babel has for each language."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from babel.dates import get_month_names

LANGUAGES = (
    *("en", "es", "pt", "fr", "de", "de_AT", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "hu", "ro", "hr"),
    *("sl", "tr", "el", "ru", "uk", "bg", "id", "ms", "fil", "sw", "ca", "ar", "hi"),
)
_WORD_PATTERN = re.compile(r"[^\s\d.,/_'’()-]+\.?")
_MAX_DATE_LENGTH = 40


def translate_month_names(values: Sequence[str]) -> list[str]:
    """Return `values` with English month names, from the one language that has a month in the most of them.

    One language applies to all, since `listopad` is October in Croatian and November in Polish. In another language
    than English, the other words of a date, such as `de`, are dropped.
    """
    words = [_list_words(value) for value in values]
    dated_words = [value_words for value_words in words if value_words]
    if _count_matches(dated_words, "en") == len(dated_words):
        return list(values)
    language = max(LANGUAGES, key=lambda candidate: _count_matches(dated_words, candidate))
    if language == "en":
        return list(values)
    month_numbers = _get_month_numbers(language)
    return [
        _translate_value(value, value_words, month_numbers) for value, value_words in zip(values, words, strict=True)
    ]


def find_month_number(word: str) -> int | None:
    """Return the number of the month whose English name or abbreviation is `word`, or None."""
    return _get_month_numbers("en").get(_normalize_word(word))


def _list_words(value: str) -> list[str]:
    """Return the normalized words of `value` that could be a month, if it is short and has a number."""
    if len(value) > _MAX_DATE_LENGTH or not re.search(r"\d", value):
        return []
    return [word for word in map(_normalize_word, _WORD_PATTERN.findall(value)) if len(word) > 1]


def _normalize_word(word: str) -> str:
    return re.sub("[\u0300-\u036f.]", "", unicodedata.normalize("NFKD", word.casefold()))


def _count_matches(words: list[list[str]], language: str) -> int:
    month_numbers = _get_month_numbers(language)
    return sum(not month_numbers.keys().isdisjoint(value_words) for value_words in words)


def _translate_value(value: str, words: list[str], month_numbers: dict[str, int]) -> str:
    months = [month_numbers[word] for word in words if word in month_numbers]
    if not months:
        return value
    month_name = get_month_names("abbreviated", locale="en")[months[-1]]  # a weekday, such as `mar.`, comes first
    return " ".join([month_name, *re.findall(r"\d+", value)])


@cache
def _get_month_numbers(language: str) -> dict[str, int]:
    """Return the month of each name and abbreviation in `language`, and of their unambiguous first 3 or 4 letters."""
    names = {
        _normalize_word(name).removeprefix("de "): number
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    }
    prefixes = {(name[:length], number) for name, number in names.items() for length in (3, 4)}
    prefix_list = [prefix for prefix, _ in prefixes]
    return {prefix: number for prefix, number in prefixes if prefix_list.count(prefix) == 1} | names
