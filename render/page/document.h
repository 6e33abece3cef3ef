/* The HTML file around a page's data. */
#pragma once

#include "render/page/numbers.h"

/* The data goes in deflated and in base64, so no text of a capture is ever markup. */
MUST_CHECK GString *document_build(const json_t *data, const number_bytes *numbers);
