"""Models on the Hugging Face hub and in its cache. A cached model needs neither the network nor the HTTP client."""

import os
import re
import shutil
import sys
import uuid
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from parakeet_live.models.checkpoints.files import CONFIG, needed_files
from parakeet_live.models.errors import UserError

# owner/model, perhaps followed by the one archive to take from that repository.
NAME = re.compile(r"(?:https://huggingface\.co/)?(\w[\w.-]*/\w[\w.-]*(?<!\.nemo)(?:(?:/\w[\w.-]*)+\.nemo)?)/?", re.A)


def cache_root() -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE)


def repository_folder(name: str) -> Path:
    return cache_root() / "--".join(["models", *name.split("/")[:2]])


def cached_files(name: str) -> tuple[Path, ...] | None:
    """None unless the whole model is there."""
    folder = repository_folder(name)
    try:
        snapshot = folder / "snapshots" / (folder / "refs" / "main").read_text().strip()
        names = [str(file.relative_to(snapshot)) for file in snapshot.rglob("*") if file.is_file()]
        return tuple(snapshot / file for file in _choose(name, names))
    except (OSError, ValueError, UserError):
        return None


def download(name: str, *, again: Collection[str] = ()) -> tuple[Path, ...]:
    """Fetches the newest version. Files named in `again` are fetched even if they are cached.

    The cache's `main` moves to it only once it is whole, so an update that fails leaves the earlier one in use.
    """
    from huggingface_hub import HfApi, errors, hf_hub_download

    repository = "/".join(name.split("/")[:2])
    files: list[Path] = []
    try:
        newest = HfApi().model_info(repository, timeout=30)
        wanted = _choose(name, [file.rfilename for file in newest.siblings or []])
        print(f"Downloading {name} to {repository_folder(name)}", file=sys.stderr)
        _drop_abandoned_parts(repository_folder(name))
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Not enough free disk space")  # or it goes on to fill the disk
            for file in wanted:
                forced = Path(file).name in again
                files.append(Path(hf_hub_download(repository, file, revision=newest.sha, force_download=forced)))
                if file == CONFIG:
                    _check_family(name, files[-1])
        _set_main(repository_folder(name), str(newest.sha))
    except errors.GatedRepoError:
        raise UserError(f"{name} is gated: accept its terms on the hub, then set HF_TOKEN") from None
    except errors.RepositoryNotFoundError:
        advice = "a private one needs HF_TOKEN"
        raise UserError(f"{name} is neither a path here nor a model on the hub ({advice})") from None
    except UserError:
        raise
    except Exception as error:  # the hub's HTTP library, and so its error classes, differ between its releases
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        on_disk = isinstance(error, UserWarning) or getattr(error, "errno", None)
        advice = "HF_HOME chooses another folder" if on_disk else "check the connection, and try again"
        raise UserError(f"cannot download {name}: {reason.rstrip('.')}; {advice}") from error
    return tuple(files)


def delete(name: str) -> None:
    from huggingface_hub import scan_cache_dir

    folder = repository_folder(name)
    if not os.access(folder, os.W_OK):  # the library would log a traceback for each file
        raise UserError(f"cannot remove {name}: {folder} is read-only")
    cache = scan_cache_dir()  # only the library can tell which of the shared files no other model needs
    versions = [version for repo in cache.repos if repo.repo_path.name == folder.name for version in repo.revisions]
    cache.delete_revisions(*(version.commit_hash for version in versions)).execute()
    if folder.exists():
        shutil.rmtree(folder)


def _set_main(folder: Path, commit: str) -> None:
    (folder / "refs").mkdir(exist_ok=True)
    draft = folder / f"main.{uuid.uuid4().hex}"  # not in refs/, where the library would take it for a branch
    draft.write_text(commit)
    draft.replace(folder / "refs" / "main")


def _drop_abandoned_parts(folder: Path) -> None:
    """A killed download leaves its part under a name that is never used again. A running one holds the file's lock."""
    from filelock import FileLock

    for part in folder.glob("blobs/*.incomplete"):
        lock = folder.parent / ".locks" / folder.name / f"{part.name.partition('.')[0]}.lock"
        with suppress(OSError), FileLock(lock, timeout=0):
            part.unlink()


def _check_family(name: str, config: Path) -> None:
    """Before gigabytes of some other model's weights are fetched."""
    from parakeet_live.models.checkpoints.configs import read_config

    try:
        read_config(config)
    except UserError as error:
        raise UserError(f"cannot use {name}: {error}") from None


def _choose(name: str, names: list[str]) -> list[str]:
    archive = "/".join(name.split("/")[2:])
    if archive and archive not in names:
        raise UserError(f"{name} is neither a path here nor a file on the hub")
    return [archive] if archive else needed_files(name, names)
