"""The app bundle. macOS gives a microphone only to an executable inside one that says why it wants it.

The executable is a copy of the Python interpreter. An ad-hoc signature is a hash of the contents and permissions are
filed under it, so the project's own code stays outside, and an upgrade costs no permissions.
"""

import hashlib
import plistlib
import shutil
import sys
from pathlib import Path

from parakeet_live.daemon.system.programs import attempt, require

INFO = Path(__file__).with_name("Info.plist")
IDENTIFIER: str = plistlib.loads(INFO.read_bytes())["CFBundleIdentifier"]
LSREGISTER = Path(
    "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"
)


class Bundle:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.executable = path / "Contents/MacOS/parakeet-live"
        self._digest = path / "Contents/Resources/sources.sha256"  # signing changes the copies' bytes

    def is_copy_of(self, interpreter: Path, base_prefix: Path) -> bool:
        return self._digest.is_file() and self._digest.read_text() == _digest(_sources(interpreter, base_prefix))

    def build(self, interpreter: Path, base_prefix: Path) -> bool:
        """Returns whether it had to be rewritten, in which case macOS asks for its permissions again."""
        sources = _sources(interpreter, base_prefix)
        if self.is_copy_of(interpreter, base_prefix) and attempt("codesign", "--verify", self.path).returncode == 0:
            return False
        self.remove()
        for name, source in sources.items():
            copy = self.path / "Contents" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        self.executable.chmod(0o755)
        self._digest.parent.mkdir()
        self._digest.write_text(_digest(sources))
        # No hardened runtime: it would need an entitlement for the microphone, and refuse the wheels' libraries.
        require(attempt("codesign", "--force", "--sign", "-", "--identifier", IDENTIFIER, self.path))
        self._register("-f")
        return True

    def remove(self) -> None:
        if self.path.exists():
            for permission in ("Microphone", "Accessibility"):  # first: tccutil knows only registered bundles
                attempt("tccutil", "reset", permission, IDENTIFIER)
            self._register("-u")
            shutil.rmtree(self.path)

    def _register(self, flag: str) -> None:
        if LSREGISTER.exists():
            attempt(LSREGISTER, flag, self.path)


def launcher_environment() -> dict[str, str]:
    """Makes the copy behave as this environment's interpreter. Unlike PYTHONPATH, it keeps .pth files working."""
    return {"__PYVENV_LAUNCHER__": sys.executable}


def _digest(sources: dict[str, Path]) -> str:
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources.values())).hexdigest()


def _sources(interpreter: Path, base_prefix: Path) -> dict[str, Path]:
    # In a framework build, bin/python3 only executes this inner program, which would then get the permissions.
    inner = base_prefix / "Resources/Python.app/Contents/MacOS/Python"
    if inner.is_file():
        return {"Info.plist": INFO, "MacOS/parakeet-live": inner}
    libraries = {f"lib/{path.name}": path for path in sorted(base_prefix.glob("lib/libpython3*.dylib"))}
    return {"Info.plist": INFO, "MacOS/parakeet-live": interpreter.resolve(), **libraries}
