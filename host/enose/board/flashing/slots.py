"""Writing a version into the slot that the board does not boot from, and then switching to it."""

import json
import logging
from dataclasses import dataclass, field

from enose.board.flashing.remote import Remote
from enose.board.flashing.sources import MAIN_FILE, launcher_source, sha256
from enose.errors import EnoseError
from enose.terminal import progress
from enose_device.launcher import SEAL, SLOTS

_NEW_MAIN_FILE = "main.new"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Slot:
    folder: str
    generation: int = 0  # 0 where it holds no whole version
    digests: dict[str, str] = field(default_factory=dict)  # by path within the folder

    @property
    def other_folder(self) -> str:
        return SLOTS[1 - SLOTS.index(self.folder)]


def seal(generation: int, firmware: str) -> bytes:
    return json.dumps({"generation": generation, "firmware": firmware}).encode()


def active_slot(remote: Remote) -> Slot:
    """The slot that the board boots from."""
    newest = remote.value("newest()")
    if newest is None:
        return Slot(SLOTS[-1])
    generation, folder, _ = newest
    return Slot(folder, generation, _digests(remote, folder))


def install(
    remote: Remote, active: Slot, files: dict[str, bytes], kept: list[str], firmware: str
) -> tuple[str, list[str]]:
    """Make `files`, and those of the active slot that are `kept`, the version that boots.

    `firmware` is what it will call itself. Returns its folder and the files that had to be sent.
    """
    wanted = {name: sha256(content) for name, content in files.items()}
    wanted |= {name: active.digests[name] for name in kept}
    if wanted == active.digests:
        return active.folder, []

    folder = active.other_folder
    unseal(remote, folder)
    present = _digests(remote, folder)
    for name in present.keys() - wanted.keys():
        remote.call("remove", f"{folder}/{name}")
    changed = [name for name in wanted if present.get(name) != wanted[name]]
    sent = [name for name in changed if active.digests.get(name) != wanted[name]]
    _log.info("%s: %d to send, %d to copy", folder, len(sent), len(changed) - len(sent))
    with progress("Flashing", len(changed)) as advance:
        for name in changed:
            if name in sent:
                remote.write(f"{folder}/{name}", files[name])
            else:
                remote.call("copy", f"{active.folder}/{name}", f"{folder}/{name}")
            advance()
    _verify(_digests(remote, folder), wanted)
    remote.write(folder + SEAL, seal(active.generation + 1, firmware))
    return folder, sent


def unseal(remote: Remote, folder: str) -> None:
    remote.call("remove", folder + SEAL)


def erase(remote: Remote, slot: Slot, prefixes: tuple[str, ...]) -> None:
    """Delete some files of the slot that no longer boots."""
    unseal(remote, slot.folder)
    for name in slot.digests:
        if name.startswith(prefixes):
            remote.call("remove", f"{slot.folder}/{name}")


def install_launcher(remote: Remote) -> str | None:
    """Make main.py ours. Returns the name of the copy kept of one that was not."""
    launcher = launcher_source()
    present = remote.digests(MAIN_FILE).get(MAIN_FILE)
    if present == sha256(launcher):
        return None
    backup = None
    if present:
        backup = f"main_before_enose_{present[:8]}.py"  # so it never replaces another's copy
        remote.call("copy", MAIN_FILE, backup)
        _verify(remote.digests(backup), {backup: present})
    remote.write(_NEW_MAIN_FILE, launcher)
    _verify(remote.digests(_NEW_MAIN_FILE), {_NEW_MAIN_FILE: sha256(launcher)})
    remote.call("replace", _NEW_MAIN_FILE, MAIN_FILE)
    return backup


def _digests(remote: Remote, folder: str) -> dict[str, str]:
    return {
        path.removeprefix(folder + "/"): digest
        for path, digest in remote.digests(folder).items()
        if path != folder + SEAL
    }


def _verify(found: dict[str, str], wanted: dict[str, str]) -> None:
    if wrong := sorted({name for name, _ in found.items() ^ wanted.items()}):
        raise EnoseError(
            f"{', '.join(wrong)} did not reach the board intact, so it goes on booting what it "
            "had. Try another cable, and run `enose flash` again."
        )
