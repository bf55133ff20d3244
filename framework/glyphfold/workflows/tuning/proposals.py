"""Which settings to try next: Optuna's tree-structured Parzen estimator, over methods and their options."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import floor, isnan, log10
from typing import Any

from glyphfold.pipeline.recipes import Recipe
from glyphfold.plugin.options import Option, options_of

_DIGITS = 3  # so that a winner's name is short enough to type
_RANDOM_TRIALS = 4
_MOST_REPEATS = 30


@dataclass(frozen=True)
class Setting:
    """A method as the user gave it, with other values for some of its options."""

    method: Recipe
    changes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, method: Recipe, values: Mapping[str, Any]) -> Setting:
        return cls(method, {name: value for name, value in values.items() if value != method.options[name]})

    @property
    def name(self) -> str:
        """As `--method` takes it."""
        changes = ",".join(f"{name}={value}" for name, value in self.changes.items())
        joint = "," if ":" in self.method.name else ":"
        return self.method.name + (joint + changes if changes else "")

    @property
    def recipe(self) -> Recipe:
        return replace(self.method, name=self.name, options={**self.method.options, **self.changes})

    def doubled(self) -> Setting:
        """With each option that is searched on a logarithmic scale twice as large, within its range."""
        values = dict(self.recipe.options)
        for name, option in searched_options(self.method).items():
            if option.range and option.range.log and isinstance(values[name], int | float):
                values[name] = _tidy(option, min(2 * values[name], option.range.high))
        return Setting.of(self.method, values)


def searched_options(method: Recipe) -> dict[str, Option]:
    """Those that have a range, and that the user has not set."""
    options = options_of(method.embedder).items()
    return {name: option for name, option in options if option.range and name not in method.pinned}


class Proposals:
    """Proposes settings, each once, and learns from their scores."""

    def __init__(self, methods: Sequence[Recipe], higher_is_better: bool, seed: int) -> None:
        import optuna

        self._methods = {method.name: method for method in methods if searched_options(method)}
        self._scores: dict[str, float] = {}
        self._pending: dict[str, Any] = {}
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings(action="ignore"):  # Optuna calls the constant liar experimental
            sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=_RANDOM_TRIALS, constant_liar=True
            )
        self._study = optuna.create_study(
            direction="maximize" if higher_is_better else "minimize", sampler=sampler
        )
        optuna.logging.set_verbosity(verbosity)

    def ask(self, count: int) -> list[Setting]:
        """Up to `count` new settings. There are none once the methods' few choices have all been tried."""
        settings: list[Setting] = []
        repeats = 0
        while self._methods and len(settings) < count and repeats < _MOST_REPEATS:
            trial = self._study.ask()
            method = self._methods[trial.suggest_categorical("method", list(self._methods))]
            options = searched_options(method).items()
            setting = Setting.of(method, {name: _suggest(trial, method, option) for name, option in options})
            if setting.name in self._scores or setting.name in self._pending:
                self._study.tell(trial, state=_state("PRUNED"))  # which steers the search away from it
                repeats += 1
            else:
                self._pending[setting.name] = trial
                settings.append(setting)
        return settings

    def tell(self, setting: Setting, score: float) -> None:
        """NaN stands for a failure. A method's default need not have been asked for."""
        import optuna

        self._scores[setting.name] = score
        state, value = (_state("PRUNED"), None) if isnan(score) else (_state("COMPLETE"), score)
        if setting.name in self._pending:
            self._study.tell(self._pending.pop(setting.name), value, state)
        elif (method := setting.method).name in self._methods:
            values = {"method": method.name}
            spaces: dict[str, Any] = {
                "method": optuna.distributions.CategoricalDistribution(list(self._methods))
            }
            for name, option in searched_options(method).items():
                if _in_range(option, method.options[name]):
                    values[_key(method, option)] = method.options[name]
                    spaces[_key(method, option)] = _distribution(option)
            self._study.add_trial(
                optuna.create_trial(state=state, value=value, params=values, distributions=spaces)
            )


def _state(name: str) -> Any:
    from optuna.trial import TrialState

    return TrialState[name]


def _key(method: Recipe, option: Option) -> str:
    return f"{method.name} {option.name}"


def _is_whole(option: Option) -> bool:
    return int in option.accepts and float not in option.accepts


def _in_range(option: Option, value: Any) -> bool:
    assert option.range is not None
    if option.range.choices:
        return value in option.range.choices
    return isinstance(value, int | float) and option.range.low <= value <= option.range.high


def _distribution(option: Option) -> Any:
    from optuna import distributions

    span = option.range
    assert span is not None
    if span.choices:
        return distributions.CategoricalDistribution(span.choices)
    if _is_whole(option):
        return distributions.IntDistribution(int(span.low), int(span.high), log=span.log)
    return distributions.FloatDistribution(span.low, span.high, log=span.log)


def _suggest(trial: Any, method: Recipe, option: Option) -> Any:
    assert option.range is not None
    key, span = _key(method, option), option.range
    if span.choices:
        return trial.suggest_categorical(key, span.choices)
    if _is_whole(option):
        return trial.suggest_int(key, int(span.low), int(span.high), log=span.log)
    return _tidy(option, trial.suggest_float(key, span.low, span.high, log=span.log))


def _tidy(option: Option, value: float) -> float:
    """Rounded to a few digits of the value, or of a range that is narrow beside it."""
    assert option.range is not None
    if _is_whole(option):
        return int(value)
    low, high = option.range.low, option.range.high
    size = min(abs(value), high - low) or 1
    return float(min(max(round(value, _DIGITS - 1 - floor(log10(size))), low), high))
