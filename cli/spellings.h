/* The flags by which messages from other folders name a setting. */
#pragma once

#include "base/setting.h"

extern const char *const setting_spellings[SETTINGS];
