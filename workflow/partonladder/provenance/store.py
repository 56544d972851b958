"""A plan's files in a results folder."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from ..data.experiments import earlier_parts
from ..errors import InputError
from ..files import digest, slug
from ..studies.refit import Promotions
from . import layout
from .plan import ModelPlan, Plan
from .receipt import remove
from .theories import TheoryPlan

KEY = "[0-9a-f]{16}"
L1_FITS_PER_JOB = 8  # a job's start costs as much as a fit or two
DRAWN = "prior"  # the `truth` wildcard of L1 fits whose truths are drawn from the prior
AGAIN = ".again"  # after a receipt's name, it makes that of a file which is never written


def keys_in(name: str | Path) -> set[str]:
    """The keys that a path holds."""
    return set(re.findall(rf"\b{KEY}\b", str(name)))


def truth_label(model: ModelPlan) -> str:
    """The `truth` wildcard of the fits to the config's own truth."""
    return digest(model.config.truth)


class Store:
    """Rules name paths under results/. As a module with a prefix, `results` lies elsewhere."""

    def __init__(self, plan: Plan, results: Path = layout.RESULTS) -> None:
        self.plan = plan
        self.results = results
        # What `inspect` has found, in the order of removal, each with the receipt of its job.
        self.untrusted: dict[Path, Path] = {}
        self._folder_names: dict[str, str] = {}

    def on_disk(self, path: str | Path) -> Path:
        """Where a rule's path really is."""
        return self.results / Path(path).relative_to(layout.RESULTS)

    def holds(self, file: Path) -> bool:
        """Is it there, and not about to be discarded?"""
        return file.exists() and file not in self.untrusted

    def discard_untrusted(self) -> None:
        """Snakemake then finds them missing, and makes them again if they are needed."""
        for file in self.untrusted:
            remove(file)
        self.untrusted = {}

    def stand_in(self, path: str) -> str:
        """A rule's path, or for an untrusted result a missing file of the same job."""
        receipt = self.untrusted.get(self.on_disk(path))
        return f"{layout.RECEIPTS}/{receipt.name}{AGAIN}" if receipt else path

    def _folder_name(self, model: ModelPlan) -> str:
        """A folder keeps the name that it was made under, so that renaming refits nothing."""
        if model.key not in self._folder_names:
            pattern = Path(layout.MODEL.format(model="*", key=model.key))
            made = self.results.glob(str(pattern.relative_to(layout.RESULTS)))
            names = sorted(folder.parent.name for folder in made)
            self._folder_names[model.key] = names[0] if names else slug(model.name)
        return self._folder_names[model.key]

    def path(self, pattern: str, model: ModelPlan | None = None, **others: object) -> str:
        """One of layout.py's patterns, with this plan's keys."""
        own = {"model": self._folder_name(model), **model.keys} if model else {}
        return pattern.format_map(self.plan.keys | own | others)

    def file(self, pattern: str, model: ModelPlan | None = None, **others: object) -> Path:
        """The same, on disk."""
        return self.on_disk(self.path(pattern, model, **others))

    def promoted(self) -> list[ModelPlan]:
        """The reduced models of the refit study, once they have been chosen."""
        try:
            promotions = Promotions.read(self.file(layout.PROMOTIONS))
        except OSError:
            return []
        return [self.plan.model(model) for model in promotions.models(self.plan.studied.config)]

    def models(self) -> Iterator[ModelPlan]:
        """The config's models, and then the studies'."""
        yield from self.plan.models
        yield self.plan.in_tension
        yield from self.plan.left_out
        with suppress(InputError):  # a part that these data lack stops only the future tests
            yield from chain(*self.plan.earlier.values())
        yield from self.promoted()

    def theories(self) -> Iterator[TheoryPlan]:
        """Those of the refits at other αs, and then the models'."""
        for by_value in self.plan.at_other_alpha_s.values():
            yield from by_value.values()
        yield from (model.theory for model in self.models())

    def find(self, wildcards: Mapping[str, str]) -> ModelPlan:
        """Models that differ only in their planted truth share a key, and most of their fits."""
        given = dict(wildcards.items())
        for model in self.models():
            same_keys = all(given.get(name, key) == key for name, key in model.keys.items())
            if same_keys and given.get("truth", DRAWN) in (DRAWN, truth_label(model)):
                return model
        raise _changed_meanwhile(given["key"])

    def find_theory(self, wildcards: Mapping[str, str]) -> TheoryPlan:
        """That of a model which needs the result that these wildcards name."""
        given = dict(wildcards.items())
        for theory in self.theories():
            if given.items() <= theory.keys.items():
                return theory
        raise _changed_meanwhile(min(given.values()))

    def _subsets(self) -> dict[str, list[int] | None]:
        subsets: list[list[int] | None] = [None]
        with suppress(InputError):
            subsets += earlier_parts(self.plan.config).values()
        return {self.plan.tolerance_key(subset): subset for subset in subsets}

    def find_subset(self, wildcards: Mapping[str, str]) -> list[int] | None:
        """The datasets that measure the tolerance which these wildcards name. None is all."""
        if (key := wildcards["tolerance"]) not in self._subsets():
            raise _changed_meanwhile(key)
        return self._subsets()[key]

    def refuse_other_keys(self, name: str) -> None:
        """So that a changed input is never filed under an old key."""
        others = keys_in(name)
        for keys in self._keys():
            if not (others := others - keys):
                return
        raise _changed_meanwhile(min(others))

    def _keys(self) -> Iterator[set[str]]:
        """The usual ones first, since the others take seconds to plan."""
        yield {*self.plan.keys.values(), *self._subsets()}
        for model in self.models():
            # A name may look like a key.
            yield {*model.keys.values(), truth_label(model), *keys_in(self._folder_name(model))}
        for theory in self.theories():
            yield set(theory.keys.values())

    def keys(self) -> set[str]:
        """Every key that a path of this plan can hold."""
        return set(chain(*self._keys()))

    def contents(self) -> list[Path]:
        """Every output in the store, of any config. A model's folder counts by its parts."""
        store = self.on_disk(layout.STORE)
        models = store / "models"
        others = [path for path in store.glob("*/*") if path.parent != models]
        return sorted([*others, *models.glob("*/*/*")])

    def l1_batch_ends(self, model: ModelPlan, truth: str, first: int) -> list[int]:
        """The ends of the stored batches of L1 fits that start at this realisation."""
        batch = self.file(layout.L1_FITS, model, truth=truth, first=first, last="*")
        stored = filter(self.holds, batch.parent.glob(batch.name))
        return sorted(int(path.name.rpartition("-")[2]) for path in stored)

    def l1_batches(self, model: ModelPlan, truth: str) -> list[str]:
        """The folders that hold an ensemble. A longer batch that is stored serves as well."""
        count = self.plan.config.closure.realisations
        batches = []
        for first in range(0, count, L1_FITS_PER_JOB):
            needed = min(first + L1_FITS_PER_JOB, count)
            stored = [last for last in self.l1_batch_ends(model, truth, first) if last >= needed]
            last = stored[0] if stored else needed
            batches.append(self.path(layout.L1_FITS, model, truth=truth, first=first, last=last))
        return batches


def _changed_meanwhile(key: str) -> InputError:
    return InputError(
        f"the key {key} does not belong to the config as it is now: the config or one of its files"
        " changed after the run started. Run again"
    )
