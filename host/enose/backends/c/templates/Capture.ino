// Prints the sensors' counts for `enose capture`. Give each sensor its pin and a name.
struct Sensor {
  uint8_t pin;
  const char *name;
};

const Sensor SENSORS[] = {
{% for sensor in sensors if sensor.pin %}
  { {{- sensor.pin }}, {{ sensor.name | text -}} },
{% endfor %}
};
const uint32_t PERIOD_US = {{ period_us }};

{% with period = "PERIOD_US" %}{% include "pacing.ino" %}{% endwith %}

void setup() {
  Serial.begin(115200);
}

void loop() {
  awaitSample();
  Serial.print(F("time_ms:"));
  Serial.print(millis());
  for (const Sensor &sensor : SENSORS) {
    Serial.print(',');
    Serial.print(sensor.name);
    Serial.print(':');
    Serial.print(analogRead(sensor.pin));
  }
  Serial.println();
}
