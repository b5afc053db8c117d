# SPDX-License-Identifier: BSD-3-Clause
# The trusted application. tools/keel/trustedapp.py gives the kit's variables, and INCLUDES.
CPPFLAGS_ta_arm64 := $(INCLUDES)
CFLAGS_ta_arm64 := -Werror

include $(TA_DEV_KIT_DIR)/mk/ta_dev_kit.mk
