/* The HTML file around a page's data. */
#pragma once

#include "base/compiler.h"

/* `json` is the data; it goes in deflated and in base64, so no text of a capture is ever markup. */
MUST_CHECK GString *document_build(const char *json, size_t size);
