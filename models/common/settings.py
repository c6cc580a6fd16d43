"""Base classes of settings and thresholds. Flags, controls and help texts are generated from their fields."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from epicarta.data.errors import InputError
from epicarta.data.spec import format_validation_error


class Options(BaseModel):
    """An immutable, hashable set of validated values."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Parse the `values` of flags or a form, ignoring unknown keys and blanks. Raise `InputError` if invalid."""
        provided = {name: values[name] for name in cls.model_fields if values.get(name) not in (None, "")}
        try:
            return cls.model_validate(provided)
        except ValidationError as error:
            raise InputError(format_validation_error(error)) from None

    @classmethod
    def parse_valid_fields(cls, values: Mapping[str, object]) -> dict[str, Any]:
        """Return the parsed value of each field of `values` that is valid on its own."""
        parsed = {}
        for name in cls.model_fields.keys() & values.keys():
            with suppress(InputError):
                parsed[name] = getattr(cls.parse({name: values[name]}), name)
        return parsed

    @classmethod
    def parse_leniently(cls, values: Mapping[str, object]) -> Self:
        """Parse `values` with the default in place of each invalid field, such as a half-typed number."""
        try:
            return cls.parse(values)
        except InputError:
            return cls.parse(cls.parse_valid_fields(values))

    @classmethod
    def get_field_schemas(cls) -> dict[str, dict[str, Any]]:
        """Return the JSON Schema of each field: its title, description, type and range."""
        model_schema = cls.model_json_schema()
        field_schemas = {}
        for name, field in model_schema["properties"].items():
            enum_schema = model_schema["$defs"][field["$ref"].rpartition("/")[2]] if "$ref" in field else {}
            non_null_schema = field.get("anyOf", [{}])[0]
            field_schemas[name] = enum_schema | non_null_schema | field
        return field_schemas

    def to_json(self) -> dict[str, object]:
        """Return the fields that differ from their defaults, as JSON values."""
        return self.model_dump(mode="json", exclude_defaults=True)


class FitSettings(Options):
    """Options whose change needs a new fit."""

    as_of: date | None = Field(
        None, title="As of", description="Use nothing after this date. By default, the last date in the data."
    )


class NoThresholds(Options):
    """The thresholds of an analysis in which every option needs a new fit."""
