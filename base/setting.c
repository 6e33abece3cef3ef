#include "base/setting.h"

static const char *const *spellings;

void setting_use_names(const char *const names[SETTINGS]) {
    spellings = names;
}

const char *setting_name(enum setting setting) {
    return spellings ? spellings[setting] : "the setting";
}
