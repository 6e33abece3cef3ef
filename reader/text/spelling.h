/* Frames as profilers spell them in text. */
#pragma once

#include "reader/capture.h"

/* Where "name (inner)" has its opening parenthesis; NULL if the text is not of that form. Both
 * parts may hold parentheses of their own. */
const char *spelling_last_group(const char *text, size_t size);

/* Takes ":12" off the end of "file:12", and gives 12; or changes nothing and gives -1. */
int32_t spelling_take_line(const char *text, size_t *size);

/* A frame of a folded stack. py-spy's "function (file:line)" is split; any other stays whole. */
struct frame spelling_folded_frame(struct capture *capture, const char *text);

/* The thread that a root frame such as "thread (7): loader" stands for, or 0. */
uint32_t spelling_folded_thread(struct capture *capture, const char *text);
