// An emulated Uno: uno_rig FIRMWARE VOLTAGES ROW_US SECONDS PACED_SECONDS
//
// VOLTAGES holds rows of six 16-bit millivolts, for A0 to A5, and each row lasts ROW_US. What the
// chip prints goes to standard output, and what it used to standard error, as JSON. It keeps to
// real time for its first PACED_SECONDS, and then runs as fast as it can.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <simavr/avr_adc.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

enum { PINS = 6, CYCLES_PER_US = 16, MOST_ROWS = 1 << 20 };

static avr_t *chip;
static uint16_t millivolts[MOST_ROWS][PINS];
static size_t rows, row_us;
static int output;

static void on_conversion(avr_irq_t *irq, uint32_t value, void *unused) {
    size_t row = chip->cycle / CYCLES_PER_US / row_us;
    for (int pin = 0; rows && pin < PINS; pin++) {
        avr_irq_t *input = avr_io_getirq(chip, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin);
        avr_raise_irq(input, millivolts[row < rows ? row : rows - 1][pin]);
    }
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) {
    unsigned char byte = value;
    if (write(output, &byte, 1) != 1) exit(1);
}

static void skip_sleep(avr_t *avr, avr_cycle_count_t cycles) {}

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int count, char **words) {
    output = dup(STDOUT_FILENO);
    if (!freopen("/dev/null", "w", stdout)) return 1;  // simavr chatters there
    static elf_firmware_t firmware;
    FILE *voltages = count == 6 ? fopen(words[2], "rb") : NULL;
    if (!voltages || elf_read_firmware(words[1], &firmware)) return 1;
    rows = fread(millivolts, sizeof millivolts[0], MOST_ROWS, voltages);
    row_us = atol(words[3]);
    avr_cycle_count_t end = atof(words[4]) * 1e6 * CYCLES_PER_US;
    avr_cycle_count_t paced_end = atof(words[5]) * 1e6 * CYCLES_PER_US;

    chip = avr_make_mcu_by_name("atmega328p");
    avr_init(chip);
    avr_load_firmware(chip, &firmware);
    chip->frequency = CYCLES_PER_US * 1000000;
    chip->vcc = chip->avcc = chip->aref = 5000;
    chip->sleep = skip_sleep;
    uint32_t no_flags = 0;
    avr_ioctl(chip, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    avr_irq_register_notify(
        avr_io_getirq(chip, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(
        avr_io_getirq(chip, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), on_conversion, NULL);

    avr_cycle_count_t woke = 0, longest_awake = 0;
    unsigned lowest_stack = chip->ramend, moving_stack = 0;
    double began_us = now_us();
    while (chip->cycle < end && chip->state != cpu_Done && chip->state != cpu_Crashed) {
        unsigned high = chip->data[R_SPH];
        avr_cycle_count_t before = chip->cycle;
        if (avr_run(chip) == cpu_Sleeping) {
            if (before - woke > longest_awake) longest_awake = before - woke;
            woke = chip->cycle;
            double ahead_us = woke < paced_end ? began_us + woke / CYCLES_PER_US - now_us() : 0;
            if (ahead_us > 2000) usleep(ahead_us);
        }
        // The pointer's two bytes are written two instructions apart.
        moving_stack = high != chip->data[R_SPH] ? 2 : moving_stack - (moving_stack > 0);
        unsigned stack = chip->data[R_SPH] << 8 | chip->data[R_SPL];
        if (!moving_stack && stack < lowest_stack) lowest_stack = stack;
    }
    fprintf(stderr, "{\"stack_bytes\": %u, \"longest_busy_ms\": %.3f}\n",
            chip->ramend - lowest_stack, longest_awake / (CYCLES_PER_US * 1e3));
    return chip->state == cpu_Crashed;
}
