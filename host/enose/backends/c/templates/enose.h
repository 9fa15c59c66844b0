// A model that names smells, written by `enose export`. It needs C99 and libm, and no heap.
#ifndef ENOSE_H
#define ENOSE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ENOSE_MODEL_ID {{ model.model_id | text }}
#define ENOSE_NAME_SIZE {{ name_size }}

// The classes, by number:
{% for label in model.labels %}
//   {{ loop.index0 }}  {{ label | text }}
{% endfor %}
#define ENOSE_CLASSES {{ model.labels | length }}

// The features, in order:
{% for feature in features %}
//   {{ loop.index0 }}  {{ feature | text }}
{% endfor %}
#define ENOSE_FEATURES {{ features | length }}

typedef struct {
    char label[ENOSE_NAME_SIZE];  // a class, or {{ model.unknown_label | text }}
    char nearest_label[ENOSE_NAME_SIZE];  // empty if no class is nearest
{% for member in answer_members %}
    {{ member }}
{% endfor %}
{% if sniff %}
    char fault[ENOSE_NAME_SIZE];  // empty, or why the readings cannot be believed
    char fault_channel[ENOSE_NAME_SIZE];
    bool baseline_moved;  // a sensor's level in clean air is far from training
{% endif %}
} enose_verdict;

// The verdict on features that were computed elsewhere.
void enose_classify(const float features[ENOSE_FEATURES], enose_verdict *verdict);
{% if sniff %}

// A sample has a reading of each of these, in the unit of training. NAN is a missing reading.
{% for channel in model.channels %}
//   {{ loop.index0 }}  {{ channel | text }}{{ " in " ~ model.units[loop.index0] | text if model.units and model.units[loop.index0] }}{{ ", in no feature" if loop.index0 not in model.used_channels }}
{% endfor %}
#define ENOSE_CHANNELS {{ model.channels | length }}
#define ENOSE_PERIOD_US {{ model.times_us[0] }}UL
#define ENOSE_IS_STREAM {{ (model.mode == "window") | int }}

typedef enum {
    ENOSE_BASELINE,
    ENOSE_EXPOSURE,
    ENOSE_RECOVERY,
    ENOSE_STREAM,
    ENOSE_SETTLING,  // the sensors are not yet steady
    ENOSE_WAITING  // for a response, or for the button
} enose_phase;

// Take a sample, once every ENOSE_PERIOD_US, and run the sniff cycle. True if a verdict is new.
// Any gas channel can start a sniff, as in capture.
bool enose_sample(const float readings[ENOSE_CHANNELS], bool button_pressed);

// Where enose_sample has got to: open a valve, or present the smell, in ENOSE_EXPOSURE.
enose_phase enose_current_phase(void);

// In place of those two, for a program that keeps the phases itself: reset before each sniff, then
// add samples until one gives true. A stream needs one reset. The clock may wrap, as micros() does.
void enose_reset(void);
bool enose_add(uint32_t time_us, enose_phase phase, const float readings[ENOSE_CHANNELS]);

// The verdict on the sniff, or on a stream's latest window, and the features behind it.
void enose_judge(enose_verdict *verdict);
void enose_features(float features[ENOSE_FEATURES]);
{% if has_ohms %}

// The resistance of a sensor between the supply and the output, with a load from there to ground.
float enose_sensor_ohm(float output_v, float supply_v, float load_ohm);
{% endif %}
{% endif %}

#ifdef __cplusplus
}
#endif

#endif
