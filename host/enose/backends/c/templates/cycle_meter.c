{# The twin of enose_shared.cycle_meter.CycleMeter. #}
{% set response, clock, step, plan = shared("response"), meter.clock, meter.step, meter.plan %}
{{ outputs("outputs", meter.records) }}
static void start_meter(void) {
    {{ call(response.start_clock, clock, step) }};
{% for track in meter.records.tracks %}
    {{ call(response.start_track, track, apart=true) }};
{% endfor %}
{{ start_states(meter.records) -}}
}

// True if the step now describes a response, for the track's families to take.
static bool add_reading({{ type_name(response.Track) }} *track, int phase, float reading) {
    float scaled = track->{{ field(response.Track, "logged") }} ? {{ call(log_of, "reading", "track->" ~ field(response.Track, "offset")) }} : reading;
    if (phase == ENOSE_BASELINE) {
        {{ call(response.add_baseline, "track", step, plan, "reading", "scaled") }};
        return false;
    }
    return {{ call(response.add_response, "track", step, plan, "scaled") }};
}

static APART bool advance(micros_t tick_us, int phase, const float *values) {
    if (ready) {
        return true;
    }
    phase = {{ call(response.tick, clock, step, plan, "phase", "tick_us") }};
    if ({{ call(response.is_needed, step, plan, "phase") }}) {
        {{ watch_readings() | trim | indent(8) }}
    }
    if (phase != {{ constant(response, "UNUSED") }}) {
{% for track, channel, _, adds in meter.stepped[1] %}
{% set recovering = meter.stepped[2] | selectattr(0, "sameas", track) | map(attribute=3) | first | default(()) %}
{% set add = "add_reading(%s, phase, values[%d])" % (data(track), channel) %}
        if ({{ add if recovering else "phase != ENOSE_RECOVERY && " ~ add }}) {
{% for each in adds %}
            {{ "if (phase == ENOSE_EXPOSURE) " if recovering and each not in recovering }}{{ call(each[0], each[1], step, plan) }};
{% else %}
            // Its features need nothing but the track.
{% endfor %}
        }
{% endfor %}
    }
    ready = {{ call(response.is_ready, clock, step, plan, "phase") }};
    return ready;
}

APART void enose_features(float features[ENOSE_FEATURES]) {
    measure(outputs, {{ data(step) }}, features);
}

static {{ type_name(guard.Guard) }} *sensors(void) {
{% for track in meter.level_tracks %}
    {{ member(meter.guard, "levels") }}[{{ loop.index0 }}] = {{ member(track, "baseline") }};
{% endfor %}
    return {{ data(meter.guard) }};
}
