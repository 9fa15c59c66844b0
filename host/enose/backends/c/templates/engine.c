// Prints the answers to the rows or the recordings in the file "input".
#include <stdio.h>

#include "enose.c"

#define TAKE(place) (fread(&(place), sizeof(place), 1, input) == 1)

static enose_verdict verdict;

static void show(void) {
{% for field in fields %}
    printf("%.9g ", (double)verdict.{{ field }});
{% endfor %}
    puts("");
}

int main(void) {
    FILE *input = fopen("input", "rb");
{% if sniffs %}
    int64_t samples, tick_us;
    int32_t phase;
    float readings[ENOSE_CHANNELS];
    while (TAKE(samples)) {
        bool shown = false;
        enose_reset();
        while (samples-- && TAKE(tick_us) && TAKE(phase) && TAKE(readings)) {
            if (advance(tick_us, phase, readings) && ENOSE_IS_STREAM) {
                enose_judge(&verdict);
                show();
                shown = true;
            }
        }
        if (!shown) {
            enose_judge(&verdict);
            show();
        }
        puts("end");
    }
{% else %}
    float features[ENOSE_FEATURES];
    while (TAKE(features)) {
        enose_classify(features, &verdict);
        show();
    }
{% endif %}
    return 0;
}
