"""The commands in a task guide's `sh` blocks."""

import re
import shlex
from pathlib import Path

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


def commands_of(guide, port=""):
    blocks = re.findall(r"```sh\n(.*?)```", (GUIDES / guide).read_text("utf-8"), re.DOTALL)
    return [shlex.split(line)[1:] for line in "".join(blocks).replace("$PORT", port).splitlines()]
