"""The base class of every method's hyperparameters, validated by pydantic."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from vessellib.errors import InputError
from vessellib.predictor import Predictor

Fraction = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Count = Annotated[int, Field(ge=0, le=10**6)]
# Lets a tuple of one element be written without its comma, as in windows=3.
AcceptScalar = BeforeValidator(lambda x: (x,) if isinstance(x, int) else x)


class Settings(BaseModel):
    """Hyperparameters that every method has. Create instances with `from_profile`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    # A subclass's values for inherited fields: in all profiles, and in each one.
    DEFAULTS: ClassVar[dict[str, Any]] = {}
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "quick": {},
        "standard": {},
        "paper": {},
    }

    profile: str = Field(
        default="standard", description="Training size: quick, standard or paper."
    )
    seed: int = Field(
        default=0, ge=0, lt=2**32, description="Seed of all random number generators."
    )
    device: str = Field(
        default="auto",
        pattern=r"^(auto|cpu|cuda|mps)(:\d+)?$",
        description="Training device: auto, cpu, cuda, cuda:N or mps.",
    )

    @classmethod
    def from_profile(
        cls, profile: str = "standard", start: Predictor | None = None, **overrides: Any
    ) -> Self:
        """Return the settings of a profile.

        Parameters
        ----------
        profile : {"quick", "standard", "paper"}
        start : Predictor, optional
            The model to fine-tune. It determines some settings, such as `widths`.
        **overrides
            Values in place of the profile's.

        Raises
        ------
        InputError
            If a name is unknown, or a value is invalid.
        """
        if profile not in cls.PROFILES:
            choices = ", ".join(cls.PROFILES)
            raise InputError(f"unknown profile {profile!r}; choose from {choices}")
        values = cls.DEFAULTS | cls.PROFILES[profile] | {"profile": profile}
        return cls._validate(values | cls.resolve_overrides(overrides, start))

    @classmethod
    def resolve_overrides(
        cls, overrides: dict[str, Any], start: Predictor | None
    ) -> dict[str, Any]:
        """Return `overrides` with the values that they and `start` imply."""
        return overrides

    def with_overrides(self, **overrides: Any) -> Self:
        """Return a validated copy with other values."""
        return self._validate(self.model_dump() | overrides)

    @classmethod
    def _validate(cls, values: dict[str, Any]) -> Self:
        """Return an instance, or raise pydantic's first error as an `InputError`."""
        try:
            return cls(**values)
        except ValidationError as validation_error:
            error = validation_error.errors()[0]
        if not error["loc"]:  # from a validator of several fields
            raise InputError(str(error["ctx"]["error"]))
        name = str(error["loc"][0])
        if error["type"] == "extra_forbidden":
            choices = ", ".join(cls.model_fields)
            raise InputError(f"unknown setting {name!r}; choose from {choices}")
        raise InputError(f"{name}={values.get(name)!r} is invalid. {error['msg']}")


def refuse_overrides(overrides: dict[str, Any], names: set[str]) -> None:
    """Raise an `InputError` if `overrides` sets any of `names`, which `start` fixes."""
    conflicts = sorted(names & overrides.keys())
    if conflicts:
        raise InputError(f"{conflicts[0]} is taken from start, and cannot be set")
