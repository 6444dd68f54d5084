"""Settings of an audit."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from argray.settings import Location, Locations, Role, RunSettings, as_list

DEFAULT_SAMPLE = 200


class AuditConfig(RunSettings):
    """Draw links to check by eye; with their labels, give accuracy and corrected shares."""

    scored: Annotated[Location, Role.POSITIONAL, Role.READ]
    """A folder that `score` wrote."""
    codebook: Annotated[Location | None, Role.READ] = None
    """A YAML file of your own codes. Each gets a column in the sheet, and shares from its labels."""
    sample: PositiveInt | None = None
    """Links to draw. Default: 200; with --labels, no new draw."""
    balance: str | None = None
    """Draw equally from each group of this column, so that a rare group gets labels too."""
    labels: Annotated[Locations, Role.READ] = Field(default=[])
    """A filled sample.csv, in part or whole. May repeat, with a file for each labeller."""
    by: Annotated[list[str], BeforeValidator(as_list)] = Field(default=[])
    """Also give the shares for each group of this column of messages or comments: depth, score:2,10
    (groups start at these numbers) or created:year. May repeat."""
    unit: Literal["link", "comment"] = "link"
    """What counts once in shares and regressions. A comment's weight is divided among its links."""
    formula: Annotated[list[str], BeforeValidator(as_list)] = Field(default=[])
    """A regression whose outcome or predictors are labels, such as 'disagree ~ depth + flair'. May repeat."""
    family: Literal["logistic", "linear"] | None = None
    """The kind of regression. Default: logistic if the outcome is always 0 or 1."""
    width: Annotated[float, Field(gt=0, lt=1)] = 0.1
    """Say how many more labels would narrow each share's interval to this width. 0.1 is 5 points each way."""
    export: Annotated[list[Literal["deposit"]], BeforeValidator(as_list)] = Field(default=[])
    """Also write export/deposit/: tables for a data archive, with a script that gives the audit's figures."""

    @model_validator(mode="after")
    def _results_need_labels(self) -> Self:
        if self.by and not self.labels:
            raise ValueError("--by needs --labels. To draw equally from each group, use --balance.")
        for name in ("formula", "export"):
            if getattr(self, name) and not self.labels:
                raise ValueError(f"--{name} needs --labels")
        if self.family and not self.formula:
            raise ValueError("--family needs --formula")
        return self

    def affecting_results(self) -> dict[str, Any]:
        """Return no setting: an audit is computed whole each time, so a rerun mixes nothing."""
        return {}
