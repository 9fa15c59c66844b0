"""The simulated board: its share of the demo, and wine replayed through the flashed firmware."""

import sys
import tempfile
import time
from pathlib import Path

import enose
from enose.board.flash import flash
from enose.board.link import BoardLink
from enose.board.messages import Verdict
from enose.board.simulator import SMELLS, SimulatedBoard
from enose.jobs.prediction import predict
from harness import Targets
from public_data import imported

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.flashable import captured, model_folder

SNIFFS_A_SMELL = 12
VERDICTS = 10


def labels_from(port, cycles):
    with BoardLink(port) as link:
        return [message.label for message in link.classify(cycles) if isinstance(message, Verdict)]


def check_demo_share(targets, folder, **options):
    start_s = time.perf_counter()
    with SimulatedBoard(**options) as board:
        with BoardLink(board.port) as link:
            dataset = captured(link, SMELLS, SNIFFS_A_SMELL)
        capture_s = time.perf_counter() - start_s
        names = [f"{channel}.log_max_response" for channel in dataset.channels]
        model = model_folder(folder, dataset, names)
        start_s = time.perf_counter()
        flash(model.path, board.port)
        labels_from(board.port, VERDICTS)
        total_s = capture_s + time.perf_counter() - start_s
    name = f"{board.interpreter} on a {'socket' if '://' in board.port else 'pty'}"
    recorded_s = sum(recording.time_s[-1] for recording in dataset.recordings)
    print(f"     {name}: records at {recorded_s / capture_s:.0f} times real time")
    work = f"{len(dataset.recordings)} sniffs, a flash and {VERDICTS} verdicts"
    targets.at_most(f"{name}, {work}", total_s, 10, " s")


def check_wine(targets, folder):
    wine = imported("wine")
    with SimulatedBoard(replay=wine) as board:
        for classifier in ("knn", "svm"):
            model = folder / classifier
            enose.train(wine, model, classifier=classifier)
            flash(model, board.port)
            start_s = time.perf_counter()
            labels = labels_from(board.port, len(wine.recordings))
            print(f"     replayed on {board.interpreter} in {time.perf_counter() - start_s:.0f} s")
            for engine in ("host", "onnx"):
                same = sum(map(str.__eq__, labels, predict(model, wine, engine).labels))
                claim = f"wine, {classifier}: {same} of {len(labels)} verdicts are {engine}'s"
                targets.check(claim, same == len(labels))


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        check_demo_share(targets, Path(folder, "pty"))
        check_demo_share(targets, Path(folder, "socket"), use_micropython=False, use_socket=True)
        check_wine(targets, Path(folder))
    targets.exit()


if __name__ == "__main__":
    main()
