"""Parts that can be added by one line. Each is imported when it is first used, so unused ones cost no time."""

from collections.abc import Iterator, Mapping
from importlib import import_module


class Registry[Entry](Mapping[str, Entry]):
    def __init__(self, attribute: str, modules: Mapping[str, str]) -> None:
        """Each of the `modules` has its entry under the name `attribute`."""
        self._attribute, self.modules = attribute, dict(modules)

    def __getitem__(self, name: str) -> Entry:
        return getattr(import_module(self.modules[name]), self._attribute)

    def __contains__(self, name: object) -> bool:
        return name in self.modules

    def __iter__(self) -> Iterator[str]:
        return iter(self.modules)

    def __len__(self) -> int:
        return len(self.modules)
