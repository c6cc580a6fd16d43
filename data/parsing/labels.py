"""Recognition of the labels that have a special meaning: totals, unknown values, ages, sexes and diseases."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from epicarta.data.parsing.keys import normalize_text

_TOTAL_PATTERN = re.compile(
    r"(grand|sub|national)?(totals?|totale|totaal|sum|summe|all|overall|(ins)?gesamt|合計|總計|总计|合计)"
    r"[_-]?(cases|areas|counties|districts|provinces|regions|states|general)?:?|na[tc]ional|nationwide"
)
_STRATUM_TOTAL_PATTERN = re.compile(
    r"(?i)(all|total|tod[oa]s|tou(s|tes)|alle|both|ambos)([\s_-]\D*)?|allages|persons|ensemble|00?\s?\+"
)
_UNKNOWN_PATTERN = re.compile(
    r"[(\[]?(unknown|unk|unassigned|unallocated|unspecified|undetermined|missing|none|null|nan|n/a|#n/a|n\.a\."
    r"|not_?(known|stated|specified|reported|recorded|available|assigned)|underinvestigation|pending"
    r"|desconocid[oa]|sin(dato|información|especificar)s?|ignorad[oa]|nãoinformado|inconnue?|unbekannt|onbekend"
    r"|sconosciut[oa]|不詳|不详|未知|[-–—.?]+)[)\]]?"
)
_AGE_NAME_PATTERN = re.compile(r"(?i)(?<![a-z])(age(?![n])|alter|edad|idade|âge)|etari|年齡|年龄")
_SEX_NAME_PATTERN = re.compile(r"(?i)(?<![a-z])(sex|gender|geschlecht|g[eé]nero)|性別|性别")
_THIRD_SEX_PATTERN = re.compile(r"[diuox9]|others?|otros?|divers|inter.*|indet.*|non.?binary")
_DISEASE_NAME_PATTERN = re.compile(
    r"(?i)(id[ _])?(disease|pathogen|condition|krankheit|erreger|enfermedad|maladie|doen[cç]a|agravo|疾病|病名)s?"
    r"[ _]?(name|code|id)?"
)


def is_total_label(code: str) -> bool:
    """Return whether the area `code` is a word for a total, such as `Sum` or `Gesamt`."""
    return bool(_TOTAL_PATTERN.fullmatch(normalize_text(code)))


def is_stratum_total_label(value: str) -> bool:
    """Return whether `value` stands for all strata of a column, such as `All ages` or `Both sexes`."""
    return is_total_label(value) or bool(_STRATUM_TOTAL_PATTERN.fullmatch(value))


def is_unknown_label(value: str) -> bool:
    """Return whether `value` says that the value is unknown. `NA` does not, since it is the code of Namibia."""
    return bool(_UNKNOWN_PATTERN.fullmatch(normalize_text(value)))


def is_disease_column(name: str) -> bool:
    """Return whether the column `name` is a word for a disease."""
    return bool(_DISEASE_NAME_PATTERN.fullmatch(name))


def is_demographic_partition(name: str, values: Iterable[str]) -> bool:
    """Return whether the `values` of the column `name` are sexes, or age bands that do not overlap."""
    known_values = {value for value in values if value not in ("", "NA") and not is_unknown_label(value)}
    if _SEX_NAME_PATTERN.search(name):
        return sum(not _THIRD_SEX_PATTERN.fullmatch(value) for value in set(map(str.casefold, known_values))) <= 2
    if not _AGE_NAME_PATTERN.search(name) or not all(re.search(r"\d", value) for value in known_values):
        return False
    bands = sorted(map(_parse_age_band, known_values))
    return all(younger[1] <= older[0] for younger, older in pairwise(bands))


def _parse_age_band(value: str) -> tuple[float, float]:
    """Return the lowest and the highest age of `value`, such as `5-9`, `<5` or `70+`."""
    ages = [float(number) for number in re.findall(r"\d+", value)]
    if re.search(r"(?i)[<≤]|under|less", value) and len(ages) == 1:
        return 0, ages[0]
    if re.search(r"(?i)[+>≥]|over|older|plus", value):
        return ages[0], math.inf
    return ages[0], ages[-1]
