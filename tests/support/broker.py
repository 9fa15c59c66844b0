"""A Mosquitto of the test's own on loopback, and a subscriber to it."""

import os
import queue
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from paho.mqtt import client as paho

USER, PASSWORD = "nose", "correct-horse"
PATIENCE_S = 120


def _find(program):
    path = shutil.which(program, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"install {program}")
    return path


class Broker:
    """It wants a password, and forgets all that was retained when it stops."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._settings, passwords = folder / "mosquitto.conf", folder / "passwords"
        command = [_find("mosquitto_passwd"), "-c", "-b", passwords, USER, PASSWORD]
        subprocess.run(command, check=True)
        # As root it would become another user, who cannot read the folder.
        lines = [f"listener {self.port} 127.0.0.1", f"password_file {passwords}", "user root"]
        self._settings.write_text("\n".join(lines) + "\n")

    def __enter__(self):
        command = [_find("mosquitto"), "-c", self._settings]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            with socket.socket() as knock:
                if knock.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        raise RuntimeError("Mosquitto did not start")

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def subscriber(self):
        """Yields `until(test)`, which gives each topic's latest text once `test` of that holds."""
        arrived, latest = queue.SimpleQueue(), {}

        def until(test):
            give_up_s = time.monotonic() + PATIENCE_S
            while not test(latest):
                message = arrived.get(timeout=max(0, give_up_s - time.monotonic()))
                latest[message.topic] = message.payload.decode()
                assert time.monotonic() < give_up_s, latest
            return dict(latest)

        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.username_pw_set(USER, PASSWORD)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_message = lambda _, __, message: arrived.put(message)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            yield until
        finally:
            client.disconnect()
            client.loop_stop()

    def fill_in(self, secrets_file):
        """Add this broker to the settings of the MQTT example."""
        with secrets_file.open("a") as file:
            file.write(f"BROKER_PORT, BROKER_USER = {self.port}, {USER!r}\n")
            file.write(f"BROKER_PASSWORD = {PASSWORD!r}\n")
