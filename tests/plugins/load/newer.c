/* What a plugin built against a later header looks like. */
#include <variate/plugin.h>

VARIATE_EXPORTED const struct variate_plugin variate_plugin = {
    .abi = VARIATE_ABI + 1, .size = sizeof variate_plugin, .name = "newer"};
