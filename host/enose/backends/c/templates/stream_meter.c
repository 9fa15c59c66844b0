{# The twin of enose_shared.stream_meter.StreamMeter. #}
{% set window, following = shared("window"), shared("following") %}
{% set plan, follower = meter.plan, meter.follower %}
static float latest[ENOSE_FEATURES];
static bool has_latest;

{% for step, records in meter.lanes %}
static APART void open_lane_{{ loop.index0 }}(void) {
{% for track in records.tracks %}
    {{ call(window.start_track, track, apart=true) }};
{% endfor %}
{{ start_states(records) -}}
{% if loop.first %}
    {{ call(following.start_levels, follower) }};
{% endif %}
}

{{ outputs("outputs_%d" % loop.index0, records) }}
{% endfor %}
static void start_meter(void) {
    {{ call(following.start_follower, follower) }};
{% for step in meter.steps %}
    {{ member(step, "is_open") }} = false;
{% endfor %}
    has_latest = false;
    open_lane_0();
}

static APART bool advance(micros_t tick_us, int phase, const float *values) {
    (void)phase;
    int32_t opened = {{ call(window.tick, meter.steps[0], meter.steps[1], plan, "tick_us", meter.overlap) }};
{% for lane in meter.lanes %}
    if (opened == {{ loop.index0 }}) {
        open_lane_{{ loop.index0 }}();
    }
{% endfor %}
    {{ watch_readings() | trim | indent(4) }}
{% for channel, _, _ in meter.watched %}
    {{ call(following.add_to_level, follower, loop.index0, "values[%d]" % channel) }};
{% endfor %}
    float scaled;
{% for channel, sensor, offset, lanes in meter.stepped %}
{% set reading = "values[%d] * %s[%d]" % (channel, member(follower, "gains"), sensor) %}
    scaled = {{ reading if offset is none else call(log_of, reading, offset) }};
{% for track, step, adds in lanes %}
    if ({{ member(step, "is_open") }} && {{ call(window.add_reading, track, step, plan, "scaled") }}) {
{% for add, state in adds %}
        {{ call(add, state, step, plan) }};
{% else %}
        // Its features need nothing but the track.
{% endfor %}
    }
{% endfor %}
{% endfor %}
    ready = false;
{% for step, _ in meter.lanes %}
    if ({{ call(window.close_if_full, step, plan) }} && !ready) {
        measure(outputs_{{ loop.index0 }}, {{ data(step) }}, latest);
        ready = has_latest = true;
    }
{% endfor %}
    if (!{{ member(meter.steps[0], "is_open") }} && {{ call(following.end_window, follower, meter.guard, plan) }}) {
        {{ member(meter.steps[1], "is_open") }} = false;  // or it would take the change of gain for a response
    }
    return ready;
}

APART void enose_features(float features[ENOSE_FEATURES]) {
    if (has_latest) {
        memcpy(features, latest, sizeof latest);
    } else {
        measure(outputs_0, {{ data(meter.steps[0]) }}, features);
    }
}

static {{ type_name(guard.Guard) }} *sensors(void) {
    return {{ data(meter.guard) }};
}
