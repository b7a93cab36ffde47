"""Where Hydra finds YAML: the user's folders first, then ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from perceptron_exp import presets
from perceptron_exp.errors import Refusal, suggest

_OUR_VALUES = "perceptron_values"  # a name for the packaged config.yaml without its defaults list


@lru_cache(maxsize=1024)
def _read(path: Path, changed: tuple[int, int]) -> tuple[dict[str, Any], str | None]:
    return presets.read_yaml(path)


class YamlSource(FileConfigSource):
    """Hydra's file source with our reader. It remembers what it has served."""

    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self.served: dict[str, tuple[dict[str, Any], str | None]] = {}

    @staticmethod
    def scheme() -> str:
        return "perceptron"

    def __deepcopy__(self, memo: Any) -> "YamlSource":  # Hydra copies its sources for each composition
        return self

    def file(self, config_path: str) -> Path:
        """NAME.yaml; or NAME.yml, if that alone is there."""
        name = config_path.removesuffix(".yaml").removesuffix(".yml")
        if name == _OUR_VALUES and self.provider == "main":
            name = "config"
        usual, short = Path(self.path, f"{name}.yaml"), Path(self.path, f"{name}.yml")
        return short if short.is_file() and not usual.is_file() else usual

    def is_config(self, config_path: str) -> bool:
        return self.file(config_path).is_file()

    def load_config(self, config_path: str) -> ConfigResult:
        name, path = self._normalize_file_name(config_path), self.file(config_path)
        stat = path.stat()
        content, package = _read(path, (stat.st_mtime_ns, stat.st_size))
        if name == f"{_OUR_VALUES}.yaml":
            content = {key: value for key, value in content.items() if key != "defaults"}
        elif name == "config.yaml" and self.provider == "user":
            content = content | {"defaults": _on_top_of_ours(content.get("defaults", []))}
        self.served[name] = content, package
        if package is None and name.startswith("experiment/"):
            package = "_global_"  # a study can mean nothing else
        try:
            config = OmegaConf.create(content)
        except OmegaConfBaseException as error:
            raise Refusal(f"{path}: {error.full_key}: {str(error).splitlines()[0]}. Put the value in quotes.") from None
        return ConfigResult(self.provider, self.full_path(), config, {"package": package})


def _on_top_of_ours(theirs: list[Any]) -> list[Any]:
    """The defaults list of a user's config.yaml, with all of ours that it leaves out."""

    def subject(entry: Any) -> str:
        return str(next(iter(entry)) if isinstance(entry, dict) else entry).replace(" /", " ").lstrip("/")

    said = set(map(subject, theirs))
    lacking = [entry for entry in presets.defaults()["defaults"] if subject(entry) not in said]
    # Later entries win: the user's values over a group's, and a study over both. Hydra wants overrides last.
    places = {"_self_": 2, "experiment": 3}
    placed = [(places.get(subject(entry), 0), entry) for entry in lacking] + [(1, entry) for entry in theirs]
    placed.sort(key=lambda pair: (subject(pair[1]).startswith("override "), pair[0]))
    return [_OUR_VALUES, *(entry for _, entry in placed)]


def loader_for(config_dir: str | None = None, local_conf: bool = True) -> ConfigLoader:
    if config_dir is not None and not Path(config_dir).is_dir():
        raise Refusal(f"--config-dir: there is no folder {config_dir}.")
    search = create_config_search_path(None)
    SourcesRegistry.instance().register(YamlSource)
    folders = [config_dir, presets.local_conf() if local_conf else None, presets.PACKAGED]
    for folder in dict.fromkeys(Path(folder).resolve() for folder in folders if folder):
        provider = "main" if folder == presets.PACKAGED else "user"
        search.prepend(provider, f"{YamlSource.scheme()}://{folder}", SearchPathQuery(provider="schema"))
    return ConfigLoaderImpl(search)


def yaml_sources(loader: ConfigLoader) -> list[YamlSource]:
    return [source for source in loader.get_sources() if isinstance(source, YamlSource)]


def users_files(loader: ConfigLoader) -> dict[Path, dict[str, Any]]:
    """The user's own files that are in use, with their contents."""
    theirs = [source for source in yaml_sources(loader) if source.provider == "user"]
    return {source.file(name): content for source in theirs for name, (content, _) in source.served.items()}


def replaced_files(loader: ConfigLoader) -> list[str]:
    """A line for each file in use that hides a different one of the same name."""
    sources, lines = yaml_sources(loader), []
    for position, source in enumerate(sources):
        for name in source.served:
            used = source.file(name)
            for hidden in (later.file(name) for later in sources[position + 1 :]):
                if hidden.is_file() and hidden.read_bytes() != used.read_bytes():
                    is_base = hidden == presets.PACKAGED / "config.yaml"
                    lines.append(f"Using {used} {'on top of' if is_base else 'in place of'} {hidden}.")
    return lines


@contextmanager
def composing() -> Iterator[None]:
    """Hydra 1.3's behaviour for a while, with its errors as short refusals."""
    base = version.VersionBase.instance()
    before = base.version_base
    version.setbase("1.3")
    if not OmegaConf.has_resolver("now"):
        setup_globals()
    try:
        yield
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        if not error.options:
            raise Refusal(str(error).split("\nConfig search path")[0].strip()) from None
        message = f"{group}={option} is not known. {suggest(option, error.options)}"
        if "launcher" in group:
            message += " The joblib and submitit launchers come with the extras [joblib] and [slurm]."
        raise Refusal(message) from None
    except (HydraException, OmegaConfBaseException) as error:
        texts = (
            str(cause).split("\n    full_key")[0].split("\nTo append")[0] for cause in (error, error.__cause__ or "")
        )
        raise Refusal(" ".join(" ".join(texts).split())) from None
    finally:
        base.version_base = before
