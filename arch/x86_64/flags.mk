GUEST_FLAGS += -fcf-protection=none
