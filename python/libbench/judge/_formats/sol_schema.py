"""The parts of SOL-ExecBench's files that the judge reads. Other keys are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt

from .validation import RelativePath


class ConstantAxis(BaseModel):
    type: Literal["const"]
    value: NonNegativeInt


class VariableAxis(BaseModel):
    type: Literal["var"]


class DerivedAxis(BaseModel):
    type: Literal["expr"]
    expression: str


class TensorSpec(BaseModel):
    shape: list[str | int] | None  # A Python number has none.
    dtype: str


class Definition(BaseModel):
    name: str
    axes: dict[
        str, Annotated[ConstantAxis | VariableAxis | DerivedAxis, Field(discriminator="type")]
    ]
    inputs: dict[str, TensorSpec]
    outputs: dict[str, TensorSpec] = Field(min_length=1)
    reference: str
    custom_inputs_entrypoint: str | None = None


class GeneratedInput(BaseModel):
    type: Literal["random", "custom"]


class ScalarInput(BaseModel):
    type: Literal["scalar"]
    value: bool | int | float


class StoredInput(BaseModel):
    type: Literal["safetensors"]
    path: str
    tensor_key: str


class ToleranceSpec(BaseModel):
    max_atol: NonNegativeFloat = 1e-2
    max_rtol: NonNegativeFloat = 1e-2
    required_matched_ratio: float = Field(0.99, ge=0, le=1)
    max_error_cap: NonNegativeFloat | None = None
    allow_negative_inf: bool = False


class WorkloadSpec(BaseModel):
    uuid: str
    axes: dict[str, NonNegativeInt]
    inputs: dict[
        str, Annotated[GeneratedInput | ScalarInput | StoredInput, Field(discriminator="type")]
    ]
    tolerance: ToleranceSpec = Field(default_factory=lambda: ToleranceSpec.model_validate({}))


class Source(BaseModel):
    path: RelativePath
    content: str | None = None  # Without it, the file lies beside the solution.


class CompileOptions(BaseModel):
    cflags: list[str] = []
    cuda_cflags: list[str] = ["-O3", "--use_fast_math"]
    ld_flags: list[str] = ["-lcuda"]


class BuildSpec(BaseModel):
    entry_point: str = Field(pattern=r"^[^:]+::[^:]+$")
    destination_passing_style: bool = True
    compile_options: CompileOptions | None = None


class Solution(BaseModel):
    name: str
    spec: BuildSpec
    sources: list[Source] = Field(min_length=1)


def options_of(solution: Solution) -> dict[str, Any]:
    flags = solution.spec.compile_options
    return {
        "name": solution.name,
        "function": solution.spec.entry_point.partition("::")[2],
        "takes_outputs": solution.spec.destination_passing_style,
        "flags": flags.model_dump() if flags else {},
    }
