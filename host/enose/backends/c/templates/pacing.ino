// Waits for the next sample's time. Only differences are compared, so micros() may wrap.
static void awaitSample() {
  static uint32_t due_us = micros();
  while ((int32_t)(micros() - due_us) < 0) {
    yield();
  }
  due_us += {{ period }};
}
