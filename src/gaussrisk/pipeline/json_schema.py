"""The study format as JSON Schema, for editors. Run this module to print it."""

import sys
from typing import Any

from pydantic.json_schema import models_json_schema

from gaussrisk.experiments.kind import kind_module, known_kinds
from gaussrisk.pipeline.study import StudyFile
from gaussrisk.tables.atomic import json_bytes


def study_schema() -> dict[str, Any]:
    """Describe the public kinds in full, and the papers' unstable kinds by name only."""
    kinds = known_kinds()
    models = [kind_module(kind, "schema").Parameters for kind in kinds if "." not in kind]
    references, definitions = models_json_schema([(model, "validation") for model in models])
    papers = {
        "type": "object",
        "properties": {"kind": {"enum": [kind for kind in kinds if "." in kind]}},
        "required": ["kind"],
    }
    schema = StudyFile.model_json_schema()
    schema["properties"]["experiments"]["additionalProperties"] = {
        "anyOf": [*references.values(), papers]
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, **definitions}


if __name__ == "__main__":
    sys.stdout.buffer.write(json_bytes(study_schema()))
