{# Drives enose_shared.cycle, as its docstring shows. #}
{% set cycles = shared("cycle") %}
{% set state = member(cycle, "state") %}
static int32_t slot;  // of the sniff
{% if cycle.lead_slots %}

// A response is known only some samples after it began. Those wait here, and what falls off the
// end is baseline.
#define LAG {{ cycle.onset.lag }}
static float recent[LAG][ENOSE_CHANNELS];
static int recent_count;

static void delay_sample(const float *values) {
    if ({{ member(cycle, "watched_slots") }} <= 1) {  // the wait has begun anew
        enose_reset();
        recent_count = 0;
    }
    if (recent_count == LAG) {
{% if cycle.gas_on_slot %}
        advance(ENOSE_PERIOD_US, ENOSE_BASELINE, recent[0]);
{% endif %}
        memmove(recent[0], recent[1], (LAG - 1) * sizeof recent[0]);
        recent_count--;
    }
    memcpy(recent[recent_count++], values, sizeof recent[0]);
}

static void catch_up(void) {
    for (int sensor = 0; sensor < {{ meter.guard.sensors }}; sensor++) {
        int32_t *still = &{{ member(meter.guard, "watches") }}[sensor]->still_samples;
        if (*still > {{ cycle.gas_on_slot }}) {
            *still = {{ cycle.gas_on_slot }};  // the wait before the baseline is no part of the sniff
        }
    }
    slot = {{ cycle.gas_on_slot }};
    for (int sample = 0; sample < LAG; sample++) {
        advance(ENOSE_PERIOD_US, {{ call(cycles.phase_at, cycle, "slot++") }}, recent[sample]);
    }
}
{% endif %}

APART bool enose_sample(const float readings[ENOSE_CHANNELS], bool button_pressed) {
    float values[ENOSE_CHANNELS];
    memcpy(values, readings, sizeof values);
    if ({{ call(cycles.phase_at, cycle, "slot") }} == {{ constant(cycles, "OVER") }}) {
        {{ call(cycles.await_sniff, cycle) }};
        enose_reset();
        slot = 0;
    }
    bool was_ready = ready;
    if ({{ state }} == {{ constant(cycles, "RUNNING") }}) {
        int32_t phase = {{ call(cycles.phase_at, cycle, "slot++") }};
        {{ call(cycles.follow, cycle, "phase", "values") }};
        advance(ENOSE_PERIOD_US, phase, values);
    } else {
        {{ call(cycles.watch, cycle, "values", "button_pressed") }};
{% if cycle.lead_slots %}
        delay_sample(values);
        if ({{ state }} == {{ constant(cycles, "RUNNING") }}) {
            catch_up();
        }
{% endif %}
    }
    return ready && !was_ready;
}

enose_phase enose_current_phase(void) {
    if ({{ state }} != {{ constant(cycles, "RUNNING") }}) {
        return {{ state }} == {{ constant(cycles, "WAITING") }} ? ENOSE_WAITING : ENOSE_SETTLING;
    }
    int32_t phase = {{ call(cycles.phase_at, cycle, "slot") }};
    return phase == {{ constant(cycles, "OVER") }} ? ENOSE_SETTLING : (enose_phase)phase;
}
