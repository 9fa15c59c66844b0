"""Your network, for mqtt.py. Keep this file out of version control."""

WIFI_SSID = "my-network"
WIFI_PASSWORD = "my-password"
BROKER = "127.0.0.1"  # its IP address: the board would stand still while a name is looked up
BROKER_PORT = 1883
BROKER_USER = None  # or "name", with the password below
BROKER_PASSWORD = None
