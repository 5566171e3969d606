"""The JSON Schema of configs, with the short forms and sweeps that the validators accept."""

from typing import Any

from recbench.config.entries import Range
from recbench.config.schema import Config
from recbench.data.catalog import DATASETS
from recbench.evaluation.metrics import METRICS
from recbench.evaluation.splits import KINDS
from recbench.models import registry

type Json = dict[str, Any]


def config_schema() -> Json:
    schema = Config.model_json_schema()
    keys, definitions = schema["properties"], schema["$defs"]
    del definitions["Split"]
    definitions["Range"] = Range.model_json_schema()
    definitions["Tuning"]["properties"]["metric"]["enum"] = [*METRICS, None]
    splits: list[Json] = [
        kind.model_json_schema() | {"required": ["kind"]} for kind in KINDS.values()
    ]
    models = [{"enum": registry.model_names()}, *map(_model, registry.model_names())]
    for kind in splits:
        kind["properties"]["train_share"]["anyOf"].append({"type": "number"})
    split_forms = [{"enum": list(KINDS)}, *splits]
    definitions["DatasetEntry"]["properties"]["split"] = {"anyOf": [*split_forms, {"type": "null"}]}
    several = {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/DatasetEntry"}]}
    forms = {
        "dataset": [{"enum": list(DATASETS)}, {"type": "string"}, {"$ref": "#/$defs/DatasetSpec"}],
        "datasets": [
            {"type": "object", "additionalProperties": several},
            {"type": "array", "items": several},
        ],
        "split": split_forms,
        "metrics": _one_or_more({"enum": list(METRICS)}),
        "top_n": _one_or_more({"type": "integer", "minimum": 1}),
    }
    for key, choices in forms.items():
        keys[key] = {"description": keys[key]["description"], "anyOf": choices}
    schema["anyOf"] = [{"required": ["dataset"]}, {"required": ["datasets"]}]
    keys["models"]["additionalProperties"] = {"anyOf": models}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _model(name: str) -> Json:
    fields = registry.model_class(name).Settings.model_json_schema()["properties"]
    settings = {
        key: {"description": field.pop("description", ""), "anyOf": _one_or_more(_nestable(field))}
        for key, field in fields.items()
    }
    names = {"anyOf": [{"enum": list(settings)}, {"pattern": r"\."}]}
    tune = {"anyOf": [{"const": "auto"}, {"type": "object", "propertyNames": names}]}
    choosing = {"tune": tune, "tuning": {"$ref": "#/$defs/Tuning"}}
    return {
        "type": "object",
        "properties": {"model": {"const": name}, **choosing, **settings},
        "required": ["model"],
        "additionalProperties": False,
    }


def _nestable(field: Json) -> Json:
    """A nested model may be given by its name alone."""
    if "items" in field:
        return field | {"items": _nestable(field["items"])}
    return field | {"type": ["object", "string"]} if field.get("type") == "object" else field


def _one_or_more(value: Json) -> list[Json]:
    return [value, {"type": "array", "items": value}, {"$ref": "#/$defs/Range"}]
