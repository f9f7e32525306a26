"""One typed record per method: its settings, training function and capabilities.

Code is named as "module:attribute" and imported on use, since torch takes seconds to
import, and neither `hysteresis` nor a light U-Net's prediction needs it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal

from vessellib.comparators import settings as comparator_settings
from vessellib.edge_aware.settings import (
    EdgeAwareSettings,
    FullSupSettings,
    UNetSettings,
)
from vessellib.errors import InputError
from vessellib.hysteresis.settings import HysteresisSettings
from vessellib.predictor import Predictor
from vessellib.samples import TrainingOptions, TrainingSet
from vessellib.settings import Settings
from vessellib.supervised.settings import FullSettings
from vessellib.tube_fit.settings import TubeFitSettings

LabelKind = Literal["scribbles", "masks"]
TrainingFunction = Callable[[TrainingSet, Any, TrainingOptions], Predictor]


@dataclass(frozen=True)
class Method:
    """A training method.

    Attributes
    ----------
    name : str
    settings_class : type
        Its hyperparameters.
    training_function : str
        Import path of ``function(data, settings, options)``.
    label_kinds : tuple of {"scribbles", "masks"}
        What it can train on.
    networks : mapping of str to str
        Import paths of the modules that it introduces, by their stored name.
    default_start : str, optional
        The packaged model that it fine-tunes unless `start` is given.
    start_input_counts : tuple of int
        It can fine-tune a light U-Net with one of these numbers of input channels.
    accepts_objective : bool
        Whether the user's objective can replace its own.
    has_two_stages : bool
        Whether it trains on the pseudo-labels of a `baseline`.
    is_in_guo_tables : bool
        Whether it is a row of Guo et al. (2024), and so follows their protocol.
    is_comparator : bool
        Whether it is one of the four methods that they compare with.
    """

    name: str
    settings_class: type[Settings]
    training_function: str
    label_kinds: tuple[LabelKind, ...] = ("scribbles",)
    networks: Mapping[str, str] = field(default_factory=dict)
    default_start: str | None = None
    start_input_counts: tuple[int, ...] = ()
    accepts_objective: bool = False
    has_two_stages: bool = False
    is_in_guo_tables: bool = False
    is_comparator: bool = False

    def import_training_function(self) -> TrainingFunction:
        """Return the function that `training_function` names."""
        return resolve_name(self.training_function)


_RECORDS = (
    Method(
        "tube-fit",
        TubeFitSettings,
        "vessellib.tube_fit.training:train_tube_fit",
        default_start="synthetic",
        start_input_counts=(1, 5),
        accepts_objective=True,
    ),
    Method(
        "full",
        FullSettings,
        "vessellib.supervised.training:train_full",
        label_kinds=("masks",),
        default_start="synthetic",
        start_input_counts=(1, 5),
        accepts_objective=True,
    ),
    Method(
        "edge-aware",
        EdgeAwareSettings,
        "vessellib.edge_aware.stages:train_edge_aware",
        networks={"unet": "vessellib.edge_aware.bilateral:GatedUNet"},
        start_input_counts=(1,),
        accepts_objective=True,
        has_two_stages=True,
        is_in_guo_tables=True,
    ),
    Method(
        "baseline",
        UNetSettings,
        "vessellib.edge_aware.stages:train_stage_one",
        start_input_counts=(1,),
        accepts_objective=True,
        is_in_guo_tables=True,
    ),
    Method(
        "full-sup",
        FullSupSettings,
        "vessellib.edge_aware.stages:train_fully_supervised",
        label_kinds=("masks",),
        is_in_guo_tables=True,
    ),
    Method(
        "hysteresis",
        HysteresisSettings,
        "vessellib.hysteresis.training:train_hysteresis",
        label_kinds=("scribbles", "masks"),
    ),
    Method(
        "gated-crf",
        comparator_settings.GatedCrfSettings,
        "vessellib.comparators.training:train_gated_crf",
        is_in_guo_tables=True,
        is_comparator=True,
    ),
    Method(
        "saliency",
        comparator_settings.SaliencySettings,
        "vessellib.comparators.training:train_saliency",
        networks={"saliency": "vessellib.comparators.saliency_net:SaliencyNet"},
        is_in_guo_tables=True,
        is_comparator=True,
    ),
    Method(
        "cyclemix",
        comparator_settings.CycleMixSettings,
        "vessellib.comparators.training:train_cyclemix",
        is_in_guo_tables=True,
        is_comparator=True,
    ),
    Method(
        "dbdm",
        comparator_settings.DbdmSettings,
        "vessellib.comparators.training:train_dbdm",
        networks={"two-decoders": "vessellib.comparators.dbdm:TwoDecoders"},
        is_in_guo_tables=True,
        is_comparator=True,
    ),
)
METHODS = {method.name: method for method in _RECORDS}
COMPARATORS = tuple(method.name for method in _RECORDS if method.is_comparator)
DEFAULT_METHODS = {"scribbles": "tube-fit", "masks": "full"}


def get_method(name: str) -> Method:
    """Return the record of the method called `name`, or raise an `InputError`."""
    if name not in METHODS:
        raise InputError(f"unknown method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]


def import_network_class(name: str) -> type:
    """Return the module class that is stored as `name`, or raise a `KeyError`."""
    for method in METHODS.values():
        if name in method.networks:
            return resolve_name(method.networks[name])
    raise KeyError(name)
