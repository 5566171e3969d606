"""The keys of a config that say how its figures and its table look."""

from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from recbench.core.settings import Schema


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError("should be a lower and then a higher number.")
    return limits


Limits = Annotated[tuple[float, float], AfterValidator(_rising)]
Inches = Annotated[float, Field(ge=1.5, le=20)]


class Figure(Schema):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    x: str = Field(description="A swept setting, train_share, top_n, or a metric")
    y: str = Field(description="A metric, fit_seconds or predict_seconds; with `color`, a setting")
    title: str = Field(default="", description="Shown above the axes")
    models: list[str] | None = Field(default=None, description="The labels to draw; unset, all")
    color: str | None = Field(default=None, description="The metric of a heat map over x and y")
    size: tuple[Inches, Inches] | None = Field(default=None, description="The page, in inches")
    x_label: str | None = Field(default=None, description="The text along x")
    y_label: str | None = Field(default=None, description="The text along y")
    x_limits: Limits | None = Field(default=None, description="The ends of x")
    y_limits: Limits | None = Field(default=None, description="The ends of y")
    x_log: bool | None = Field(default=None, description="Whether x is logarithmic")
    y_log: bool | None = Field(default=None, description="Whether y is logarithmic")
    bands: bool | None = Field(
        default=None, description="Intervals as bands, or none; unset, bars if there are many lines"
    )


class TableLook(Schema):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    caption: str | None = Field(default=None, description="The caption in ranking.tex")
    label: str | None = Field(
        default=None, pattern=r"^[\w:.-]+$", description="Its LaTeX label; unset, tab:<config name>"
    )
    models: list[str] | None = Field(default=None, description="The labels to show")
    times: bool | None = Field(default=None, description="Give ranking.tex the columns of times")
