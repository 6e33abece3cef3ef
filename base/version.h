/* The release number. The Makefile reads it from here. */
#pragma once

#define TRACEKIT_VERSION "0.2.0"
