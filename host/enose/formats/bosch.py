"""The labels of Bosch's BME688 files, whose readings need no layout of their own."""

import json
from pathlib import Path

from enose.errors import EnoseError
from enose.formats.text import read_text, tidy


def label_names(path: Path, column: str) -> dict[str, str]:
    """The name of each label tag, from the label file beside a log. Tag 0 means no label."""
    if column != "label_tag":
        return {}
    beside, names = path.with_suffix(".bmelabelinfo"), {}
    try:
        if beside.is_file():
            labels = json.loads(read_text(beside))["labelInformation"]
            names = {str(each["labelTag"]): tidy(each["labelName"]) for each in labels}
    except (ValueError, KeyError, TypeError) as error:
        raise EnoseError(f"{beside} is no label file ({error!r}). Mend or remove it.") from error
    return names | {"0": ""}
