import threading
from queue import Empty, SimpleQueue

import pytest

from parakeet_live.daemon.system.watch import changes
from tests.daemon_fixtures import wait_until


def test_a_file_is_followed_from_before_its_folder_exists_and_through_a_link(tmp_path):
    file, target, seen = tmp_path / "a/b/config.toml", tmp_path / "dotfiles/kept.toml", SimpleQueue()
    target.parent.mkdir()

    def follow():
        for _ in changes(lambda: [file]):
            seen.put(text := file.read_text() if file.exists() else "")
            if text == "last":
                return

    def link():
        file.unlink()
        file.symlink_to(target)

    threading.Thread(target=follow, daemon=True).start()
    assert seen.get(timeout=60) == ""
    with pytest.raises(Empty):  # it does not poll
        seen.get(timeout=1.5)
    file.parent.mkdir(parents=True)
    for text in ("created", "overwritten", "linked", "last"):
        (file if text in ("created", "overwritten") else target).write_text(text)
        if text == "linked":
            link()
        wait_until(lambda text=text: seen.get(timeout=60) == text)
