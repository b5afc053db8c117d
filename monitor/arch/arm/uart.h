/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends on any UART that a file in monitor/uarts/ describes, at the speed it already has. */
#ifndef ARM_UART_H
#define ARM_UART_H

#include <stdint.h>

#define UART_PATIENCE 1000000 /* a UART with no clock never becomes ready */

struct uart {
	uint64_t base;
	uint8_t width; /* of a register: 1 or 4 bytes */
	uint8_t data;  /* this and the next two are offsets */
	uint8_t status;
	uint8_t control;
	uint32_t mask; /* it can take a character when status & mask == ready */
	uint32_t ready;
	uint32_t start; /* unless 0, what to write to control to enable the transmitter */
};

static inline volatile void *uart_register(const struct uart *uart, uint8_t offset)
{
	return (volatile void *)(uintptr_t)(uart->base + offset); /* NOLINT(*-no-int-to-ptr) */
}

static inline uint32_t uart_read(const struct uart *uart, uint8_t offset)
{
	volatile void *place = uart_register(uart, offset);

	return uart->width == 1 ? *(volatile uint8_t *)place : *(volatile uint32_t *)place;
}

static inline void uart_write(const struct uart *uart, uint8_t offset, uint32_t value)
{
	volatile void *place = uart_register(uart, offset);

	if (uart->width == 1)
		*(volatile uint8_t *)place = (uint8_t)value;
	else
		*(volatile uint32_t *)place = value;
}

static inline void uart_put(const struct uart *uart, char character)
{
	if (uart->start)
		uart_write(uart, uart->control, uart->start);
	for (uint32_t tries = 0; tries < UART_PATIENCE; tries++) {
		if ((uart_read(uart, uart->status) & uart->mask) == uart->ready)
			break;
	}
	uart_write(uart, uart->data, (uint8_t)character);
}

static inline void uart_put_text(const struct uart *uart, const char *text)
{
	while (*text)
		uart_put(uart, *text++);
}

static inline void uart_put_hex(const struct uart *uart, uint64_t value)
{
	uart_put_text(uart, "0x");
	for (int shift = 60; shift >= 0; shift -= 4) {
		if (value >> shift || shift == 0)
			uart_put(uart, "0123456789abcdef"[(value >> shift) & 0xf]);
	}
}

#endif
