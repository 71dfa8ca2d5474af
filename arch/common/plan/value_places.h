// Where arguments and return values are, and the steps that capture them.
#pragma once

#include "abi/capture.h"
#include "values/signature.h"

// Appends a spec for each parameter to `arguments`, and one for any result to `retval`.
void value_places_assign(const struct signature *signature, GArray *arguments, GArray *retval);

// The place of a spec that names none.
struct value_place value_place_default(const struct value_spec *spec);
// Fails if the spec names a register that cannot be captured.
struct error *value_place_check(const struct value_spec *spec);

// Appends a struct capture_step for each spec. Specs past what one payload can hold are removed from
// `specs`; the result says how many.
unsigned value_steps_create(GArray *specs, GArray *steps);
