"""emlearn's C nearest-neighbour code, built for the Pico and called from MicroPython."""

from importlib.util import find_spec
from pathlib import Path

from peers import thumb

HEADERS = Path(find_spec("emlearn").origin).parent
SOURCE = """
#include <eml_neighbors.h>
enum { COUNT = %d, DIMENSIONS = %d, K = %d };

static int predict(int16_t *items, const int16_t *query) {
    static EmlNeighborsDistanceItem distances[COUNT];
    EmlNeighborsModel model = {DIMENSIONS, COUNT, COUNT, items, items + COUNT * DIMENSIONS, K};
    int16_t label = -1;
    eml_neighbors_predict(&model, query, DIMENSIONS, distances, COUNT, &label);
    return label;
}
"""


def install(pico, count, dimensions, k):
    """Defines `emlearn(items, query)` on the board. `items` is the prototypes, then the labels."""
    entry = f"{thumb.ENTRY}(int16_t *items, int16_t *query) {{ return predict(items, query); }}"
    thumb.install(pico, "emlearn", SOURCE % (count, dimensions, k) + entry, HEADERS)
