"""The types of a proposal: its keys, and what it could not decide."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from epicarta.data.errors import format_list
from epicarta.data.spec import Layout, RawSection

QUESTIONS_KEY = "questions"


class Question(NamedTuple):
    """A key whose value is uncertain, and the `choices` for it."""

    text: str
    choices: list[str]

    def format_text(self) -> str:
        """Return the question with its choices."""
        return f"{self.text} Candidates: {format_list(self.choices)}."


@dataclass
class SectionProposal:
    """The proposed keys of one section, the questions by key, and the assumptions that need no answer."""

    keys: RawSection
    questions: dict[str, Question] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    area_names: dict[str, str] = field(default_factory=dict)  # with a column per area: the area in each column's name

    def set_keys(self, **values: object) -> None:
        """Set each of `values` that is not empty."""
        self.keys |= {key: value for key, value in values.items() if value}

    def choose_column(self, key: str, choices: list[str], question_text: str) -> None:
        """Set `key` to the first of `choices`, and ask `question_text` if there are several."""
        self.set_keys(**{key: get_first(choices)})
        if len(choices) > 1:
            self.questions[key] = Question(question_text, choices)


@dataclass
class Proposal:
    """A dataset file without its questions, which are keyed by address and key, as in `areas.0.population`."""

    keys: RawSection
    questions: dict[str, Question] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unused_files: dict[str, str] = field(default_factory=dict)  # the reason for each, as a sentence that names it

    def add_section(self, role: str, section: SectionProposal) -> None:
        """Add `section` under `role`. A section for `areas` is appended to the earlier ones."""
        role = str(role)
        address = role
        if role == "areas":
            address = f"areas.{len(self.keys.setdefault(role, []))}"
            self.keys[role].append(section.keys)
        else:
            self.keys[role] = section.keys
        self.questions |= {f"{address}.{key}": question for key, question in section.questions.items()}
        self.notes += section.notes

    def add_sections(self, other: "Proposal") -> None:
        """Add the sections of `other`, whose roles this proposal does not have yet."""
        self.keys |= other.keys
        self.questions |= other.questions
        self.notes += other.notes
        self.unused_files |= other.unused_files

    def answer_question(self, key_path: str, value: str | None) -> None:
        """Set the key at `key_path` to `value`, or remove it for None, and remove its question."""
        role, *indices, key = key_path.split(".")
        section = self.keys[role][int(indices[0])] if indices else self.keys[role]
        section.pop(key, None)
        if value == Layout.AREAS_ACROSS:  # every candidate for the count is an area
            section["layout"] = value
        elif key == "count":
            section.pop("layout", None)
            section.pop("columns", None)
        if value not in (None, Layout.AREAS_ACROSS):
            section[key] = value
        del self.questions[key_path]

    def build_mapping(self) -> RawSection:
        """Return the dataset file. It does not load while it has questions."""
        questions = {key_path: question.format_text() for key_path, question in self.questions.items()}
        return self.keys | {QUESTIONS_KEY: questions} if questions else self.keys


def get_first(names: Iterable[str]) -> str | None:
    """Return the first of `names`, or None."""
    return next(iter(names), None)
