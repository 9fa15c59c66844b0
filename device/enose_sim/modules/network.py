"""Wi-Fi that is always up: an app's sockets are the computer's own."""

STA_IF = 0


class WLAN:
    IF_STA = STA_IF

    def __init__(self, interface: int = STA_IF) -> None:
        pass

    def active(self, on: bool = True) -> bool:
        return True

    def connect(self, ssid: str, key: str) -> None:
        pass

    def isconnected(self) -> bool:
        return True
