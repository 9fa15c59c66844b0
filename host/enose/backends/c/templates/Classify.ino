// Prints the verdicts of model {{ model.model_id | text }} at 115200 baud. Lines with # are prompts.
#include <{{ name }}.h>
{% if model.mode %}
{% if start == "button" %}

const uint8_t BUTTON_PIN = 2;  // to ground
{% endif %}
{% if sensors | selectattr("is_converted") | list %}

// The model was not trained on counts. Make these those of your circuit.
const float VOLTS_PER_COUNT = 5.0 / 1023;
{% endif %}
{% if sensors | selectattr("is_resistance") | list %}
const float SUPPLY_V = 5.0;
const float LOAD_OHM = 10000;

inline float readOhms(uint8_t pin) {
  return enose_sensor_ohm(analogRead(pin) * VOLTS_PER_COUNT, SUPPLY_V, LOAD_OHM);
}
{% endif %}

// Check each sensor's pin. Give NAN for one that is not fitted.
static void readSensors(float *readings) {
{% for sensor in sensors %}
{% set used = loop.index0 in model.used_channels %}
{% set watched = model.mode == "cycle" and sensor.pin %}
{% set remark = ("" if sensor.pin else ": read it here") if used else ", only to start a sniff" if watched else ", not used" %}
  readings[{{ loop.index0 }}] = {{ sensor.reading if used or watched else "NAN" }};  // {{ sensor.name | text }}{{ remark }}
{% endfor %}
}

{% with period = "ENOSE_PERIOD_US" %}{% include "pacing.ino" %}{% endwith %}

static void showPhase() {
  static enose_phase shown = ENOSE_STREAM;
  if (shown != enose_current_phase()) {
    shown = enose_current_phase();
    if (shown == ENOSE_SETTLING) Serial.println(F("# settling"));
    if (shown == ENOSE_WAITING) Serial.println(F("# waiting"));
    if (shown == ENOSE_BASELINE) Serial.println(F("# baseline"));
    if (shown == ENOSE_EXPOSURE) Serial.println(F("# exposure: present the smell"));
    if (shown == ENOSE_RECOVERY) Serial.println(F("# recovery: take it away"));
  }
}
{% endif %}

static void showVerdict(const enose_verdict &verdict) {
{% if model.mode %}
  if (verdict.fault[0]) {
    Serial.print(F("# no verdict: "));
    Serial.print(verdict.fault_channel);
    Serial.print(' ');
    Serial.println(verdict.fault);
    return;
  }
  if (verdict.baseline_moved) Serial.println(F("# the baseline has moved since training"));
{% endif %}
  Serial.print(verdict.label);
  if (verdict.confidence_permille) {
    Serial.print(' ');
    Serial.print((verdict.confidence_permille + 5) / 10);
    Serial.print('%');
  }
{% if model.heads | selectattr(0, "eq", "amount") | list %}
  if (verdict.has_amount) {
    Serial.print(verdict.label[0] ? F(" ") : F(""));
    Serial.print(verdict.amount, 3);
    Serial.print(F({{ (" " ~ model.amount_unit).rstrip() | text }}));
    if (!verdict.amount_in_range) Serial.print(F(" (outside the trained range)"));
  }
{% endif %}
  Serial.println();
}

void setup() {
  Serial.begin(115200);
{% if model.mode and start == "button" %}
  pinMode(BUTTON_PIN, INPUT_PULLUP);
{% endif %}
}

void loop() {
  enose_verdict verdict;
{% if model.mode %}
  float readings[ENOSE_CHANNELS];
  awaitSample();
  readSensors(readings);
  if (enose_sample(readings, {{ "digitalRead(BUTTON_PIN) == LOW" if start == "button" else "false" }})) {
    enose_judge(&verdict);
    showVerdict(verdict);
  }
  showPhase();
{% else %}
  // This model was trained on a table, so it is sent its features: a line of numbers.
  if (Serial.available()) {
    float features[ENOSE_FEATURES];
    for (float &feature : features) feature = Serial.parseFloat();
    Serial.find('\n');
    enose_classify(features, &verdict);
    showVerdict(verdict);
  }
{% endif %}
}
