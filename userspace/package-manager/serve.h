/* SPDX-License-Identifier: BSD-3-Clause */
/* The installer as a service. Its one request, from an app, is: label PATH */
#ifndef KEEL_SERVE_H
#define KEEL_SERVE_H

#include <stdbool.h>

/* Gives the monitor every installed app's module again, then listens in the background. */
bool serve(void);

#endif
