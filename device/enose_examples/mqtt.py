"""Verdicts to an MQTT broker, where Home Assistant finds them by itself.

For a Pico W or an ESP32. Fill in mqtt_secrets.py. Its driver: mpremote mip install umqtt.simple
"""

import json
import socket

import machine
import mqtt_secrets as secrets
import network
from umqtt.simple import MQTTClient

NODE = "enose_" + machine.unique_id().hex()
TOPIC = "enose/" + NODE
KEEPALIVE_S = 60
WIFI_RETRY_S = 30
BROKER_RETRY_S = 10
PATIENCE_S = 0.5  # no sample is taken while the board waits for the broker
# The keys of the state that are sensors in Home Assistant, with their settings.
SENSORS: dict = {
    "smell": {},
    "state": {"entity_category": "diagnostic"},
    "fault": {"entity_category": "diagnostic"},
}

wifi = network.WLAN(network.STA_IF)
state: dict = {"state": "starting", "fault": "ok"}
client: "MQTTClient" = None
seconds = -1


def on_start(board: dict) -> None:
    state["model_id"] = board["model_id"]
    if board["amount_unit"] is not None:
        SENSORS["amount"] = {
            "state_class": "measurement",
            "unit_of_measurement": board["amount_unit"],
        }
    if board["records_climate"]:
        SENSORS["temperature"] = {"device_class": "temperature", "unit_of_measurement": "°C"}
        SENSORS["humidity"] = {"device_class": "humidity", "unit_of_measurement": "%"}
    for key in SENSORS:
        state.setdefault(key, None)
    wifi.active(True)


def on_verdict(verdict: dict) -> None:
    if verdict["fault"]:
        on_fault(verdict["fault"])
    else:
        publish(smell=verdict["label"], amount=verdict.get("amount", [None])[0], fault="ok")


def on_state(status: dict) -> None:
    publish(state=status["state"])


def on_fault(fault: dict) -> None:
    publish(
        smell=None, amount=None, fault=" ".join(filter(None, (fault["code"], fault.get("channel"))))
    )


def on_tick(status: dict) -> None:
    global seconds
    seconds += 1
    if not wifi.isconnected():
        if seconds % WIFI_RETRY_S == 0:
            wifi.connect(secrets.WIFI_SSID, secrets.WIFI_PASSWORD)
    elif not client and seconds % BROKER_RETRY_S == 0:
        connect()
    elif seconds % (KEEPALIVE_S // 4) == 0:
        if status["climate"]:
            state["temperature"], state["humidity"] = (round(x, 1) for x in status["climate"])
        publish()


def connect() -> None:
    global client
    knock = socket.socket()  # first, since not every version of umqtt can give up
    try:
        knock.settimeout(PATIENCE_S)
        knock.connect(socket.getaddrinfo(secrets.BROKER, secrets.BROKER_PORT)[0][-1])
    finally:
        knock.close()
    login = secrets.BROKER_USER, secrets.BROKER_PASSWORD
    new = MQTTClient(NODE, secrets.BROKER, secrets.BROKER_PORT, *login, keepalive=KEEPALIVE_S)
    new.set_last_will(TOPIC + "/availability", "offline", retain=True)
    try:
        new.connect()
    except Exception:
        new.sock.close()
        raise
    new.sock.settimeout(PATIENCE_S)
    client = new
    for key, settings in SENSORS.items():
        config = {
            "name": key[0].upper() + key[1:],
            "unique_id": NODE + "_" + key,
            "state_topic": TOPIC + "/state",
            "value_template": "{{ value_json." + key + " }}",
            "availability_topic": TOPIC + "/availability",
            "device": {"identifiers": [NODE], "name": "enose"},
        }
        send(f"homeassistant/sensor/{NODE}/{key}/config", json.dumps(dict(config, **settings)))
    publish()
    send(TOPIC + "/availability", "online")


def publish(**changes: object) -> None:
    state.update(changes)
    send(TOPIC + "/state", json.dumps(state))


def send(topic: str, text: str) -> None:
    global client
    if client:
        try:
            client.publish(topic, text.encode(), retain=True)
        except OSError:
            client.sock.close()
            client = None
            raise  # so that `enose live` shows it; a later tick connects again
