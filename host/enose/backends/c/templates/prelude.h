#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

{% if has_short_times %}
#ifdef __AVR__
typedef int32_t micros_t;  // enough for this model's lengths
#else
typedef int64_t micros_t;
#endif
{% else %}
typedef int64_t micros_t;
{% endif %}

// An AVR keeps constants in its scarce RAM unless it is told otherwise. And its code swells once a
// stack frame passes 63 bytes, so the large steps are kept apart.
#ifdef __AVR__
#include <avr/pgmspace.h>
#define APART __attribute__((noinline))
#define IN_FLASH PROGMEM
#define READ_UINT16(item) pgm_read_word(&(item))
#define READ_INT32(item) ((int32_t)pgm_read_dword(&(item)))
#define READ_FLOAT(item) pgm_read_float(&(item))
#define COPY_BYTES memcpy_P
#define COPY_TEXT strcpy_P
#else
#define APART
#define IN_FLASH
#define READ_UINT16(item) (item)
#define READ_INT32(item) (item)
#define READ_FLOAT(item) (item)
#define COPY_BYTES memcpy
#define COPY_TEXT strcpy
#endif
