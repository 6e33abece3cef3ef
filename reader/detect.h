/* Tells which format a file has, or else what it is and what to do about it. */
#pragma once

#include "reader/format.h"

/* The format of the stream's content, which is left unread; or NULL, with the reason. */
MUST_CHECK const struct format *format_detect(struct stream *stream, struct error *err);
