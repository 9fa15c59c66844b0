static const char labels[ENOSE_CLASSES + 1][ENOSE_NAME_SIZE] IN_FLASH = {
{% for label in model.labels + [model.unknown_label] %}
    {{ label | text }},
{% endfor %}
};

static APART void classify(const float *features, bool is_withheld, enose_verdict *shown) {
    int32_t bits[ENOSE_FEATURES], scaled[ENOSE_FEATURES];
    uint16_t point[{{ model.embedding.dimensions }}];
    {{ type_name(verdict.__class__) }} verdict = {{ data(verdict)[1:] }};
    memcpy(bits, features, sizeof bits);
    if ({{ call(model.embed, model.embedding, "bits", "scaled", "point", apart=true) }}) {
        verdict.unknown = false;
{% for name, head in model.heads %}
        {{ call(shared("heads." ~ name).judge, head, "scaled", "point", "&verdict", apart=true) }};
{% endfor %}
    }
    if (is_withheld) {
        {{ call(shared("heads").withhold, "&verdict") }};
    }

    memset(shown, 0, sizeof *shown);
    COPY_TEXT(shown->label, labels[verdict.unknown ? ENOSE_CLASSES : verdict.nearest]);
    if (verdict.nearest >= 0) {
        COPY_TEXT(shown->nearest_label, labels[verdict.nearest]);
    }
{% for name in answer_fields %}
    shown->{{ name }} = verdict.{{ field(verdict.__class__, name) }};
{% endfor %}
}

void enose_classify(const float features[ENOSE_FEATURES], enose_verdict *verdict) {
    classify(features, false, verdict);
}
{% if sniff %}

{% include "sniff.c" %}
{% endif %}
