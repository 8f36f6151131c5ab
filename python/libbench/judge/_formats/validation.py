"""What the formats' schemas share."""

from pathlib import PurePath
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ValidationError

Schema = TypeVar("Schema", bound=BaseModel)


def _stays_inside(path: str) -> str:
    if not PurePath(path).name or PurePath(path).is_absolute() or ".." in PurePath(path).parts:
        raise ValueError("must be a relative path without '..'")
    return path


RelativePath = Annotated[str, AfterValidator(_stays_inside)]


def validated(schema: type[Schema], parsed: object, where: str) -> Schema:
    try:
        return schema.model_validate(parsed)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'the document'}: {fault['msg']}"
            for fault in error.errors()[:3]
        ]
        raise ValueError(f"{where}: {'; '.join(faults)}") from None
