// Model {{ model.model_id | text }}, translated from Python by `enose export`. The calls are at the end.
#include "enose.h"

{% include "prelude.h" %}

{{ translated }}

{{ calls }}
