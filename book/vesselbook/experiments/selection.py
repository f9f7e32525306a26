"""Selection of the runs that `vessellib reproduce` executes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from vesselbook.experiments.catalogue import TABLES
from vesselbook.experiments.run import Run
from vesselbook.experiments.training import get_settings
from vessellib.errors import InputError
from vessellib.registry import METHODS


def choose_runs(
    tables: Sequence[str] = (),
    matches: Sequence[str] = (),
    profile: str | None = None,
    overrides: dict[str, Any] | None = None,
    seed_count: int | None = None,
) -> list[Run]:
    """Return the runs of some tables, each once.

    Parameters
    ----------
    tables : sequence of str
        Keys of `TABLES`; by default all.
    matches : sequence of str
        If given, a run's name must contain one of them.
    profile : str, optional
        In place of each run's own.
    overrides : dict, optional
        Settings. Each run takes those that its method has.
    seed_count : int, optional
        Limits each row to its first seeds.
    """
    for table in tables:
        if table not in TABLES:
            raise InputError(
                f"unknown table {table!r}; choose from {', '.join(TABLES)}"
            )
    runs = [run for table in tables or TABLES for run in TABLES[table]]
    if matches:
        runs = [run for run in runs if any(match in run.name for match in matches)]
    if seed_count:
        runs = [run for run in runs if run.seed < seed_count]
    if not runs:
        raise InputError(f"no run's name contains {' or '.join(map(repr, matches))}")
    return apply_overrides(runs, profile, overrides or {})


def apply_overrides(
    runs: Sequence[Run], profile: str | None, overrides: dict[str, Any]
) -> list[Run]:
    """Return the runs with `profile` and `overrides`, or raise if those are invalid."""
    changed_runs = []
    valid_names: set[str] = set()
    for run in runs:
        if run.method in METHODS:
            fields = METHODS[run.method].settings_class.model_fields
            names = fields.keys() - {"profile", "seed"}
            valid_names |= names
            own_overrides = {name: overrides[name] for name in names & overrides.keys()}
            if METHODS[run.method].is_comparator:  # they cannot be compiled
                own_overrides.pop("compile", None)
            run = replace(run, profile=profile or run.profile)
            run = run.with_overrides(**own_overrides)
            get_settings(run)  # refuses an invalid value now
        changed_runs.append(run)
    unknown_names = sorted(overrides.keys() - valid_names)
    if unknown_names:
        choices = ", ".join(sorted(valid_names))
        raise InputError(f"unknown setting {unknown_names[0]!r}; choose from {choices}")
    return list(dict.fromkeys(changed_runs))
