#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef int{{ time_bits }}_t micros_t;

// An AVR keeps constants in its scarce RAM unless it is told otherwise.
#ifdef __AVR__
#include <avr/pgmspace.h>
#define IN_FLASH PROGMEM
#define READ_UINT16(item) pgm_read_word(&(item))
#define READ_INT32(item) ((int32_t)pgm_read_dword(&(item)))
#define READ_FLOAT(item) pgm_read_float(&(item))
#define COPY_TEXT strcpy_P
#else
#define IN_FLASH
#define READ_UINT16(item) (item)
#define READ_INT32(item) (item)
#define READ_FLOAT(item) (item)
#define COPY_TEXT strcpy
#endif
