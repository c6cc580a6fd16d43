"""What the name of a numeric column says about its content. Patterns match whole words of `split_words`."""

import re
from enum import IntEnum

from epicarta.data.importing.profile import split_words


class Measure(IntEnum):
    """The content of a numeric column. A lower value is a likelier count of the events."""

    EVENTS = 0  # cases, or deaths in a table of deaths
    GENERIC = 1  # such as `n` or `value`
    UNKNOWN = 2
    OTHER = 3  # a count of something else, such as tests
    RATE = 4
    ATTRIBUTE = 5  # describes a row, such as an age, an id or a year


CASE_WORDS = (
    r"cases?|confirm\w*|positi[vf]\w*|infect(ed|ions?|ados)|infektionen|infizierte|notifications|ili(total)?|cas|casos?"
    r"|casi|\w*(?<!todes)(?<!sterbe)(falle|faelle|fallzahl(en)?)|(anzahl)?fall|erkrank(te|ungen)|gevallen|.*(病例|確診|确诊|感染者|陽性).*"
)
DEATH_WORDS = (
    r"deaths?|dead|died|deceased|fatal\w*|mortality|tode\w*|tote|verstorben\w*|sterbe\w*|muert\w*|fallecid\w*"
    r"|defunciones|obitos?|deces|decessi|deceduti|.*死亡.*"
)
GENERIC_WORDS = r"counts?|n|nb|num|number|value|totals?|totale|sum|freq(uency)?|anzahl|aantal|nombre|numero|wert|valor"
NEW_WORDS = r"new|daily|incident|neue?|nuevos|novos|nouveaux|nuovi"
CUMULATIVE_WORDS = r"cum|cumul\w*|kumul\w*|acumul\w*|running"
FILLER_WORDS = r"weekly|monthly|of|no|de|der|all|reported|notified|lab|laboratory"
SUBSET_WORDS = (
    r"probable|suspect\w*|possible|imported|local|severe|mild|(fe)?males?|(wo)?men|adults?|child(ren)?|a?symptomatic"
)
POPULATION_WORDS = (
    r"(tot(al)?)?pop(ulation|ulacao|olazione|est(imate)?|tot(al)?)?|inhabitants|residents|einwohner(zahl)?|ewz"
    r"|bevo(e)?lkerung|bevolking|poblacion|habitant(e)?s|inwoners|.*人口[數数]?"
)
_RATE_WORDS = (
    r"\w*rates?|per|pct|perc\w*|prozent|%|incidence|incidencia|\w*inzidenz|prevalence|positivity|ratio|share|proportion"
    r"|avg|ave|average|mean|median|smoothed|rolling|moving|ma|tasa|taxa|taux|index|change|growth|.*率"
)
_RATE_PATTERN = r"\b100 ?(k|000)\b|\b\d+ (d|days?|tage?)\b|\b(last|past|prev(ious)?|prior) "
_OTHER_WORDS = (
    rf"{POPULATION_WORDS}|test(s|ed|ing)?|getestete?|testungen|testes|pruebas|tamponi|samples|specimens|examined|screened|negatives?|recover\w*|genesen\w*|cured"
    r"|discharged|active|vaccin\w*|doses|hospitali\w*|admissions|admitted|icu|beds|patients|providers|visits"
    r"|consultations|expected|threshold|baseline|forecast|predicted|rainfall|temperature|humidity"
)
_ATTRIBUTE_WORDS = (
    r"ids?|uid|objectid|fid|code|key|age|alter|edad|idade|sex|gender|contacts?|household|secondary|linked|days|delay"
    r"|duration|dose|class\w*|status|type|category|definition|outcome|result|year|month|week|day|quarter|epiweek"
    r"|weekday|jahr|monat|woche|ano|mes|semana|annee|mois|semaine|yyyymmdd|phone|zip|postcode|row|lat|lon|lng|long"
    r"|latitude|longitude|.*代碼"
)


def has_word(pattern: str, name: str) -> bool:
    """Return whether a word of the column `name` matches `pattern`."""
    return any(re.fullmatch(pattern, word) for word in split_words(name))


def list_other_words(pattern: str, name: str) -> list[str]:
    """Return the words of the column `name` that do not match `pattern`."""
    return [word for word in split_words(name) if not re.fullmatch(pattern, word)]


def classify_measure(name: str, event_words: str) -> Measure:
    """Return what the numeric column `name` holds, in a table of the events that `event_words` matches."""
    words = " ".join(split_words(name))
    is_event_count = has_word(event_words, name)
    if has_word(_RATE_WORDS, name) or re.search(_RATE_PATTERN, words):
        return Measure.RATE
    is_period_count = is_event_count and re.search(r"\b(this|current|in) (week|month)\b", words)
    is_case_number = re.search(r"\bcase (no|nr|num|number)$", words)
    if is_case_number or (has_word(_ATTRIBUTE_WORDS, name) and not is_period_count):
        return Measure.ATTRIBUTE
    if event_words != DEATH_WORDS and has_word(DEATH_WORDS, name):
        return Measure.OTHER
    if is_event_count and (event_words == DEATH_WORDS or has_word(r"positi[vf]\w*|ili|confirmed", name)):
        return Measure.OTHER if has_word("active|recovered|icu|hospitali\\w*", name) else Measure.EVENTS
    if has_word(_OTHER_WORDS, name):
        return Measure.OTHER
    if is_event_count:
        return Measure.EVENTS
    if has_word(CASE_WORDS, name):  # in a table of deaths
        return Measure.GENERIC
    is_generic = not list_other_words(f"{GENERIC_WORDS}|{NEW_WORDS}|{CUMULATIVE_WORDS}|{FILLER_WORDS}", name)
    return Measure.GENERIC if is_generic else Measure.UNKNOWN
