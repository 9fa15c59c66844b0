"""The sizes past which text is refused. docs/importing.md states them."""

from enose.errors import EnoseError

MAX_FILE_BYTES = 1_000_000_000  # also of all that an archive holds
MAX_ARCHIVED_FILES = 100_000
MAX_LINE_BYTES = 1_000_000
MAX_COLUMNS = 30_000
MAX_CHANNELS = 256
MAX_TABLE_CELLS = 100_000_000


def check_channels(channels: int, source: str) -> None:
    if channels > MAX_CHANNELS:
        raise EnoseError(
            f"{source} has {channels:,} channels, and the limit is {MAX_CHANNELS}. "
            "Choose some with `channels`."
        )
